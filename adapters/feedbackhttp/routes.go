package feedbackhttp

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/feedback"
)

const (
	apiPath         = "/api/v1"
	submissionsPath = apiPath + "/submissions"
	schemasPath     = apiPath + "/schemas"
	openAPIPath     = apiPath + "/openapi.json"
	mcpPath         = "/mcp"
	skillPath       = "/skill"
)

var plainPrefix = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

// operation is a method on a path.
type operation struct {
	method, path string
	scope        feedback.Scope // empty needs no key
	query        []parameter    // nil ignores the query; empty refuses any
	serve        func(*exchange) error

	pattern      string // as a ServeMux would have it
	fixed, names string // the path up to its first {name}, and the rest
}

// operations lists a fixed path before one with a {name} that would match it too.
func operations(prefix string) []operation {
	none := []parameter{}
	all := []operation{
		{method: "POST", path: submissionsPath, scope: feedback.Submit, serve: (*exchange).serveCreate},
		{method: "GET", path: submissionsPath, scope: feedback.Triage, query: listParameters, serve: plain((*exchange).list)},
		{method: "POST", path: submissionsPath + "/processed", scope: feedback.Triage, query: none, serve: withBody(feedback.MaxBodyBytes, (*exchange).markAll)},
		{method: "GET", path: submissionsPath + "/{id}", scope: feedback.Triage, query: none, serve: plain((*exchange).get)},
		{method: "PATCH", path: submissionsPath + "/{id}", scope: feedback.Triage, query: none, serve: withBody(feedback.MaxBodyBytes, (*exchange).mark)},
		{method: "DELETE", path: submissionsPath + "/{id}", scope: feedback.Admin, query: none, serve: plain((*exchange).redact)},
		{method: "GET", path: apiPath + "/stats", scope: feedback.Triage, query: statsParameters, serve: plain((*exchange).stats)},
		{method: "GET", path: apiPath + "/export", scope: feedback.Admin, query: exportParameters, serve: (*exchange).serveExport},
		{method: "POST", path: apiPath + "/import", scope: feedback.Admin, query: none, serve: withBody(feedback.MaxRecordBytes, (*exchange).importAll)},
		{method: "GET", path: apiPath + "/meta", scope: feedback.Submit, serve: plain((*exchange).meta)},
		{method: "POST", path: mcpPath, scope: feedback.Submit, serve: (*exchange).serveMCP},
		{method: "POST", path: mcpPath + "/{project}", scope: feedback.Submit, serve: (*exchange).serveMCP},
		{method: "GET", path: schemasPath, serve: plain((*exchange).schemas)},
		{method: "GET", path: schemasPath + "/{kind}/{version}", query: none, serve: (*exchange).serveSchema},
		{method: "GET", path: openAPIPath, serve: plain(func(x *exchange) ([]byte, error) { return x.openAPI() })},
		{method: "GET", path: skillPath, query: skillParameters, serve: (*exchange).serveSkill},
		{method: "GET", path: "/.well-known/agentfeedback.json", serve: plain((*exchange).discovery)},
	}
	for i := range all {
		op := &all[i]
		op.pattern = op.method + " " + prefix + op.path
		op.fixed, _, _ = strings.Cut(prefix+op.path, "{")
		op.names = strings.TrimPrefix(prefix+op.path, op.fixed)
	}
	return all
}

func plain(do func(*exchange) ([]byte, error)) func(*exchange) error {
	return func(x *exchange) error { return x.answer(do(x)) }
}

func withBody(limit int, do func(*exchange, []byte) ([]byte, error)) func(*exchange) error {
	return func(x *exchange) error {
		body, err := x.readBody(limit)
		if err != nil {
			return err
		}
		return x.answer(do(x, body))
	}
}

// fits reports whether an escaped path is the operation's. Unlike a ServeMux it
// takes the path as it is, since the contract has no redirects.
func (op *operation) fits(path string) bool {
	rest, ok := strings.CutPrefix(path, op.fixed)
	if !ok || op.names == "" {
		return ok && rest == ""
	}
	segments := strings.Split(rest, "/")
	return len(segments) == strings.Count(op.names, "{") &&
		!slices.ContainsFunc(segments, func(segment string) bool { return segment == "" || segment == "." || segment == ".." })
}

// match returns the operation for a request or else, beside an empty one, the
// methods that its path allows.
func (h *Handler) match(method, path string) (found *operation, allowed []string) {
	matched := ""
	for i := range h.operations {
		op := &h.operations[i]
		if matched != "" && op.path != matched || !op.fits(path) {
			continue
		}
		if op.method == method || op.method == http.MethodGet && method == http.MethodHead {
			return op, nil
		}
		if matched, allowed = op.path, append(allowed, op.method); op.method == http.MethodGet {
			allowed = append(allowed, http.MethodHead)
		}
	}
	slices.Sort(allowed)
	return &operation{}, allowed
}

// readArguments reads the query, and adds the {name} segments of a path that fits.
func (op *operation) readArguments(path, query string) (args arguments, err error) {
	if op.query != nil {
		args, err = parseQuery(query, op.query)
	}
	if op.names == "" || err != nil {
		return args, err
	}
	if args == nil {
		args = arguments{}
	}
	segments := strings.Split(strings.TrimPrefix(path, op.fixed), "/")
	for i, name := range strings.Split(op.names, "/") {
		value, _ := url.PathUnescape(segments[i]) // EscapedPath gave it
		args[strings.Trim(name, "{}")] = []string{value}
	}
	return args, nil
}

// guarded reports whether a path lies where the key is checked before routing.
func (h *Handler) guarded(path string) bool {
	rest, prefixed := strings.CutPrefix(path, h.config.Prefix)
	return prefixed && (within(rest, apiPath) || within(rest, mcpPath))
}

func within(path, root string) bool {
	rest, ok := strings.CutPrefix(path, root)
	return ok && (rest == "" || rest[0] == '/')
}

func (h *Handler) public(path string) bool {
	for i := range h.operations {
		if op := &h.operations[i]; op.scope == "" && op.fits(path) {
			return true
		}
	}
	return false
}

// Routes implements adapters.Handler. At the root the handler claims only the
// contract's own paths; under a prefix, also the rest of /api/v1/ and /mcp/.
func (h *Handler) Routes() (routes []string) {
	for _, op := range h.operations {
		routes = append(routes, op.fixed+op.names)
	}
	if prefix := h.config.Prefix; prefix != "" {
		routes = append(routes, prefix+apiPath, prefix+apiPath+"/", prefix+mcpPath+"/")
	}
	return slices.Compact(routes)
}

// Before puts the handler in front of a whole server. It takes every request at
// or under /api/v1 and /mcp, known or not. It also takes a misspelling of any of the
// contract's paths, such as //health, which a ServeMux would redirect.
func (h *Handler) Before(next http.Handler) http.Handler {
	probes := []string{"/health", "/ready", "/metrics"}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		clean := path.Clean(r.URL.Path)
		if h.guarded(r.URL.Path) || h.guarded(clean) || h.public(clean) || clean != r.URL.Path && slices.Contains(probes, clean) {
			h.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}
