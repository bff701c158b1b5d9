package icalendar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/frontdesk/frontdesk/adapters/internal/outbound"
)

const (
	feedLifetime    = 5 * time.Minute
	failureLifetime = 15 * time.Second // so that callers cannot make us hammer a failing server
	fetchTimeout    = 20 * time.Second
)

func newSource(location string, config Config) (source, error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	if !isURL {
		return &file{path: location}, nil
	}
	if strings.EqualFold(scheme, "webcal") || strings.EqualFold(scheme, "webcals") {
		location = "https://" + rest
	}
	target, err := outbound.ParseURL(location)
	return &feed{url: target, client: config.Client, now: config.Now}, err
}

type file struct {
	path string

	mu     sync.Mutex
	read   os.FileInfo // of the version that gave events or err
	events *schedule
	err    error
}

func (f *file) name() string { return f.path }

func (f *file) load(context.Context) (*schedule, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	content, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	info, err := content.Stat()
	if err != nil {
		return nil, err
	}
	if f.read == nil || !os.SameFile(f.read, info) || !f.read.ModTime().Equal(info.ModTime()) || f.read.Size() != info.Size() {
		events, err := parse(content)
		if _, unread := errors.AsType[*fs.PathError](err); unread { // which may pass without a change
			return nil, err
		}
		f.read, f.events, f.err = info, events, err
	}
	return f.events, f.err
}

type feed struct {
	url    *url.URL
	client *http.Client
	now    func() time.Time

	flight  singleflight.Group // guards the rest
	events  *schedule
	etag    string
	err     error
	expires time.Time
}

func (f *feed) name() string { return "the feed at " + f.url.Host }

// load shares one fetch between callers, and lets it finish if they give up.
func (f *feed) load(ctx context.Context) (*schedule, error) {
	fetched := f.flight.DoChan("", func() (any, error) {
		if !f.now().Before(f.expires) {
			lifetime := feedLifetime
			if f.err = f.fetch(context.WithoutCancel(ctx)); f.err != nil {
				lifetime = failureLifetime
			}
			f.expires = f.now().Add(lifetime)
		}
		return f.events, f.err
	})
	select {
	case result := <-fetched:
		return result.Val.(*schedule), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *feed) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url.String(), nil)
	if err != nil {
		return err
	}
	if f.etag != "" {
		request.Header.Set("If-None-Match", f.etag)
	}
	response, err := outbound.Do(f.client, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotModified && f.etag != "":
		return nil
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	events, err := parse(response.Body)
	if err == nil {
		f.events, f.etag = events, response.Header.Get("ETag")
	}
	return err
}
