package feedbackhttp_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

const create = "POST /api/v1/submissions"

func TestAReportsLife(t *testing.T) {
	r := newRig(t)
	const report = `{"kind":"friction","key":"k","summary":"<a> \b","project":"p","n":1.0,"occurred_at":"2027-01-01T00:00:00Z"}`
	created := r.do(create+"?ignored;", report, "Content-Type", "text/plain")
	require.Equal(t, "201", outcome(created))
	assert.Equal(t, "/api/v1/submissions/1", created.Header().Get("Location"))
	assert.Equal(t, "application/json", created.Header().Get("Content-Type"))
	replayed := r.do(create, report)
	assert.Equal(t, "200", outcome(replayed))
	assert.Equal(t, created.Body.String(), replayed.Body.String())
	assert.Equal(t, "409 key_reused /key", outcome(r.do(create, `{"kind":"friction","key":"k"}`)))
	assert.Equal(t, "400 bad_request", outcome(r.do(create, "[]")))
	assert.Equal(t, "413 request_too_large", outcome(r.do(create, strings.Repeat("x", feedback.MaxBodyBytes+1))))
	assert.Equal(t, map[string]uint64{"created": 1, "existing": 1, "mismatch": 1, "rejected": 2}, r.handler.Outcomes())

	record := r.do("GET /api/v1/submissions/1", "").Body.String()
	assert.Contains(t, record, `"summary":"<a> \u0008"`)
	export := r.do("GET /api/v1/export", "").Body.String()
	for _, body := range []string{created.Body.String(), export, r.do("GET /api/v1/submissions?include=payload&q=%3CA&project=p&exclude_kind=a&exclude_kind=b&&on=occurred_at&since=2027-01-01T01:00:00%2B01:00", "").Body.String()} {
		assert.Contains(t, body, record)
	}
	assert.Equal(t, `{"submissions":[],"limit":50,"total":1,"has_more":false,"next_before_id":null,"next_after_id":null}`, r.do("GET /api/v1/submissions?after_id=1", "").Body.String())
	assert.Contains(t, r.do("PATCH /api/v1/submissions/1", `{"verdict":"fixed"}`).Body.String(), `"verdict":"fixed"`)
	assert.Contains(t, r.do("GET /api/v1/stats?by=verdict,schema_version&bucket=day&top=0", "").Body.String(), `"keys":{"verdict":"fixed","schema_version":1}`)
	assert.Contains(t, r.do(create+"/processed", `{"ids":[1],"processed":false}`).Body.String(), `"updated":[1]`)
	assert.Contains(t, r.do("DELETE /api/v1/submissions/1", "").Body.String(), `"payload":{"redacted":true}`)
	assert.Contains(t, newRig(t).do("POST /api/v1/import", export).Body.String(), `"imported":1`)
	assert.Equal(t, "400 invalid_format", outcome(r.do("POST /api/v1/import", "")))
	assert.Equal(t, "400 type_mismatch /ref", outcome(r.do("PATCH /api/v1/submissions/9", `{"ref":1}`)), "the body is judged before the id is looked up")
	assert.Equal(t, "404 not_found", outcome(r.do("PATCH /api/v1/submissions/9", `{}`)))
	head := r.do("HEAD /api/v1/export?kind=k", "")
	assert.Equal(t, "200application/x-ndjson", outcome(head)+head.Header().Get("Content-Type")+head.Body.String())
}

