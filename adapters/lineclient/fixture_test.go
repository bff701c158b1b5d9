package lineclient_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const home = "https://shop.example"

var (
	hello   = jsontext.Value(`{"text":"hello <&> \u2028 😀"}`)
	meeting = jsontext.Value(`{"start":"2027-03-02T10:00:00Z","durationMin":30,"topic":"terms"}`)
)

type order struct {
	ID int `json:"id"`
}

func ship(_ context.Context, _ agentline.Call, args order) (order, error) {
	if args.ID == 0 {
		return args, agentline.Publicf("no such order")
	}
	return args, nil
}

// world is a line and the network to it, which a test can make lie. No request leaves the process.
type world struct {
	t      testing.TB
	clock  *clocktest.Clock
	config frontdesk.Config
	desk   *frontdesk.Desk
	mux    *http.ServeMux

	// tamper, unless nil, may change each answer.
	tamper func(r *http.Request, answer *httptest.ResponseRecorder)
	onWait func()

	mu       sync.Mutex
	requests []string
	pauses   []time.Duration
}

func newKey(t testing.TB) *receipts.Key {
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	return key
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, clock: clocktest.New()}
	w.config = frontdesk.Config{
		Store: memory.New(), Key: newKey(t), Origin: home, Now: w.clock.Now, Builtins: &agentline.Builtins{},
		AgentRate: frontdesk.Unlimited, PublicRate: frontdesk.Unlimited,
		Owner: func(*http.Request) (string, bool) { return "", false },
		Skills: []agentline.Skill{
			agentline.NewSkill("ship", "Ship an order", agentline.Allow, ship, agentline.OpenToAnonymous(agentline.Allow)),
			agentline.NewSkill("post", "Post an order", agentline.Allow, ship, agentline.OpenToAnonymous(agentline.Allow), agentline.PublicArgs()),
		},
	}
	w.restart()
	return w
}

func (w *world) restart() {
	var err error
	w.desk, err = frontdesk.New(w.config)
	require.NoError(w.t, err)
	w.mux = http.NewServeMux()
	require.NoError(w.t, w.desk.Mount(w.mux))
}

// backup returns a function that puts the line back as it is now.
func (w *world) backup() (restore func()) {
	records, err := storage.Read(w.t.Context(), w.config.Store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(storage.Range{}) })
	require.NoError(w.t, err)
	return func() {
		w.config.Store = memory.New()
		require.NoError(w.t, w.config.Store.Update(w.t.Context(), nil, func(tx storage.Tx) error {
			for _, record := range records {
				tx.Put(record.Key, record.Value)
			}
			return nil
		}))
		w.restart()
	}
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	require.Equal(w.t, home, r.URL.Scheme+"://"+r.URL.Host)
	w.mu.Lock()
	w.requests = append(w.requests, r.URL.Path)
	w.mu.Unlock()
	arrived := httptest.NewRequestWithContext(r.Context(), r.Method, r.URL.String(), r.Body)
	arrived.Header = r.Header
	answer := httptest.NewRecorder()
	w.mux.ServeHTTP(answer, arrived)
	if w.tamper != nil {
		w.tamper(r, answer)
	}
	return &http.Response{StatusCode: answer.Code, Header: answer.Header(), Body: answer.Result().Body}, r.Context().Err()
}

// rewrite replaces text in the answers from paths that hold part.
func (w *world) rewrite(part string, oldNew ...string) {
	w.tamper = func(r *http.Request, answer *httptest.ResponseRecorder) {
		if strings.Contains(r.URL.Path, part) {
			setBody(answer, strings.NewReplacer(oldNew...).Replace(answer.Body.String()))
		}
	}
}

func setBody(answer *httptest.ResponseRecorder, body string) {
	answer.Body.Reset()
	answer.Body.WriteString(body)
}

func (w *world) count(path string) (n int) {
	for _, requested := range w.requests {
		if requested == path {
			n++
		}
	}
	return n
}

func (w *world) tryDial(config lineclient.Config) (*lineclient.Client, error) {
	config.Transport, config.Now = w, w.clock.Now
	config.Sleep = func(ctx context.Context, pause time.Duration) error {
		w.mu.Lock()
		w.pauses = append(w.pauses, pause)
		w.mu.Unlock()
		if w.clock.Advance(pause); w.onWait != nil {
			w.onWait()
		}
		return ctx.Err()
	}
	return lineclient.Dial(w.t.Context(), home+"/@desk", config)
}

func (w *world) dial(config lineclient.Config) *lineclient.Client {
	client, err := w.tryDial(config)
	require.NoError(w.t, err)
	return client
}

func (w *world) send(client *lineclient.Client, skill string, args any) lineclient.Task {
	task, err := client.Send(w.t.Context(), lineclient.Request{Skill: skill, Args: args})
	require.NoError(w.t, err)
	return task
}

// consent plays the browser and an owner who says yes.
func (w *world) consent(ctx context.Context, authURL string) (url.Values, error) {
	answer := httptest.NewRecorder()
	w.mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, authURL, nil))
	page, err := url.Parse(answer.Header().Get("Location"))
	require.NoError(w.t, err)
	redirect, err := w.desk.OAuth.Approve(ctx, "ada", page.Query().Get("req"), "acme")
	require.NoError(w.t, err)
	back, err := url.Parse(redirect)
	return back.Query(), err
}
