package probes

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

type requestMetrics struct {
	count    *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newRequestMetrics() *requestMetrics {
	labels := []string{"route", "method", "code"}
	return &requestMetrics{
		count:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total", Help: "Requests answered."}, labels),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "http_request_duration_seconds", Help: "Time taken to answer."}, labels),
	}
}

var commonMethods = []string{"GET", "POST", "HEAD", "PUT", "PATCH", "DELETE", "OPTIONS"}

// Measure counts and times the requests that next answers, by the pattern that
// its router leaves in the request. No label holds anything that a caller chose.
func (h *Handler) Measure(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, answer := time.Now(), &statusRecorder{ResponseWriter: w}
		next.ServeHTTP(answer, r)
		route, method, code := cmp.Or(r.Pattern, "unmatched"), r.Method, strconv.Itoa(cmp.Or(answer.status, http.StatusOK))
		if !slices.Contains(commonMethods, method) {
			method = "OTHER"
		}
		if r.Method == http.MethodConnect { // a ServeMux that redirects one leaves the raw path as its pattern
			route = "unmatched"
		}
		h.requests.count.WithLabelValues(route, method, code).Inc()
		h.requests.duration.WithLabelValues(route, method, code).Observe(time.Since(start).Seconds())
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	if s.status < http.StatusOK {
		s.status = status
	}
	s.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController flush and set deadlines.
func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }

// Flush is for handlers that ask for an http.Flusher.
func (s *statusRecorder) Flush() { _ = s.FlushError() }

// FlushError is what http.ResponseController prefers to Flush.
func (s *statusRecorder) FlushError() error {
	return http.NewResponseController(s.ResponseWriter).Flush()
}
