// Package probes serves /health, /ready and /metrics for a whole server, under the
// names that the AgentFeedback API gives them. None needs a key, so nothing
// mounts them unasked: pass what [New] returns to adapters.Mount, and wrap the
// server's handler in [Handler.Measure].
package probes

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/frontdesk/frontdesk/adapters/internal/feedbackreply"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/storage"
)

// storeTimeout makes a hung database fail a probe instead of hanging it.
const storeTimeout = 3 * time.Second

// Config sets up a [Handler].
type Config struct {
	Ping func(context.Context) error // the store's; nil is always ready

	Feedback storage.FeedbackTable    // nil leaves out the inbox's gauges
	Outcomes func() map[string]uint64 // feedbackhttp.Handler's; nil leaves out that counter

	Logger *slog.Logger // nil discards
}

// Handler serves the probes, from a Prometheus registry of its own.
type Handler struct {
	httpx.Router
	config   Config
	draining atomic.Bool
	requests *requestMetrics
}

// New returns a handler.
func New(config Config) *Handler {
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	h := &Handler{config: config, requests: newRequestMetrics()}
	registry := prometheus.NewRegistry()
	registry.MustRegister(h.requests.count, h.requests.duration, inboxMetrics{config},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	h.route("/health", func(w http.ResponseWriter, _ *http.Request) { say(w, "OK") })
	h.route("/ready", h.ready)
	h.route("/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{CoalesceGather: true}).ServeHTTP)
	return h
}

func (h *Handler) route(path string, serve http.HandlerFunc) {
	h.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		feedbackreply.Identify(w, r)
		serve(w, r)
	})
	h.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		r.Pattern = ""
		feedbackreply.Identify(w, r)
		feedbackreply.Fail(w, feedbackreply.WrongMethod(w, http.MethodGet, http.MethodHead))
	})
}

// Drain makes /ready fail from now on. Call it when a shutdown begins.
func (h *Handler) Drain() { h.draining.Store(true) }

func (h *Handler) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	switch {
	case h.draining.Load():
		feedbackreply.Fail(w, feedback.Errorf(feedbackreply.Unavailable, "the server is shutting down"))
	case h.config.Ping != nil && h.config.Ping(ctx) != nil:
		feedbackreply.Fail(w, feedback.Errorf(feedbackreply.Unavailable, "the database is unavailable"))
	default:
		say(w, "READY")
	}
}

func say(w http.ResponseWriter, word string) {
	httpx.Write(w, http.StatusOK, "text/plain; charset=utf-8", []byte(word))
}
