package frontdesk_test

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

const (
	ownerToken = "the-owners-token"
	meeting    = `{"start":"2027-03-02T10:00:00Z","durationMin":30,"topic":"Plans"}`
)

// site is a desk with the built-in skills on SQLite, behind a real server.
type site struct {
	*frontdesk.Desk
	t      testing.TB
	config frontdesk.Config
	server *httptest.Server
	clock  *clocktest.Clock
}

func newSite(t testing.TB, config frontdesk.Config) *site {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "frontdesk.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	mux := http.NewServeMux()
	s := &site{t: t, server: httptest.NewServer(mux), clock: clocktest.New()}
	t.Cleanup(s.server.Close)
	s.server.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 64

	config.Store, config.Origin, config.Now = store, s.server.URL, s.clock.Now
	config.Builtins, config.AgentRate = &agentline.Builtins{}, cmp.Or(config.AgentRate, frontdesk.Unlimited)
	config.Owner = func(r *http.Request) (string, bool) {
		return "admin", r.Header.Get("Authorization") == "Bearer "+ownerToken
	}
	config.Key, err = receipts.GenerateKey(nil)
	require.NoError(t, err)
	s.config = config
	s.Desk, err = frontdesk.New(config)
	require.NoError(t, err)
	require.NoError(t, s.Mount(mux))
	return s
}

// send takes headers as names and values in turn.
func (s *site) send(method, path, body string, headers ...string) (status int, answer string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.server.URL+path, strings.NewReader(body))
	require.NoError(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.server.Client().Do(request)
	require.NoError(s.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(s.t, err)
	return response.StatusCode, string(content)
}

func (s *site) asOwner(method, path, body string) (status int, answer string) {
	return s.send(method, "/api/owner"+path, body, "Authorization", "Bearer "+ownerToken)
}

type outcome struct {
	TaskID   string   `json:"taskId"`
	State    string   `json:"state"`
	Receipts []string `json:"receipts"`
}

func (s *site) callTool(name, args string) outcome {
	_, body := s.send(http.MethodPost, "/agentline/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+name+`","arguments":`+args+`}}`)
	answer := decode[struct {
		Result struct {
			Outcome outcome `json:"structuredContent"`
		} `json:"result"`
	}](s.t, body)
	require.NotEmpty(s.t, answer.Result.Outcome.TaskID, body)
	return answer.Result.Outcome
}

func decode[T any](t testing.TB, body string) (value T) {
	require.NoError(t, json.Unmarshal([]byte(body), &value), body)
	return value
}
