package feedbackhttp_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// FuzzTarget requires that a path and query are no server's fault, and that what is
// accepted means the same once package url has respelled it.
func FuzzTarget(f *testing.F) {
	for _, seed := range []string{
		"/api/v1/submissions?exclude_kind=a&exclude_kind=b+c&&limit=1&since=2027-01-01T01:00:00%2B01:00", "/api/v1/stats?by=kind,model&top=0&q=%ff",
		"/api/v1/submissions/1", "/api/v1/schemas/review/1?;", "/api/v1//..", "/skill?format=prompt",
	} {
		f.Add(seed)
	}
	inbox, handler := newHandler(f, memory.New(), feedbackhttp.Config{})
	_, err := inbox.Submit(f.Context(), []byte(`{"kind":"a","summary":"s"}`))
	require.NoError(f, err)
	get := func(target *url.URL) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, &http.Request{Method: http.MethodGet, URL: target, Header: http.Header{"X-Api-Key": {adminKey}}})
		return answer
	}
	f.Fuzz(func(t *testing.T, line string) {
		target, err := url.ParseRequestURI(line)
		if err != nil || target.Path == "/api/v1/export" { // which tells the time
			t.Skip()
		}
		answer := get(target)
		require.Contains(t, []int{200, 400, 404, 405}, answer.Code)
		if answer.Code == http.StatusOK {
			target.RawQuery = target.Query().Encode()
			require.Equal(t, answer.Body.String(), get(target).Body.String())
		}
	})
}

func FuzzToolArguments(f *testing.F) {
	for _, seed := range []string{`{"exclude_kind":["a",""],"processed":false,"limit":1}`, `{"q":"\ud800","q":null}`, `{"after_id":-0,"since":[{}]}`, "7"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, arguments string) {
		if !jsontext.Value(arguments).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) || len(arguments) > 4000 {
			t.Skip()
		}
		require.Regexp(t, `(?s)^({"submissions":\[\],.*|bad_request|\w+ \?.*)$`, newRig(t).tool("/mcp", "list_submissions", arguments))
	})
}
