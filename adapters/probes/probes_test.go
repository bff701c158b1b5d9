package probes_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/probes"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func ask(handler http.Handler, method, target string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(method, target, nil))
	return answer
}

func Example() {
	health, mux := probes.New(probes.Config{}), http.NewServeMux()
	if err := adapters.Mount(mux, health); err != nil {
		panic(err)
	}
	server := health.Measure(mux)
	fmt.Println(ask(server, "GET", "/ready").Body)
	health.Drain()
	fmt.Println(ask(server, "GET", "/ready").Code, ask(server, "GET", "/health").Body)
	// Output:
	// READY
	// 503 OK
}

func TestReadyFollowsTheDatabase(t *testing.T) {
	down := storage.ErrUnavailable
	health := probes.New(probes.Config{Ping: func(context.Context) error { return down }})
	answer := ask(health, "GET", "/ready")
	assert.Equal(t, "503 1", fmt.Sprint(answer.Code, " ", answer.Header().Get("Retry-After")))
	assert.Contains(t, answer.Body.String(), `"error":"unavailable"`)
	down = nil
	assert.Equal(t, http.StatusOK, ask(health, "HEAD", "/ready").Code)

	answer = ask(health, "POST", "/ready")
	assert.Equal(t, "405 GET, HEAD", fmt.Sprint(answer.Code, " ", answer.Header().Get("Allow")))
	assert.Contains(t, answer.Body.String(), answer.Header().Get("X-Request-Id"))
}

func TestMetricsHoldNothingThatACallerChose(t *testing.T) {
	store := memory.New()
	inbox, err := feedback.New(feedback.Config{Store: store})
	require.NoError(t, err)
	_, err = inbox.Submit(t.Context(), []byte("{}"))
	require.NoError(t, err)
	health := probes.New(probes.Config{Feedback: store.Feedback(), Outcomes: func() map[string]uint64 { return map[string]uint64{"created": 7} }})
	mux := http.NewServeMux()
	mux.HandleFunc("GET /orders/{id}", func(w http.ResponseWriter, _ *http.Request) {
		assert.NoError(t, http.NewResponseController(w).Flush())
	})
	assert.True(t, ask(health.Measure(mux), "GET", "/orders/secret").Flushed)
	ask(health.Measure(mux), "SECRET", "/secret")
	mux.Handle("/users/{name}/", http.NotFoundHandler())
	ask(health.Measure(mux), "CONNECT", "/users/secret")

	metrics := ask(health, "GET", "/metrics").Body.String()
	assert.NotRegexp(t, "(?i)secret", metrics)
	for _, line := range []string{
		`http_requests_total{code="200",method="GET",route="GET /orders/{id}"} 1`,
		`http_request_duration_seconds_count{code="404",method="OTHER",route="unmatched"} 1`,
		`submissions_created_total{outcome="created"} 7`, "agentfeedback_submissions_unprocessed 1", "agentfeedback_db_bytes 0", "agentfeedback_sqlite_busy_total 0",
	} {
		assert.Contains(t, metrics, line+"\n")
	}
}
