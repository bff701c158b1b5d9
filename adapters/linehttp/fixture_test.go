package linehttp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/linehttp"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/internal/contracttest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const (
	home    = "https://line.example"
	meeting = `{"start":"2027-03-02T10:00:00Z","durationMin":30,"topic":"Plans"}`
)

// bearerNames takes a bearer token for the caller's name, which "@mcp" binds to that endpoint.
type bearerNames struct{}

func (bearerNames) Authenticate(r *http.Request, _ []byte, resource string) (agentline.Identity, error) {
	name, bound := strings.CutSuffix(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "@mcp")
	switch {
	case name == "expired":
		return agentline.Identity{}, fmt.Errorf("%w: the token has expired", agentline.ErrUnauthenticated)
	case name == "outage":
		return agentline.Identity{}, storage.ErrUnavailable
	case bound && resource != home+dmi.MCPPath:
		return agentline.Identity{ID: name}, agentline.ErrOtherResource
	}
	return agentline.Identity{ID: name}, nil
}

type fixture struct {
	t     testing.TB
	mux   *http.ServeMux
	line  *agentline.Line
	store storage.Store
	clock *clocktest.Clock
}

type refundArgs struct {
	Cents int64 `json:"cents"`
}

func newFixture(t testing.TB, edits ...func(*linehttp.Config)) *fixture {
	f := &fixture{t: t, mux: http.NewServeMux(), store: memory.New(), clock: clocktest.New()}
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	chain, err := receipts.Open(t.Context(), receipts.Config{Store: f.store, Key: key, Now: f.clock.Now})
	require.NoError(t, err)
	refund := agentline.NewSkill("refund", "Refund an order", agentline.Allow,
		func(_ context.Context, _ agentline.Call, args refundArgs) (refundArgs, error) {
			if args.Cents < 0 {
				return args, agentline.Publicf("nothing to refund")
			}
			return args, nil
		})
	f.line, err = agentline.New(agentline.Config{Store: f.store, Chain: chain, Builtins: &agentline.Builtins{}, Skills: []agentline.Skill{refund}, Now: f.clock.Now})
	require.NoError(t, err)
	publisher, err := dmi.New(dmi.Config{Line: f.line, Chain: chain, Origin: home, Now: f.clock.Now})
	require.NoError(t, err)

	config := linehttp.Config{Line: f.line, Origin: home, Authenticator: bearerNames{}, OAuth: true, Limiter: adapters.NewLimiter(0, nil, nil)}
	for _, edit := range edits {
		edit(&config)
	}
	endpoints, err := linehttp.New(config)
	require.NoError(t, err)
	require.NoError(t, adapters.Mount(f.mux, endpoints, adapters.NewLimiter(5, nil, f.clock.Now).Public(linehttp.Discovery(publisher, nil))))
	return f
}

type reply struct {
	*httptest.ResponseRecorder
	t testing.TB
}

// send takes headers as names and values in turn.
func (f *fixture) send(method, path, body string, headers ...string) reply {
	r := httptest.NewRequest(method, path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	f.mux.ServeHTTP(w, r)
	return reply{w, f.t}
}

// post also holds every answer in the contract's dialect to the contract's schemas.
func (f *fixture) post(path, body string, headers ...string) reply {
	f.t.Helper()
	answer := f.send(http.MethodPost, path, body, headers...)
	switch {
	case answer.Code == http.StatusAccepted:
	case answer.at("error") != nil:
		contracttest.CheckLine(f.t, "/components/schemas/JsonRpcError", answer.Body.Bytes())
	case answer.at("result.structuredContent") != nil:
		contracttest.CheckLine(f.t, "/components/schemas/McpToolsCallResult", answer.Body.Bytes())
	case answer.at("result.tools") != nil:
		contracttest.CheckLine(f.t, "/components/schemas/McpToolsListResult", answer.Body.Bytes())
	case answer.at("result.kind") != nil:
		contracttest.CheckLine(f.t, "/components/schemas/A2aTaskResult", answer.Body.Bytes())
	}
	return answer
}

func rpc(method, params string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + params + `}`
}

func (f *fixture) mcp(method, params string, headers ...string) reply {
	f.t.Helper()
	return f.post(dmi.MCPPath, rpc(method, params), headers...)
}

func (f *fixture) a2a(method, params string, headers ...string) reply {
	f.t.Helper()
	return f.post(dmi.A2APath, rpc(method, params), headers...)
}

func tool(name, args string) string { return `{"name":"` + name + `","arguments":` + args + `}` }

func as(name string) []string { return []string{"Authorization", "Bearer " + name} }

// at follows a dotted path into the answer's JSON, and is nil if that leads nowhere.
func (r reply) at(path string) (value any) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal(r.Body.Bytes(), &value), r.Body)
	for step := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok && step == "0" && len(list) > 0 {
			value = list[0]
			continue
		}
		object, _ := value.(map[string]any)
		value = object[step]
	}
	return value
}

func (r reply) text(path string) string {
	text, _ := r.at(path).(string)
	return text
}

func (r reply) refused(status, code int, cause string) {
	r.t.Helper()
	assert.Equal(r.t, status, r.Code, r.Body)
	assert.EqualValues(r.t, code, r.at("error.code"), r.Body)
	assert.Contains(r.t, r.text("error.message"), cause)
}

func (f *fixture) assertNothingStored() {
	f.t.Helper()
	all, err := storage.Read(f.t.Context(), f.store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(storage.Range{}) })
	require.NoError(f.t, err)
	assert.Empty(f.t, all)
}
