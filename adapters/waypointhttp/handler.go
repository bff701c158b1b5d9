// Package waypointhttp serves a waypoint.Host to the Waypoint browser client.
//
// Mount the [Handler] from [New], and wrap the business API in its [Handler.Guard],
// which lets through exactly the steps that a user confirmed. [InProcess] lets the
// host call that API itself.
package waypointhttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/waypoint"
)

// DefaultKeepAlive is how often an idle stream shows that it is open.
const DefaultKeepAlive = 15 * time.Second

// Config sets up a [Handler].
type Config struct {
	Host *waypoint.Host

	// User says who is signed in, and false for nobody. It is asked again about every
	// minute while a stream is open.
	User func(r *http.Request) (principal string, ok bool)

	// Prefix goes before every route, such as "/waypoint". Empty is the root.
	Prefix string

	// A write that a browser makes from another origin is always refused, unless that
	// origin is among TrustedOrigins, such as "https://admin.shop.example". CSRF is a
	// further check of every write, such as of a token; nil adds none.
	TrustedOrigins []string
	CSRF           func(r *http.Request) bool

	KeepAlive time.Duration // zero is DefaultKeepAlive; at most a minute is used
	Logger    *slog.Logger  // nil discards
}

// Handler serves the Waypoint routes. It is an adapters.Handler.
type Handler struct {
	config  Config
	origins *http.CrossOriginProtection
	router  httpx.Router
	routes  []string

	closed       context.Context
	closeStreams context.CancelFunc
}

// New returns the handler for config.Host.
func New(config Config) (*Handler, error) {
	if config.Host == nil || config.User == nil {
		return nil, errors.New("waypointhttp: a Host and a User function are required")
	}
	config.Prefix = strings.TrimSuffix(config.Prefix, "/")
	if p := config.Prefix; p != "" && (p != path.Clean("/"+p) || strings.ContainsAny(p, "{} \t?#%")) {
		return nil, fmt.Errorf("waypointhttp: the Prefix %q is not a plain path that begins with a slash", p)
	}
	config.KeepAlive = cmp.Or(max(config.KeepAlive, 0), DefaultKeepAlive)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	h := &Handler{config: config, origins: http.NewCrossOriginProtection()}
	for _, origin := range config.TrustedOrigins {
		if err := h.origins.AddTrustedOrigin(origin); err != nil {
			return nil, fmt.Errorf("waypointhttp: %w", err)
		}
	}
	h.closed, h.closeStreams = context.WithCancel(context.Background())
	h.addRoutes()
	h.routes = h.router.Routes()
	// The router's own 404 and 405 are not JSON.
	h.router.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { h.fail(w, r, waypoint.ErrNotFound) })
	return h, nil
}

// Routes lists the paths that the handler owns.
func (h *Handler) Routes() []string { return slices.Clone(h.routes) }

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	h.router.ServeHTTP(w, r)
}

// CloseStreams ends every stream, now and from now on; clients reconnect to another
// replica. Give it to http.Server.RegisterOnShutdown, or Shutdown waits for them.
func (h *Handler) CloseStreams() { h.closeStreams() }

func (h *Handler) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem, refusal := waypoint.ProblemFor(err)
	if !refusal {
		fault.Log(h.config.Logger, r, "waypoint: a request failed", err)
	}
	if problem.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(problem.RetryAfter))
	}
	w.Header().Set("Cache-Control", "no-store")
	httpx.WriteJSON(w, problem.HTTPStatus(), problem)
}