func TestValidationDetails(t *testing.T) {
	r := newRig(t)
	for target, want := range map[string]string{
		"submissions?z=1&a=1&limit=x": "unknown_field ?a", "submissions?%ff=1": "unknown_field ?\uFFFD", "submissions?kind=a&kind=b": "duplicate_key ?kind",
		"submissions?limit=x&q": "empty ?q", "submissions?exclude_kind=a&exclude_kind=": "empty ?exclude_kind", "submissions?q=%zz": "invalid_format ?q",
		"submissions?%zz=1": "invalid_format ?", "submissions?q=a;b": "invalid_format ?", "submissions?limit=-1": "type_mismatch ?limit",
		"submissions?limit=%2B1": "type_mismatch ?limit", "submissions?after_id=01": "type_mismatch ?after_id", "submissions?processed=1": "type_mismatch ?processed",
		"submissions?limit=0": "out_of_range ?limit", "submissions?limit=501": "out_of_range ?limit", "submissions?limit=101&include=payload": "out_of_range ?limit",
		"submissions?before_id=0": "out_of_range ?before_id", "submissions?after_id=9223372036854775808": "out_of_range ?after_id",
		"submissions?schema_version=0": "out_of_range ?schema_version", "submissions?on=now": "out_of_range ?on", "submissions?include=all": "out_of_range ?include",
		"submissions?since=2027-01-01T00:00:00+01:00": "invalid_format ?since", "submissions?content_hash=" + strings.Repeat("A", 64): "invalid_format ?content_hash",
		"submissions?since=2027-01-02T00:00:00Z&until=2027-01-01T00:00:00Z": "out_of_range ?since", "submissions?q=" + strings.Repeat("a", 201): "too_long ?q",
		"submissions?verdict=+": "invalid_value ?verdict", "submissions?exclude_kind=+": "invalid_value ?exclude_kind", "submissions?before_id=1&after_id=0": "invalid_value ?before_id",
		"submissions/0": "invalid_format /id", "submissions/01": "invalid_format /id", "submissions/x": "invalid_format /id", "submissions/1?a=1": "unknown_field ?a",
		"stats?limit=1": "unknown_field ?limit", "stats?by=kind,+model": "out_of_range ?by", "stats?by=kind,": "out_of_range ?by", "stats?by=kind,kind": "invalid_value ?by",
		"stats?by=kind,model,machine,origin": "out_of_range ?by", "stats?top=51": "out_of_range ?top", "stats?bucket=month": "out_of_range ?bucket",
		"export?project=p": "unknown_field ?project", "export?kind=+": "invalid_value ?kind", "schemas/friction/v1": "invalid_format /version",
	} {
		assert.Equal(t, "400 "+want, outcome(r.do("GET /api/v1/"+target, "")), target)
	}
	assert.Equal(t, "400 invalid_value ?kind", outcome(r.do("HEAD /api/v1/export?kind=+", "")))
	assert.Equal(t, "400 out_of_range ?format", outcome(r.do("GET /skill?format=pdf", "")))
}

func TestTheKeyIsCheckedBeforeTheRoute(t *testing.T) {
	r := newRig(t)
	r.front = r.handler.Before(http.NewServeMux())
	for line, want := range map[string][3]string{ // without a key, with one, and Allow
		"GET /api/v1": {"401", "404"}, "GET /api/v1/nothing": {"401", "404"}, "GET /api/v1/meta/": {"401", "404"}, "GET /api/v1//meta": {"401", "404"},
		"GET /api/v1/submissions/..": {"401", "404"}, "GET //api/v1/meta": {"404", "404"}, "POST /mcp/": {"401", "404"}, "POST /mcp/a/b": {"401", "404"},
		"GET /api/v1/schemas/": {"401", "404"}, "GET /skill/": {"404", "404"}, "GET /api/v1/schemas/Friction/1": {"404", "404"},
		"GET /api/v1/submissions/processed": {"401", "405", "POST"}, "PUT /api/v1/submissions/1": {"401", "405", "DELETE, GET, HEAD, PATCH"},
		"GET /mcp": {"401", "405", "POST"}, "DELETE /mcp/p": {"401", "405", "POST"}, "POST /api/v1/schemas": {"405", "405", "GET, HEAD"},
		"HEAD /api/v1/meta?x": {"401", "200"}, "GET /api/v1/schemas?x": {"200", "200"}, "GET /api/v1/schemas/envelope/1": {"200", "200"},
		"GET //health": {"404", "404"}, "GET /ready/": {"404", "404"}, "GET /a/../metrics": {"404", "404"},
		"GET /api/v1/openapi.json": {"200", "200"}, "GET /.well-known/agentfeedback.json": {"200", "200"},
	} {
		anonymous, keyed := r.withKey("").do(line, ""), r.do(line, "")
		assert.Equal(t, want, [3]string{outcome(anonymous)[:3], outcome(keyed)[:3], keyed.Header().Get("Allow")}, line)
		assert.Contains(t, keyed.Header().Get("Content-Type"), "json", line)
		assert.Equal(t, anonymous.Code != http.StatusOK, keyed.Header().Get("Cache-Control") == "no-store", line)
	}
}

func TestEveryKeyHeaderIsTried(t *testing.T) {
	r := newRig(t).withKey("wrong")
	assert.Equal(t, "200", outcome(r.do("GET /api/v1/meta", "", "Authorization", "bEARER "+adminKey)))
	assert.Equal(t, "200", outcome(r.do("GET /api/v1/meta", "", "X-Api-Key", "wrong", "X-Api-Key", adminKey)))
	assert.Equal(t, "401 unauthorized", outcome(r.do("GET /api/v1/meta", "", "Authorization", "Basic "+adminKey, "Authorization", adminKey)))
}

