package mcp_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/internal/jsonrpc"
	"github.com/frontdesk/frontdesk/internal/mcp"
)

func TestACallRunsOnlyUnderOneClearRevision(t *testing.T) {
	meta := func(version string) string {
		return `{"io.modelcontextprotocol/protocolVersion":"` + version + `","io.modelcontextprotocol/clientCapabilities":{}}`
	}
	for _, c := range []struct {
		version, name, meta string
		runsAt              mcp.Revision
		code                int
	}{
		{"", "", `{}`, mcp.June2025, 0},
		{"2025-03-26", "", `{}`, mcp.June2025, 0},
		{"2025-11-25", "", meta("2025-11-25"), mcp.November2025, 0},
		{"2026-07-28", "greet", meta("2026-07-28"), mcp.July2026, 0},
		{"2026-07-28", "=?base64?Z3JlZXQ=?=", meta("2026-07-28"), mcp.July2026, 0},
		{"2026-07-28", "other", meta("2026-07-28"), "", mcp.HeaderMismatch},
		{"", "greet", meta("2026-07-28"), "", mcp.HeaderMismatch},
		{"2026-07-28", "greet", meta("2025-11-25"), "", mcp.HeaderMismatch},
		{"2026-07-28", "greet", `{}`, "", jsonrpc.InvalidParams},
		{"2099-01-01", "greet", meta("2099-01-01"), "", mcp.UnsupportedVersion},
		{"latest", "", `{}`, "", mcp.UnsupportedVersion},
	} {
		var ranAt mcp.Revision
		server := mcp.Server{Call: func(call mcp.Call) (mcp.Result, *jsonrpc.Error) {
			ranAt = call.Revision
			return mcp.Result{}, nil
		}}
		header := http.Header{"Mcp-Protocol-Version": {c.version}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {c.name}}
		response, _ := server.Answer(header, jsonrpc.Request{ID: []byte("1"), Method: "tools/call", Params: []byte(`{"name":"greet","_meta":` + c.meta + `}`)})
		assert.Equal(t, c.runsAt, ranAt, c)
		if c.code != 0 && assert.NotNil(t, response.Error, c) {
			assert.Equal(t, c.code, response.Error.Code, c)
		}
	}
}

// FuzzHeaders holds that a proxy that routes by the headers sees the tool that runs.
func FuzzHeaders(f *testing.F) {
	f.Add("2026-07-28", "tools/call", "greet")
	f.Add("2026-07-28", "tools/call", "=?base64?Z3JlZXQ=?=")
	f.Add("2026-07-28\xff", "ping", "=?base64?=")
	f.Fuzz(func(t *testing.T, version, method, name string) {
		server := mcp.Server{Call: func(mcp.Call) (mcp.Result, *jsonrpc.Error) {
			assert.Equal(t, "2026-07-28 tools/call", version+" "+method)
			assert.Regexp(t, `^(greet|=\?base64\?Z3JlZX[Q-T]=\?=)$`, name) // the last two bits are spare
			return mcp.Result{}, nil
		}}
		if strings.ContainsAny(name, "\r\n") {
			t.Skip("no header holds a line break")
		}
		params := `{"name":"greet","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`
		header := http.Header{"Mcp-Protocol-Version": {version}, "Mcp-Method": {method}, "Mcp-Name": {name}}
		response, _ := server.Answer(header, jsonrpc.Request{ID: []byte("1"), Method: "tools/call", Params: []byte(params)})
		w := httptest.NewRecorder()
		response.Write(w, []byte("1"))
		assert.Less(t, w.Code, 500, w.Body)
	})
}
