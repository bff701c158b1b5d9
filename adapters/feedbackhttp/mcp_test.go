package feedbackhttp_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func (r rig) rpc(path, method, params string, headers ...string) *httptest.ResponseRecorder {
	r.t.Helper()
	return r.do("POST "+path, `{"jsonrpc":"2.0","id":1,"method":"`+method+`","params":`+params+`}`,
		append(headers, "Content-Type", "application/json; charset=utf-8", "Accept", "application/json, text/event-stream")...)
}

// tool returns a tool's text or, for an error, its code or detail.
func (r rig) tool(path, name, arguments string) string {
	r.t.Helper()
	var answer struct {
		Result struct {
			Content           []struct{ Text string }
			StructuredContent jsontext.Value
			IsError           bool
		}
	}
	body := r.rpc(path, "tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`).Body.Bytes()
	require.NoError(r.t, json.Unmarshal(body, &answer, json.MatchCaseInsensitiveNames(true)))
	require.Len(r.t, answer.Result.Content, 1, string(body))
	text := answer.Result.Content[0].Text
	require.JSONEq(r.t, text, string(answer.Result.StructuredContent))
	if answer.Result.IsError {
		return faultIn([]byte(text))
	}
	return text
}

func TestToolsAnswerAsRESTDoes(t *testing.T) {
	r := newRig(t)
	const report = "{\"kind\":\"friction\",\"n\":1,\"n\":1.50,\"s\":\"\xf0\x9f\\ud800\"}"
	assert.Equal(t, r.tool("/mcp", "submit_feedback", report), r.do(create, report).Body.String())
	for target, call := range map[string][2]string{
		"submissions?exclude_kind=a&processed=false&limit=1&include=payload": {"list_submissions", `{"exclude_kind":["a"],"processed":false,"limit":1,"include":"payload"}`},
		"submissions": {"list_submissions", "null"}, "submissions/1": {"get_submission", `{"id":1}`}, "stats?by=kind,model": {"stats", `{"by":"kind,model","exclude_kind":[]}`},
		"schemas": {"get_schema", "{}"}, "schemas/review/1": {"get_schema", `{"kind":"review","version":1}`},
	} {
		assert.Equal(t, r.do("GET /api/v1/"+target, "").Body.String(), r.tool("/mcp", call[0], call[1]), target)
	}
	assert.JSONEq(t, `{"processed":true,"updated":[1],"unchanged":[],"not_found":[]}`, r.tool("/mcp", "mark_processed", `{"ids":[1]}`))
}

func TestToolErrors(t *testing.T) {
	r := newRig(t)
	for call, want := range map[string]string{
		`submit_feedback []`: "bad_request", `stats 1`: "bad_request", `mark_processed {}`: "required /ids",
		`submit_feedback {"a":` + strings.Repeat("[", 512) + strings.Repeat("]", 512) + "}": "bad_request",
		`submit_feedback {"a":"` + strings.Repeat("a", feedback.MaxBodyBytes-7) + `"}`:      "request_too_large",
		`stats {"limit":1}`: "unknown_field ?limit", `stats {"q":""}`: "empty ?q", `stats {"q":null}`: "type_mismatch ?q", `stats {"q":"a","q":"b"}`: "duplicate_key ?q",
		`stats {"top":1.0}`: "type_mismatch ?top", `stats {"top":"1"}`: "type_mismatch ?top", `stats {"top":-1}`: "out_of_range ?top",
		`stats {"processed":"true"}`: "type_mismatch ?processed", `stats {"exclude_kind":"a"}`: "type_mismatch ?exclude_kind", `stats {"exclude_kind":[1]}`: "type_mismatch ?exclude_kind",
		`get_submission {}`: "required ?id", `get_submission {"id":0}`: "out_of_range /id", `get_submission {"id":1}`: "not_found",
		`get_schema {"kind":"review"}`: "required ?version", `get_schema {"version":1}`: "required ?kind", `get_schema {"kind":"review","version":0}`: "out_of_range /version",
	} {
		name, arguments, _ := strings.Cut(call, " ")
		assert.Equal(t, want, r.tool("/mcp", name, arguments), "%.60s", call)
	}
}

func TestToolSchemasStartIdentifiersAtOne(t *testing.T) {
	listed := newRig(t).rpc("/mcp", "tools/list", "{}").Body.String()
	assert.Regexp(t, `"id":{[^}]*"minimum":1}`, listed)
	assert.Regexp(t, `"version":{[^}]*"minimum":1}`, listed)
}

func TestTheProjectPreset(t *testing.T) {
	r := newRig(t)
	r.do(create, `{"project":"other"}`)
	const path = "/mcp/%20a%2Fb"
	assert.Equal(t, r.tool(path, "submit_feedback", "{}"), r.do(create, `{"project":"a/b"}`).Body.String())
	assert.Contains(t, r.tool(path, "list_submissions", "{}"), `"total":1`)
	assert.Contains(t, r.tool(path, "stats", "{}"), `"total":1`)
	assert.Contains(t, r.tool(path, "get_submission", `{"id":1}`), "other")
	assert.Equal(t, "unknown_field /project", r.tool(path, "submit_feedback", `{"project":"a/b"}`))
	assert.Equal(t, "unknown_field ?project", r.tool(path, "stats", `{"project":"a/b"}`))
	assert.NotContains(t, r.rpc(path, "tools/list", "{}").Body.String(), `"project":`)
	assert.Equal(t, "400 empty /project", outcome(r.rpc("/mcp/%20", "ping", "{}")))
}

func TestScopesHoldOnMCP(t *testing.T) {
	r := newRig(t)
	r.do(create, `{"project":"other"}`)
	reporter, triager := r.as(feedback.Submit, ""), r.as(feedback.Triage, "p")
	assert.Equal(t, 2, strings.Count(reporter.rpc("/mcp", "tools/list", "{}").Body.String(), "inputSchema"))
	for _, name := range []string{"list_submissions", "get_submission", "stats", "mark_processed"} {
		assert.Equal(t, "unauthorized", reporter.tool("/mcp", name, "{}"))
	}
	assert.Equal(t, "unauthorized", triager.tool("/mcp/other", "list_submissions", "{}"))
	assert.Equal(t, "unauthorized", triager.tool("/mcp/other", "submit_feedback", "{}"))
	assert.Equal(t, "not_found", triager.tool("/mcp", "get_submission", `{"id":1}`))
}

func TestTheTransport(t *testing.T) {
	r := rigWith(t, memory.New(), feedbackhttp.Config{Instructions: "Ask the desk."})
	greeting := r.rpc("/mcp", "initialize", `{"protocolVersion":"2025-06-18"}`)
	assert.Regexp(t, `"name":"agentfeedback".*http://example.com/api/v1.*Ask the desk\."`, greeting.Body.String())
	assert.Empty(t, greeting.Header().Get("Mcp-Session-Id"))

	const version, ping = "Mcp-Protocol-Version", `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	post := func(body, contentType, accept string) string {
		return outcome(r.do("POST /mcp", body, "Content-Type", contentType, "Accept", accept))
	}
	assert.Equal(t, "202", post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, "application/json", "*/*"))
	assert.Equal(t, "415 bad_request", post(ping, "text/plain", "*/*"))
	assert.Equal(t, "400 bad_request", post(ping, "application/json", "application/json"))
	assert.Equal(t, "400 bad_request", post("{", "application/json", "*/*"))
	assert.Equal(t, "413 request_too_large", post(strings.Repeat(" ", 10551297), "application/json", "*/*"))
	assert.Equal(t, "400 bad_request", outcome(r.rpc("/mcp", "prompts/list", "{}")))
	assert.Equal(t, "400 bad_request", outcome(r.rpc("/mcp", "ping", "{}", version, "1999-01-01")))

	modern := func(revision, method string) string {
		meta := `{"_meta":{"io.modelcontextprotocol/protocolVersion":"` + revision + `","io.modelcontextprotocol/clientCapabilities":{}}}`
		answer := r.rpc("/mcp", method, meta, version, revision, "Mcp-Method", method)
		return outcome(answer) + answer.Body.String()
	}
	assert.Regexp(t, `^404.*"code":-32601`, modern("2026-07-28", "prompts/list"))
	assert.Regexp(t, `^400.*"code":-32022`, modern("2099-01-01", "tools/list"))
	assert.Regexp(t, `^200.*submit_feedback`, modern("2026-07-28", "server/discover"))
}
