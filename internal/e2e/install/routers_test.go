package install

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

const (
	hello       = `{"jsonrpc":"2.0","id":1,"method":"message/send","params":{"message":{"parts":[{"text":"hello"}]}}}`
	feedbackKey = "a-feedback-key"
)

// wholeDesk has every part, and takes everyone for the owner.
func wholeDesk(t *testing.T, store storage.Store, origin string) *frontdesk.Desk {
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	everyone := func(*http.Request) (string, bool) { return "admin", true }
	desk, err := frontdesk.New(frontdesk.Config{
		Store: store, Key: key, Origin: origin, Owner: everyone, Builtins: &agentline.Builtins{}, AgentRate: frontdesk.Unlimited,
		Feedback: &frontdesk.FeedbackConfig{AdminKey: feedbackKey},
		Waypoint: &frontdesk.WaypointConfig{HTTP: waypointhttp.Config{User: everyone}},
	})
	require.NoError(t, err)
	return desk
}

func send(router http.Handler, method, url, body string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, url, strings.NewReader(body))
	r.Header.Set("X-Api-Key", feedbackKey)
	r.Header.Set("Content-Type", "application/json")
	router.ServeHTTP(w, r)
	return w
}

func TestItMountsBesideAHostsRoutes(t *testing.T) {
	hosts := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "the host's") })
	standard, third := http.NewServeMux(), chi.NewRouter()
	third.Use(middleware.RequestID, middleware.Recoverer, middleware.Compress(1))
	for _, pattern := range []string{"GET /", "POST /api/", "GET /api/v1/orders/{id}", "GET /health", "GET /.well-known/acme-challenge/"} {
		standard.Handle(pattern, hosts)
	}
	for _, pattern := range []string{"/*", "/api/v1/orders/{id}", "/health"} {
		third.Handle(pattern, hosts)
	}

	for name, router := range map[string]interface {
		adapters.Mux
		http.Handler
	}{"ServeMux": standard, "chi": third} {
		t.Run(name, func(t *testing.T) {
			const home = "https://shop.example"
			require.NoError(t, wholeDesk(t, memory.New(), home).Mount(router))
			for _, path := range []string{"/", "/about", "/api/v1/orders/7", "/api/v1/other", "/health", "/metrics", "/.well-known/acme-challenge/x"} {
				assert.Equal(t, "the host's", send(router, "GET", home+path, "").Body.String(), path)
			}

			receipt := regexp.MustCompile(`rcpt_[\w-]{12}`).FindString(send(router, "POST", home+"/agentline/a2a/", hello).Body.String())
			for _, c := range []struct{ method, path, body, want string }{
				{"GET", "/receipts/" + receipt, "", `"verified":true`},
				{"GET", "/receipts/" + receipt + "/proof", "", "shop.example"},
				{"GET", "/receipts/checkpoint", "", "shop.example"},
				{"GET", "/.well-known/dmi.json", "", home + "/@desk"},
				{"GET", "/.well-known/oauth-authorization-server", "", home + "/oauth/token"},
				{"POST", "/agentline/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "leave_message"},
				{"GET", "/api/owner/messages", "", "hello"},
				{"GET", "/@desk", "", "<form"},
				{"GET", "/console/inbox", "", "hello"},
				{"POST", "/api/v1/submissions", `{"summary":"slow"}`, `"id":1`},
				{"POST", "/api/v1/submissions/processed", `{"ids":[1]}`, `"updated":[1]`},
				{"GET", "/api/v1/submissions/1", "", "processed_at"},
				{"POST", "/waypoint/negotiate", `{"protocol":"1.0","supported":["1.1"]}`, `"1.1"`},
			} {
				assert.Contains(t, send(router, c.method, home+c.path, c.body).Body.String(), c.want, c.path)
			}
		})
	}
}

func TestTwoLinesShareAStoreAndNothingElse(t *testing.T) {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "frontdesk.db"))
	require.NoError(t, err)
	defer store.Close()
	mux := http.NewServeMux()
	for _, host := range []string{"east.example", "west.example"} {
		line := http.NewServeMux()
		require.NoError(t, wholeDesk(t, store.Namespace(host), "https://"+host).Mount(line))
		mux.Handle(host+"/", line)
	}

	const east, west = "https://east.example", "https://west.example"
	receipt := regexp.MustCompile(`rcpt_[\w-]{12}`).FindString(send(mux, "POST", east+"/agentline/a2a", hello).Body.String())
	send(mux, "POST", east+"/api/v1/submissions", `{"summary":"hello"}`)
	for _, path := range []string{"/receipts/" + receipt, "/api/owner/messages", "/api/owner/receipts", "/api/v1/submissions?q=hello"} {
		assert.Contains(t, send(mux, "GET", east+path, "").Body.String(), "hello", path)
		assert.NotContains(t, send(mux, "GET", west+path, "").Body.String(), "hello", path)
	}
	assert.NotContains(t, send(mux, "GET", west+"/.well-known/dmi.json", "").Body.String(), "east.example")
}
