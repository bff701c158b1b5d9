package inbox

import (
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const submissions = "/api/v1/submissions"

func TestEveryRESTOperationAnswersAsDocumented(t *testing.T) {
	s := start(t)
	const report = `{"kind":"friction","summary":"s","project":"p","occurred_at":"2027-01-01T00:00:00Z","context":{"a":1}`
	s.expect(201, "POST", submissions, report+`,"key":"a"}`)
	s.expect(201, "POST", submissions, report+`,"key":"b"}`)
	s.expect(200, "POST", submissions, report+`}`)
	s.expect(409, "POST", submissions, `{"kind":"friction","key":"a"}`)
	s.expect(413, "POST", submissions, string(make([]byte, 10<<20+1)))
	s.expect(200, "PATCH", submissions+"/1", `{"verdict":"fixed","resolution":"r","ref":"r","processed_by":"p"}`)
	s.expect(200, "POST", submissions+"/processed", `{"ids":[1,2,3]}`)
	s.expect(200, "DELETE", submissions+"/2", "")
	s.expect(404, "DELETE", submissions+"/3", "")
	s.expect(200, "HEAD", "/api/v1/export", "")
	start(t).expect(200, "POST", "/api/v1/import", s.expect(200, "GET", "/api/v1/export", ""))
	for _, path := range []string{
		submissions + "?limit=1", submissions + "/1", "/api/v1/stats?by=kind,schema_version&bucket=week", "/api/v1/schemas", "/api/v1/schemas/review/1",
		"/api/v1/meta", "/api/v1/openapi.json", "/skill", "/.well-known/agentfeedback.json", "/health", "/ready", "/metrics",
	} {
		s.expect(200, "GET", path, "")
		s.expect(405, "PUT", path, "")
	}
	assert.Contains(t, s.expect(200, "GET", "/metrics", ""), `http_requests_total{code="404",method="DELETE",route="DELETE /api/v1/submissions/{id}"} 1`)
	assert.Equal(t, 401, s.Do("GET", "/api/v1//nothing", "").Status)
}

func (s server) connect(path string) (tool func(name string, arguments map[string]any) (text string, failed bool), listed int) {
	client := mcp.NewClient(&mcp.Implementation{Name: "go-sdk", Version: "1"}, nil)
	session, err := client.Connect(s.t.Context(), &mcp.StreamableClientTransport{Endpoint: s.URL + path, HTTPClient: &http.Client{Transport: s}}, nil)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = session.Close() })
	assert.Contains(s.t, session.InitializeResult().Instructions, s.URL+"/api/v1")
	tools, err := session.ListTools(s.t.Context(), nil)
	require.NoError(s.t, err)
	return func(name string, arguments map[string]any) (string, bool) {
		result, err := session.CallTool(s.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
		require.NoError(s.t, err)
		require.NotNil(s.t, result.StructuredContent)
		return result.Content[0].(*mcp.TextContent).Text, result.IsError
	}, len(tools.Tools)
}

func TestTheOfficialClientDrivesAllSixTools(t *testing.T) {
	tool, listed := start(t).connect("/mcp/shop")
	assert.Equal(t, 6, listed)
	for _, step := range []struct {
		name      string
		arguments map[string]any
		want      string
	}{
		{"submit_feedback", map[string]any{"kind": "friction", "summary": "Disk full", "category": "Tooling"}, `"project":"shop","payload":{"category":"tooling"}`},
		{"list_submissions", map[string]any{"q": "disk", "processed": false}, `"total":1`},
		{"mark_processed", map[string]any{"ids": []int{1}, "verdict": "fixed"}, `"updated":[1]`},
		{"get_submission", map[string]any{"id": 1}, `"verdict":"fixed"`},
		{"stats", map[string]any{"by": "category"}, `{"keys":{"category":"tooling"},"total":1,"open":0,"processed":1}`},
		{"get_schema", nil, `{"kind":"envelope","versions":[1]}`},
	} {
		text, failed := tool(step.name, step.arguments)
		assert.False(t, failed, text)
		assert.Contains(t, text, step.want)
	}
}

func TestAnOwnersKeyIsScopedRevocableAndOnTheChain(t *testing.T) {
	s := start(t)
	made := harness.Decode[map[string]string](t, s.Owner("POST", "/feedback-keys", `{"scope":"submit","project":"shop"}`))
	s.key = made["key"]
	s.expect(201, "POST", submissions, "{}")
	s.expect(401, "GET", submissions, "")
	tool, _ := s.connect("/mcp")
	_, failed := tool("get_submission", map[string]any{"id": 1})
	assert.True(t, failed)

	assert.NotContains(t, string(s.Owner("GET", "/feedback-keys", "").Body), s.key)
	require.Equal(t, 200, s.Owner("DELETE", "/feedback-keys/"+made["id"], "").Status)
	s.expect(401, "POST", submissions, "{}")
	chain := string(s.Owner("GET", "/receipts", "").Body)
	assert.Regexp(t, `(?s)feedback\.key\.create.*feedback\.key\.revoke`, chain)
	assert.NotContains(t, chain+s.Logs(), s.key)
}
