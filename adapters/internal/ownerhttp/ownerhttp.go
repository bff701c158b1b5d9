// Package ownerhttp is what every route under /api/owner has in common: the
// owner check, protection from other sites, and one mapping of errors.
package ownerhttp

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

// Prefix begins the path of every owner route.
const Prefix = "/api/owner"

// Statuses gives the HTTP status for each error whose text the owner may read.
// An error matches a key as in errors.Is.
type Statuses map[error]int

// API is a set of owner routes, and an [adapters.Handler].
type API struct {
	httpx.Router
	owner    adapters.Owner
	statuses Statuses
	logger   *slog.Logger
	sameSite http.CrossOriginProtection
}

// New returns an API with no routes. A nil owner admits nobody.
func New(owner adapters.Owner, statuses Statuses, logger *slog.Logger) *API {
	if owner == nil {
		owner = func(*http.Request) (string, bool) { return "", false }
	}
	return &API{owner: owner, statuses: statuses, logger: cmp.Or(logger, slog.New(slog.DiscardHandler))}
}

// Stream adds a route, such as Stream("GET", "/receipts", …), that writes its
// own answer. It returns an error only if it has written nothing.
func (a *API) Stream(method, path string, serve func(w http.ResponseWriter, r Request) error) {
	a.HandleFunc(method+" "+Prefix+path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if a.sameSite.Check(r) != nil {
			httpx.WriteError(w, http.StatusForbidden, "the owner's API does not answer requests from other sites")
			return
		}
		identity, ok := a.owner(r)
		if !ok {
			w.Header().Set("WWW-Authenticate", "Bearer")
			httpx.WriteError(w, http.StatusUnauthorized, "only the owner may use this route")
			return
		}
		if err := serve(w, Request{Request: r, Owner: identity, w: w}); err != nil {
			a.fail(w, r, err)
		}
	})
}

// Route adds a route that answers with JSON and, on success, status.
func Route[T any](a *API, method, path string, status int, answer func(Request) (T, error)) {
	a.Stream(method, path, func(w http.ResponseWriter, r Request) error {
		value, err := answer(r)
		if err == nil {
			httpx.WriteJSON(w, status, value)
		}
		return err
	})
}

func (a *API) fail(w http.ResponseWriter, r *http.Request, err error) {
	if bad, ok := errors.AsType[badRequest](err); ok {
		httpx.WriteError(w, httpx.BodyStatus(bad.error), bad.Error())
		return
	}
	for known, status := range a.statuses {
		if errors.Is(err, known) {
			httpx.WriteError(w, status, err.Error())
			return
		}
	}
	fault.Log(a.logger, r, "an owner's request failed", err)
	status, message := fault.Describe(w, err)
	httpx.WriteError(w, status, message)
}
