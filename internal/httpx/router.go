package httpx

import (
	"net/http"
	"slices"
	"strings"
)

// Router is a ServeMux that can list its paths, which makes it an
// adapters.Handler. The zero value is ready to use.
type Router struct {
	mux   http.ServeMux
	paths []string
}

// Handle registers handler for a ServeMux pattern.
func (r *Router) Handle(pattern string, handler http.Handler) {
	r.mux.Handle(pattern, handler)
	path := strings.TrimSuffix(pattern[strings.Index(pattern, "/"):], "{$}")
	if !slices.Contains(r.paths, path) {
		r.paths = append(r.paths, path)
	}
}

// HandleFunc is [Router.Handle] for a function.
func (r *Router) HandleFunc(pattern string, handler http.HandlerFunc) { r.Handle(pattern, handler) }

// Routes lists the paths that were registered.
func (r *Router) Routes() []string { return slices.Clone(r.paths) }

func (r *Router) ServeHTTP(w http.ResponseWriter, request *http.Request) { r.mux.ServeHTTP(w, request) }
