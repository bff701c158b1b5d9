// Package linehttp serves a line to agents: [New] is its MCP and A2A endpoints,
// and [Discovery] the documents that lead to them.
//
// Most programs use the root package, which wires both.
package linehttp

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
	"github.com/frontdesk/frontdesk/internal/origin"
)

// Authenticator says who sent a request to the endpoint at resource. The zero
// identity is an anonymous caller, and [agentline.ErrUnauthenticated] a 401.
type Authenticator interface {
	Authenticate(r *http.Request, body []byte, resource string) (agentline.Identity, error)
}

// Config sets up the endpoints.
type Config struct {
	Line   *agentline.Line
	Origin string
	Name   string // whose line it is; empty is the origin's host

	Authenticator Authenticator // with nil, every caller is anonymous
	OAuth         bool          // a 401 points at the line's authorization server
	RequireAuth   bool          // anonymous callers get a 401

	Limiter adapters.Limiter // unset is adapters.DefaultAgentRate
	Logger  *slog.Logger     // nil discards
}

type handler struct {
	Config
	loopback bool
}

// exchange is one request to an endpoint, and its caller.
type exchange struct {
	*protocol
	w       http.ResponseWriter
	r       *http.Request
	request jsonrpc.Request
	caller  agentline.Caller
}

// protocol is what differs between the two endpoints.
type protocol struct {
	path, metadataPath string

	// refusalCodes gives the codes of a 401 and a 429, which vary by revision.
	refusalCodes func(exchange) (unauthorized, rateLimited int)

	// readsOnly marks what a token bound to the other endpoint may still ask.
	readsOnly func(jsonrpc.Request) bool

	// refuseBody may turn a request away before its body is judged.
	refuseBody func(*http.Request) *jsonrpc.Error

	answer func(exchange) jsonrpc.Response
}

// New returns the handler for /agentline/mcp and /agentline/a2a.
func New(config Config) (adapters.Handler, error) {
	home, err := origin.Parse(config.Origin)
	switch {
	case err != nil:
		return nil, fmt.Errorf("linehttp: %w", err)
	case config.Line == nil:
		return nil, errors.New("linehttp: a Line is required")
	case config.RequireAuth && config.Authenticator == nil:
		return nil, errors.New("linehttp: RequireAuth with no Authenticator would admit nobody")
	}
	config.Origin, config.Name = home.String(), cmp.Or(config.Name, home.Host)
	config.Limiter = config.Limiter.OrDefault()
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	h := &handler{Config: config, loopback: origin.IsLoopback(home.Host)}

	router := &httpx.Router{}
	router.Handle(dmi.MCPPath, h.endpoint(h.mcp()))
	router.Handle(dmi.A2APath, h.endpoint(h.a2a()))
	router.Handle(dmi.A2APath+"/{$}", h.endpoint(h.a2a()))
	return router, nil
}

func (h *handler) endpoint(p *protocol) http.Handler {
	noStore := []string{"no-store"}
	return httpx.CORS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Cache-Control"] = noStore
		x := exchange{protocol: p, w: w, r: r, caller: agentline.Caller{Address: h.Limiter.Address(r)}}
		response := jsonrpc.Response{Error: h.admit(&x)}
		if response.Error == nil && x.request.ID != nil {
			response = p.answer(x)
		}
		response.Write(w, x.request.ID)
	}))
}

// admit fills in the request and its caller, or says why it goes no further.
func (h *handler) admit(x *exchange) *jsonrpc.Error {
	if h.loopback && foreign(x.r) {
		return jsonrpc.Errorf(jsonrpc.InvalidRequest, "this line is at %s and answers no other Host or Origin", h.Origin).WithStatus(http.StatusForbidden)
	}
	if x.r.Method != http.MethodPost {
		x.w.Header().Set("Allow", http.MethodPost)
		return jsonrpc.Errorf(jsonrpc.InvalidRequest, "only POST is served here").WithStatus(http.StatusMethodNotAllowed)
	}
	body, err := httpx.ReadBody(x.w, x.r, agentline.MaxArgsSize)
	if err != nil {
		return cmp.Or(h.throttle(*x), jsonrpc.Errorf(jsonrpc.InvalidRequest, "%v", err).WithStatus(httpx.BodyStatus(err)))
	}
	var malformed *jsonrpc.Error
	x.request, malformed = jsonrpc.Parse(body, agentline.MaxArgsDepth)

	authErr := h.identify(x, body)
	if limited := h.throttle(*x); limited != nil {
		return limited
	}
	if authErr != nil || h.RequireAuth && x.caller.Tier() != agentline.Verified {
		return h.challenge(*x, authErr)
	}
	return cmp.Or(x.refuseBody(x.r), malformed)
}

// foreign spots a web page that reaches a line on this machine by DNS rebinding
// or a cross-site request.
func foreign(r *http.Request) bool {
	if page := r.Header.Get("Origin"); page != "" {
		if u, err := url.Parse(page); err != nil || !origin.IsLoopback(u.Host) {
			return true
		}
	}
	return !origin.IsLoopback(r.Host)
}
