package feedbackhttp_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLimitsOnTheWire(t *testing.T) {
	r := newRig(t)
	pad := func(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }
	rpc := func(body string) string {
		return outcome(r.do("POST /mcp", body, "Content-Type", "application/json", "Accept", "*/*"))
	}
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"`
	r.do(create, "{}")
	export := r.do("GET /api/v1/export", "").Body.String()
	noRecord := r.do("GET /api/v1/export?after_id=1", "").Body.String()
	for _, c := range []struct {
		limit    int
		at, past string
		try      func(n int) string
	}{
		{10 << 20, "200", "413 request_too_large", func(n int) string { return outcome(r.do(create, padded(n))) }},
		{10 << 20, "200", "413 request_too_large", func(n int) string { return outcome(r.do("PATCH /api/v1/submissions/1", padded(n))) }},
		{32 << 20, "200", "413 request_too_large", func(n int) string { return outcome(r.do("POST /api/v1/import", pad(noRecord, n))) }},
		{36 << 20, "200", "413 request_too_large", func(n int) string { return outcome(r.do("POST /api/v1/import", pad(export, n))) }},
		{10<<20 + 64<<10, "200", "413 request_too_large", func(n int) string { return rpc(pad(ping+"}", n)) }},
		{4096, "200", "400 bad_request", func(n int) string {
			return rpc(ping + `,"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}")
		}},
		{10 << 20, `{"submission":`, "request_too_large", func(n int) string { return r.tool("/mcp", "submit_feedback", pad("{", n-1)+"}") }},
		{64 << 10, `{"total":`, "request_too_large", func(n int) string { return r.tool("/mcp", "stats", pad("{", n-1)+"}") }},
		{128, "z", `^[0-9a-f]{32}$`, func(n int) string {
			return r.do("GET /skill", "", "X-Request-Id", strings.Repeat("z", n)).Header().Get("X-Request-Id")
		}},
		{256, "http://zz", "https://feedback.example", func(n int) string {
			return r.do("GET /skill?format=prompt", "", "Host", strings.Repeat("z", n-len("http://"))).Body.String()
		}},
	} {
		assert.Regexp(t, c.at, c.try(c.limit), c.limit)
		runtime.GC()
		assert.Regexp(t, c.past, c.try(c.limit+1), c.limit)
		runtime.GC()
	}
}
