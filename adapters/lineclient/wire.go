package lineclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/internal/buildinfo"
	"github.com/frontdesk/frontdesk/internal/origin"
	"github.com/frontdesk/frontdesk/receipts"
)

const (
	// DefaultTimeout leaves room for a skill that runs to its own default limit.
	DefaultTimeout = time.Minute

	// MaxResponseSize is the most that is read of one answer, in bytes.
	MaxResponseSize = 2 * receipts.MaxSize

	// MaxRetryAfter is the longest pause that is sat out. A longer one is an [*Error].
	MaxRetryAfter = 2 * time.Minute

	maxAttempts = 5
)

var (
	// ErrOffOrigin means that the line named a URL elsewhere, which was not followed.
	ErrOffOrigin = errors.New("the line points outside its origin")

	// ErrTooLarge means that an answer was over [MaxResponseSize].
	ErrTooLarge = fmt.Errorf("the line's answer is over %d bytes", MaxResponseSize)
)

// wire is the one way out: it keeps to the origin, follows no redirect, bounds
// each answer in time and size, and sits out a Retry-After.
type wire struct {
	origin    origin.Origin
	transport http.RoundTripper
	timeout   time.Duration
	now       func() time.Time
	sleep     func(context.Context, time.Duration) error
}

func newWire(lineURL string, config Config) (*wire, error) {
	home, err := originOf(lineURL)
	if err != nil {
		return nil, err
	}
	w := &wire{
		origin: home, transport: cmp.Or(config.Transport, http.DefaultTransport), timeout: cmp.Or(config.Timeout, DefaultTimeout),
		now: config.Now, sleep: config.Sleep,
	}
	if w.now == nil {
		w.now = time.Now
	}
	if w.sleep == nil {
		w.sleep = sleep
	}
	return w, nil
}

func originOf(text string) (origin.Origin, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.User != nil {
		return origin.Origin{}, errors.New("a line's address is a URL such as https://shop.example, with no user name")
	}
	return origin.Parse(u.Scheme + "://" + u.Host)
}

func isBareOrigin(text string) bool {
	_, err := origin.Parse(text)
	return err == nil
}

func (w *wire) onOrigin(text string) bool {
	other, err := originOf(text)
	return err == nil && other == w.origin
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

type answer struct {
	status int
	header http.Header
	body   []byte
}

// do sends what build returns, anew for each attempt, since a signature works once.
func (w *wire) do(ctx context.Context, build func() (*http.Request, error)) (answer, error) {
	for attempt := 1; ; attempt++ {
		request, err := build()
		if err != nil {
			return answer{}, err
		}
		got, err := w.once(ctx, request)
		if err != nil {
			return answer{}, err
		}
		pause, asked := w.retryAfter(got)
		if !asked || pause > MaxRetryAfter || attempt == maxAttempts {
			return got, nil
		}
		if err := w.sleep(ctx, pause); err != nil {
			return answer{}, err
		}
	}
}

func (w *wire) once(ctx context.Context, request *http.Request) (answer, error) {
	if !w.onOrigin(request.URL.String()) {
		return answer{}, fmt.Errorf("%w: %.200q", ErrOffOrigin, request.URL.Redacted())
	}
	ctx, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	request.Header.Set("User-Agent", "frontdesk/"+buildinfo.Version)
	response, err := w.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return answer{}, fmt.Errorf("%w at %s: %w", errUnreachable, w.origin, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxResponseSize+1))
	switch {
	case err != nil:
		return answer{}, fmt.Errorf("%w at %s: %w", errUnreachable, w.origin, err)
	case len(body) > MaxResponseSize:
		return answer{}, ErrTooLarge
	case response.StatusCode/100 == 3:
		return answer{}, &Error{Status: response.StatusCode, Message: fmt.Sprintf("a redirect to %.200q, which is not followed", response.Header.Get("Location"))}
	}
	return answer{response.StatusCode, response.Header, body}, nil
}

// retryAfter is how long the line asks the caller to hold off, having done nothing.
func (w *wire) retryAfter(got answer) (pause time.Duration, asked bool) {
	if got.status != http.StatusTooManyRequests && got.status != http.StatusServiceUnavailable {
		return 0, false
	}
	value := got.header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(value)
	return max(at.Sub(w.now()), 0), err == nil
}

// RoundTrip puts x/oauth2's requests under the same rules.
func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	got, err := w.do(request.Context(), func() (attempt *http.Request, err error) {
		attempt = request.Clone(request.Context())
		attempt.Body, err = request.GetBody()
		return attempt, err
	})
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: got.status, Status: http.StatusText(got.status), Header: got.header, Body: io.NopCloser(bytes.NewReader(got.body))}, nil
}

func newPost(target string, body []byte) (*http.Request, error) {
	request, err := http.NewRequest(http.MethodPost, target, bytes.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
	}
	return request, err
}

// fetch returns the body of a successful answer.
func (w *wire) fetch(ctx context.Context, build func() (*http.Request, error)) ([]byte, error) {
	got, err := w.do(ctx, build)
	if err == nil && got.status/100 != 2 {
		err = w.refusal(got)
	}
	return got.body, err
}

func (w *wire) get(ctx context.Context, target string) ([]byte, error) {
	return w.fetch(ctx, func() (*http.Request, error) {
		request, err := http.NewRequest(http.MethodGet, target, nil)
		if err == nil {
			request.Header.Set("Cache-Control", "no-cache") // a shared cache may hold a retired key's documents
		}
		return request, err
	})
}

func getJSON[T any](ctx context.Context, w *wire, target string) (T, error) {
	return decode[T](w.get(ctx, target))
}

// decode takes what a request returns.
func decode[T any](body []byte, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fmt.Errorf("the answer is not what a line sends: %w", err)
	}
	return value, nil
}
