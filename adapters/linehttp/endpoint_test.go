package linehttp_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/linehttp"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/internal/contracttest"
)

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

var badBodies = []struct {
	body         string
	status, code int
	cause        string
}{
	{``, 400, -32700, "empty"},
	{`{"jsonrpc":`, 400, -32700, "unexpected EOF"},
	{rpc("ping", "{}") + "{}", 400, -32700, "more text"},
	{"\uFEFF" + rpc("ping", "{}"), 400, -32700, "byte-order mark"},
	{rpc("ping", `{"a":1,"a":2}`), 400, -32700, `duplicate member name at "/params/a"`},
	{rpc("ping", "{\"a\":\"\xff\"}"), 400, -32700, "invalid UTF-8"},
	{rpc("ping", `{"a":"\udead"}`), 400, -32700, "surrogate"},
	{rpc("ping", `{"a":`+nested(63)+`}`), 400, -32700, "nested more than 64"},
	{"[" + rpc("ping", "{}") + "]", 400, -32600, "batches"},
	{`"ping"`, 400, -32600, "must not be a string"},
	{`{"id":1,"method":"ping"}`, 400, -32600, "jsonrpc"},
	{`{"jsonrpc":"2.0","id":1}`, 400, -32600, "method is missing"},
	{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, 400, -32600, "id must be"},
	{`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}`, 400, -32600, `"Method" must be spelled "method"`},
	{rpc("resources/list", "{}"), 200, -32601, "resources/list"},
}

func TestBadBodiesNameTheirCause(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{dmi.MCPPath, dmi.A2APath, dmi.A2APath + "/"} {
		for _, c := range badBodies {
			f.post(path, c.body).refused(c.status, c.code, c.cause)
		}
	}
	f.assertNothingStored()
}

func TestLimitsOfARequest(t *testing.T) {
	f := newFixture(t)
	for path, method := range map[string]string{dmi.MCPPath: "ping", dmi.A2APath: "ListTasks"} {
		assert.NotNil(t, f.post(path, rpc(method, `{"a":`+nested(62)+`}`)).at("result"))
		f.post(path, rpc(method, `{"a":`+nested(63)+`}`)).refused(400, -32700, "nested more than 64")
		full := fmt.Sprintf("%*s", 64<<10, rpc(method, "{}"))
		assert.NotNil(t, f.post(path, full).at("result"))
		f.post(path, full+" ").refused(413, -32600, "65536 bytes")
	}
	assert.EqualValues(t, 100, f.a2a("ListTasks", `{"pageSize":100}`).at("result.pageSize"))
	f.a2a("ListTasks", `{"pageSize":101}`).refused(200, -32602, "from 1 to 100")
}

func FuzzEndpoints(f *testing.F) {
	for _, c := range badBodies {
		f.Add(c.body)
	}
	f.Add(rpc("tools/call", `{"name":"propose_meeting","arguments":`+meeting+`,"_meta":{"agent":{"name":"n"},"upgradeCode":"123456"}}`))
	f.Add(rpc("SendMessage", `{"message":{"role":"ROLE_USER","parts":[{"text":"a"},{"data":{"skill":"refund","args":{"cents":1e2}}}]}}`))
	f.Add(rpc("ListTasks", `{"pageSize":1,"status":"TASK_STATE_COMPLETED"}`))
	f.Fuzz(func(t *testing.T, body string) {
		line := newFixture(t)
		for _, path := range []string{dmi.MCPPath, dmi.A2APath} {
			answer := line.post(path, body, as("a")...)
			require.Less(t, answer.Code, 500, answer.Body)
		}
	})
}

func TestIdsComeBackExactly(t *testing.T) {
	f := newFixture(t)
	for _, id := range []string{`9007199254740993`, `"a<b>"`, `0`, `""`} {
		assert.Equal(t, `{"jsonrpc":"2.0","id":`+id+`,"result":{}}`, f.post(dmi.MCPPath, `{"jsonrpc":"2.0","id":`+id+`,"method":"ping"}`).Body.String())
	}
}

func TestANotificationDoesNothing(t *testing.T) {
	f := newFixture(t)
	answer := f.post(dmi.MCPPath, `{"jsonrpc":"2.0","method":"tools/call","params":`+tool("leave_message", `{"text":"hi"}`)+`}`)
	assert.Equal(t, http.StatusAccepted, answer.Code)
	assert.Empty(t, answer.Body.String())
	f.assertNothingStored()
}

func TestOnlyPostAndPreflight(t *testing.T) {
	f := newFixture(t, func(c *linehttp.Config) { c.RequireAuth = true })
	answer := f.send(http.MethodGet, dmi.MCPPath, "")
	assert.Equal(t, http.StatusMethodNotAllowed, answer.Code)
	assert.Equal(t, "POST", answer.Header().Get("Allow"))
	for _, path := range []string{dmi.MCPPath, dmi.A2APath, dmi.CardPath} {
		answer = f.send(http.MethodOptions, path, "", "Origin", "https://app.example")
		assert.Equal(t, http.StatusNoContent, answer.Code)
		assert.Equal(t, "*", answer.Header().Get("Access-Control-Allow-Origin"))
		assert.Empty(t, answer.Header().Get("Access-Control-Allow-Credentials"))
	}
}