func TestScopesHoldOnREST(t *testing.T) {
	r := newRig(t)
	reporter, triager := r.as(feedback.Submit, "p"), r.as(feedback.Triage, "")
	assert.Contains(t, reporter.do(create, "{}").Body.String(), `"project":"p"`)
	assert.Equal(t, "200", outcome(reporter.do("GET /api/v1/meta", "")))
	for _, line := range []string{"GET /api/v1/submissions", "GET /api/v1/submissions/1", "GET /api/v1/stats", "PATCH /api/v1/submissions/1"} {
		assert.Equal(t, "401 unauthorized", outcome(reporter.do(line, "{}")), line)
		assert.Equal(t, "200", outcome(triager.do(line, "{}")), line)
	}
	for _, line := range []string{"DELETE /api/v1/submissions/1", "GET /api/v1/export", "HEAD /api/v1/export", "POST /api/v1/import"} {
		assert.Equal(t, "401 unauthorized", outcome(triager.do(line, "")), line)
	}
}

func TestRequestIDs(t *testing.T) {
	r := newRig(t)
	assert.Contains(t, r.do("GET /api/v1/nothing", "", "X-Request-Id", "a.B_c-1").Body.String(), `"request_id":"a.B_c-1"`)
	for _, unfit := range []string{"", "a b", "a<b", strings.Repeat("a", 129)} {
		assert.Regexp(t, "^[0-9a-f]{32}$", r.do("GET /skill", "", "X-Request-Id", unfit).Header().Get("X-Request-Id"))
	}
}

func TestAStoresFailures(t *testing.T) {
	store := &storagetest.Faulty{Store: memory.New()}
	r := rigWith(t, store, feedbackhttp.Config{})
	store.FailAt(1, storagetest.Unavailable)
	answer := r.do(create, `{"n":1}`)
	assert.Equal(t, "503 unavailable 1", outcome(answer)+" "+answer.Header().Get("Retry-After"))
	store.FailAt(1, storagetest.AnswerLost)
	assert.Contains(t, r.do(create, `{"n":1}`).Body.String(), "did not say whether")
	assert.Equal(t, "200", outcome(r.do(create, `{"n":1}`)))
	store.FailAt(1, storagetest.Repeated)
	assert.Equal(t, "201", outcome(r.do(create, `{"n":2}`)))
}

func TestMountingClaimsOnlyItsOwnRoutes(t *testing.T) {
	for prefix, unknownPath := range map[string]int{"": http.StatusTeapot, "/feedback": http.StatusNotFound} {
		r, mux := rigWith(t, memory.New(), feedbackhttp.Config{Prefix: prefix}), http.NewServeMux()
		mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) })
		require.NoError(t, adapters.Mount(mux, r.handler))
		r.front = mux
		assert.Equal(t, prefix+"/api/v1/submissions/1", r.do("POST "+prefix+"/api/v1/submissions", "{}").Header().Get("Location"))
		assert.Contains(t, r.do("GET "+prefix+"/.well-known/agentfeedback.json", "").Body.String(), `"mcp":"`+prefix+`/mcp"`)
		assert.Equal(t, unknownPath, r.do("GET "+prefix+"/api/v1/orders", "").Code)
		assert.Equal(t, http.StatusTeapot, r.do("GET /health", "").Code)
	}
}

func TestGuidanceNamesASafeAddress(t *testing.T) {
	r := newRig(t)
	assert.Regexp(t, `(?s)^---\nname: agentfeedback\n.*frontdesk feedback submit`, r.do("GET /skill", "").Body.String())
	assert.Regexp(t, `(?s)^<!-- agentfeedback:begin \S+ -->\n## .*\n<!-- agentfeedback:end -->\n$`, r.do("GET /skill?format=agents-md", "").Body.String())
	prompt := r.do("GET /skill?format=prompt", "", "Host", "[::1]:8", "X-Forwarded-Proto", "https")
	assert.Contains(t, prompt.Body.String(), "'https://[::1]:8/api/v1/submissions'")
	assert.Equal(t, "Host, X-Forwarded-Proto", prompt.Header().Get("Vary"))
	for _, host := range []string{"a'$(b)", strings.Repeat("a", 250)} {
		assert.NotContains(t, r.do("GET /skill?format=prompt", "", "Host", host).Body.String(), host)
	}
	fixed := rigWith(t, memory.New(), feedbackhttp.Config{Origin: "https://shop.example", Prefix: "/f"}).do("GET /f/skill?format=prompt", "")
	assert.Contains(t, fixed.Body.String(), "https://shop.example/f/api/v1/meta")
	assert.Empty(t, fixed.Header().Get("Vary"))
}

func TestALoopbackOriginIsNoAddressToGiveOut(t *testing.T) {
	r := rigWith(t, memory.New(), feedbackhttp.Config{Origin: "http://localhost:8787"})
	assert.Contains(t, r.do("GET /skill?format=prompt", "", "Host", "inbox.example:8787").Body.String(), "'http://inbox.example:8787/api/v1/submissions'")
	assert.Contains(t, r.do("GET /api/v1/openapi.json", "").Body.String(), `"servers":[{"url":"/"}]`)
}
