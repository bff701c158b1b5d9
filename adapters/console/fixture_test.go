package console_test

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/console"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/bridge"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
)

const (
	prefix  = "/admin/agents"
	meeting = `{"start":"2027-03-02T10:00:00Z","durationMin":30,"topic":"Spring range"}`
)

var (
	stranger = agentline.Caller{Claims: agentline.Claims{Name: "Helper"}, Address: "192.0.2.1"}
	partner  = agentline.Caller{Identity: agentline.Identity{ID: "key-1", Vendor: "acme"}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// desk is a console with every part, and the owner's browser.
type desk struct {
	console.Config
	t       testing.TB
	clock   *clocktest.Clock
	store   storage.FeedbackStore
	handler adapters.Handler
	server  *httptest.Server
}

func newDesk(t testing.TB, adjust ...func(*desk)) *desk { return deskOn(t, memory.New(), adjust...) }

func deskOn(t testing.TB, store storage.FeedbackStore, adjust ...func(*desk)) *desk {
	d := &desk{t: t, clock: clocktest.New(), store: store}
	now := d.clock.Now
	chain := must(receipts.Open(t.Context(), receipts.Config{Store: store, Key: must(receipts.GenerateKey(nil)), Now: now}))
	host := must(waypoint.New(shop(store, chain)))
	d.Config = console.Config{
		Prefix: prefix, Now: now, Chain: chain, Waypoint: host,
		Owner: func(r *http.Request) (string, bool) { return "admin", r.Header.Get("Owner") != "no" },
		Line: must(agentline.New(agentline.Config{
			Store: store, Chain: chain, Now: now, Builtins: &agentline.Builtins{},
			Skills: must(bridge.Skills(bridge.Config{Host: host, Principal: "agents"})),
		})),
		OAuth:    must(oauth.New(oauth.Config{Store: store, Chain: chain, Origin: "https://shop.example", Now: now})),
		Keys:     must(signed.New(signed.Config{Store: store, Chain: chain, Now: now})),
		Feedback: must(feedback.New(feedback.Config{Store: store, Chain: chain, Now: now})),
	}
	for _, change := range adjust {
		change(d)
	}
	d.handler = must(console.New(d.Config))
	mux := http.NewServeMux()
	require.NoError(t, adapters.Mount(mux, d.handler))
	d.server = httptest.NewServer(mux)
	d.server.Client().Jar = must(cookiejar.New(nil))
	t.Cleanup(d.server.Close)
	return d
}

// shop has products that all cost 10, and of which "locked" refuses changes.
func shop(store storage.Store, chain *receipts.Chain) waypoint.Config {
	return waypoint.Config{
		Store: store, Chain: chain,
		Permit: func(context.Context, string, string) (bool, error) { return true, nil },
		Manifest: []waypoint.Operation{{
			ID: "reprice", Title: "Reprice", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/products/{id}", Resource: "products",
			Permission: "write", Fields: map[string]waypoint.Tier{"price": waypoint.Low}, Undo: waypoint.UndoCompareAndSet,
		}},
		Rows: func(_ context.Context, _, _ string, ids []string) (waypoint.Rows, error) {
			rows := waypoint.Rows{Values: map[string]waypoint.Values{}, Versions: map[string]string{}}
			for _, id := range ids {
				rows.Values[id], rows.Versions[id] = waypoint.Values{"price": []byte("10")}, "1"
			}
			return rows, nil
		},
		Send: func(_ context.Context, _ string, request waypoint.Request) (waypoint.Response, error) {
			if strings.HasSuffix(request.Path, "locked") {
				return waypoint.Response{Status: http.StatusConflict}, nil
			}
			return waypoint.Response{Status: http.StatusOK, Header: map[string][]string{"Etag": {"2"}}}, nil
		},
	}
}

func (d *desk) call(caller agentline.Caller, skill, args string) agentline.Task {
	return must(d.Line.Call(d.t.Context(), agentline.Request{Caller: caller, Skill: skill, Args: jsontext.Value(args)}))
}

func (d *desk) report(summary string) int64 {
	body := fmt.Sprintf(`{"kind":"friction","project":"shop","summary":%s,"payload":{"details":%[1]s}}`, must(jsontext.AppendQuote(nil, summary)))
	return must(d.Feedback.Submit(d.t.Context(), []byte(body))).Submission.ID
}

// consent has an agent ask to sign in.
func (d *desk) consent(name string) oauth.Consent {
	const callback = "https://agent.example/callback"
	client := must(d.OAuth.Register(d.t.Context(), oauth.Registration{Name: name, RedirectURIs: []string{callback}}))
	return must(d.OAuth.Authorize(d.t.Context(), oauth.Authorization{
		ResponseType: "code", ClientID: client.ID, RedirectURI: callback, CodeChallenge: strings.Repeat("a", 43), CodeChallengeMethod: "S256",
	}))
}

// shown is where a request ended up, after any redirect.
type shown struct {
	status int
	header http.Header
	html   string
}

var tags = regexp.MustCompile(`(?s)<style>.*</style>|<script>.*</script>|<[^>]*>`)

// text is what a person would read.
func (s shown) text() string {
	inline := strings.NewReplacer("<bdi>", "", "</bdi>", "", "</strong>", "").Replace(s.html)
	return strings.Join(strings.Fields(html.UnescapeString(tags.ReplaceAllString(inline, " "))), " ")
}

// find returns the first group of the first match in the page's source.
func (s shown) find(pattern string) string {
	return html.UnescapeString(regexp.MustCompile(pattern).FindStringSubmatch(s.html)[1])
}

func (d *desk) do(method, path, form string, headers ...string) shown {
	request := must(http.NewRequest(method, d.server.URL+prefix+strings.TrimPrefix(path, prefix), strings.NewReader(form)))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := d.server.Client().Do(request)
	require.NoError(d.t, err)
	defer response.Body.Close()
	return shown{status: response.StatusCode, header: response.Header, html: string(must(io.ReadAll(response.Body)))}
}

func (d *desk) get(path string) shown {
	page := d.do(http.MethodGet, path, "")
	require.Equal(d.t, http.StatusOK, page.status, "%s: %.300s", path, page.html[max(0, strings.Index(page.html, "<main")):])
	return page
}

// post sends a form given as name, value, name, value.
func (d *desk) post(path string, fields ...string) shown {
	form := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return d.do(http.MethodPost, path, form.Encode())
}