func TestChallenges(t *testing.T) {
	f := newFixture(t, func(c *linehttp.Config) { c.RequireAuth = true })
	const metadata = `Bearer resource_metadata="` + home + `/.well-known/oauth-protected-resource`

	answer := f.mcp("ping", "{}")
	answer.refused(401, -32001, "authorization required")
	assert.Equal(t, metadata+`"`, answer.Header().Get("WWW-Authenticate"))

	answer = f.a2a("tasks/get", `{"id":"task_x"}`, as("expired")...)
	answer.refused(401, -32001, "the token has expired")
	assert.Equal(t, metadata+`/agentline/a2a", error="invalid_token"`, answer.Header().Get("WWW-Authenticate"))

	f.a2a("GetTask", `{}`, "A2A-Version", "1.0").refused(401, -31401, "")
	f.mcp("tools/list", "{}", "Mcp-Protocol-Version", "2026-07-28").refused(401, -31401, "")
	f.mcp("ping", "{}", as("outage")...).refused(503, -32603, "unavailable")
	assert.NotNil(t, f.mcp("ping", "{}", as("a")...).at("result"))
}

func TestATokenBoundToMCPOnlyReadsOverA2A(t *testing.T) {
	f := newFixture(t)
	task := `{"id":"` + f.mcp("tools/call", tool("propose_meeting", meeting), as("a@mcp")...).text("result.structuredContent.taskId") + `"}`
	assert.Equal(t, "input-required", f.a2a("tasks/get", task, as("a@mcp")...).text("result.status.state"))
	f.a2a("tasks/get", task, as("b@mcp")...).refused(200, -32001, "task not found")
	f.a2a("tasks/cancel", task, as("a@mcp")...).refused(401, -32001, "another endpoint")
	f.a2a("message/send", `{"message":{"parts":[{"text":"hi"}]}}`, as("a@mcp")...).refused(401, -32001, "another endpoint")
}

func TestRateLimits(t *testing.T) {
	clock := clocktest.New()
	f := newFixture(t, func(c *linehttp.Config) { c.Limiter = adapters.NewLimiter(60, nil, clock.Now) })
	for range 30 {
		require.Equal(t, 200, f.mcp("ping", "{}").Code)
		require.Equal(t, 401, f.a2a("tasks/get", "{}", as("expired")...).Code)
	}
	answer := f.mcp("ping", "{}", "X-Forwarded-For", "198.51.100.7")
	answer.refused(429, -32029, "rate limited")
	assert.Equal(t, "1", answer.Header().Get("Retry-After"))
	f.mcp("tools/list", "{}", "Mcp-Protocol-Version", "2026-07-28").refused(429, -31429, "")
	assert.Equal(t, 200, f.mcp("ping", "{}", as("a")...).Code, "a verified caller has a budget of its own")

	clock.Advance(time.Second)
	assert.Equal(t, 200, f.mcp("ping", "{}").Code)
}

func TestALoopbackLineRefusesForeignPages(t *testing.T) {
	f := newFixture(t, func(c *linehttp.Config) { c.Origin = "http://127.0.0.1:8787" })
	ping := func(host string, headers ...string) int {
		return f.post(host+dmi.MCPPath, rpc("ping", "{}"), headers...).Code
	}
	assert.Equal(t, 200, ping("http://localhost:8787", "Origin", "http://localhost:6274"))
	assert.Equal(t, 403, ping("http://localhost:8787", "Origin", "https://app.example"))
	assert.Equal(t, 403, ping("http://localhost:8787", "Origin", "null"))
	assert.Equal(t, 403, ping("http://rebound.example:8787"))
}

func TestDiscoveryDocuments(t *testing.T) {
	const inline = "/get/responses/200/content/application~1json/schema"
	for _, path := range []string{dmi.ManifestPath, dmi.CardPath, dmi.DescriptorPath, dmi.KeysPath} {
		f := newFixture(t)
		answer := f.send(http.MethodGet, "https://forged.example"+path, "")
		require.Equal(t, 200, answer.Code)
		contracttest.CheckLine(t, "/paths/"+strings.ReplaceAll(path, "/", "~1")+inline, answer.Body.Bytes())
		assert.NotContains(t, answer.Body.String(), "forged")
		assert.Equal(t, "public, max-age=30", answer.Header().Get("Cache-Control"))

		for range 3 {
			assert.Equal(t, 304, f.send(http.MethodGet, path, "", "If-None-Match", `"other", `+answer.Header().Get("ETag")).Code)
		}
		assert.Equal(t, 200, f.send(http.MethodGet, path, "", "If-None-Match", `"other"`).Code)
		limited := f.send(http.MethodGet, path, "")
		assert.Equal(t, 429, limited.Code)
		assert.Equal(t, "12", limited.Header().Get("Retry-After"))
	}
}
