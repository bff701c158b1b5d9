// Package adapters holds what frontdesk's HTTP handlers have in common. Each
// handler is in a package of its own below this one; [Mount] puts any of them
// on a router.
package adapters

import (
	"fmt"
	"net/http"
)

// Handler is an HTTP handler that routes its own requests by their full path.
type Handler interface {
	http.Handler

	// Routes lists the paths that the handler owns, for every method. A {name}
	// stands for one segment, which both http.ServeMux and chi understand.
	Routes() []string
}

// Mux is a router, such as an *http.ServeMux or a chi.Router.
type Mux interface {
	Handle(pattern string, handler http.Handler)
}

// Owner says who is signed in as the line's owner, and false for anyone else.
// Receipts record the identity.
type Owner func(r *http.Request) (identity string, ok bool)

// Mount registers each handler's routes on mux. A route that the router refuses
// is returned as an error; the routes before it stay registered.
func Mount(mux Mux, handlers ...Handler) (err error) {
	defer func() {
		// Routers report a conflict by panicking.
		if conflict := recover(); conflict != nil {
			err = fmt.Errorf("frontdesk: cannot mount: %v", conflict)
		}
	}()
	methods := []string{""}
	if _, standard := mux.(*http.ServeMux); standard {
		// ServeMux takes a pattern with no method to conflict with a host's "GET /".
		methods = []string{"GET ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS "}
	}
	for _, handler := range handlers {
		for _, route := range handler.Routes() {
			for _, method := range methods {
				mux.Handle(method+route, handler)
			}
		}
	}
	return nil
}
