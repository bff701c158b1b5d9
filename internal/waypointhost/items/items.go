// Package items is a small business API with versioned rows, for Waypoint plans to
// act on in tests.
package items

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/waypoint"
)

// Manifest describes the API. Title and price are low, cost is sensitive, and owner is human-only.
func Manifest() []waypoint.Operation {
	fields := map[string]waypoint.Tier{"title": waypoint.Low, "price": waypoint.Low, "cost": waypoint.Sensitive, "owner": waypoint.HumanOnly}
	manifest := []waypoint.Operation{
		{ID: "items.read", Kind: waypoint.KindRead, Method: "GET", Path: "/items", Returns: []string{"title", "cost", "owner"}, Filterable: []string{"title", "cost"}},
		{ID: "items.rows", Kind: waypoint.KindPlanningRead, Method: "GET", Path: "/items/{id}"},
		{ID: "items.update", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/items/{id}", View: "/items/{id}", Undo: waypoint.UndoCompareAndSet, Title: "Update item"},
		{ID: "items.reprice", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/items/{id}", Undo: waypoint.UndoCompareAndSet, StepUp: true},
		{ID: "items.bulk", Kind: waypoint.KindBulk, Method: "PATCH", Path: "/items", Undo: waypoint.UndoCompareAndSet},
		{ID: "items.create", Kind: waypoint.KindCreate, Method: "POST", Path: "/items", Undo: waypoint.UndoArchiveCreated, Archive: "items.archive"},
		{ID: "items.archive", Kind: waypoint.KindAction, Method: "POST", Path: "/items/{id}/archive", Undo: waypoint.UndoInverse("items.restore")},
		{ID: "items.restore", Kind: waypoint.KindAction, Method: "POST", Path: "/items/{id}/restore", Undo: waypoint.UndoInverse("items.archive")},
		{ID: "items.announce", Kind: waypoint.KindAction, Method: "POST", Path: "/items/{id}/announce", Title: "Announce item"},
	}
	for i := range manifest {
		o := &manifest[i]
		o.Resource, o.Fields, o.Permission = "items", fields, "items:read"
		if o.Writes() {
			o.Permission = "items:write"
		}
	}
	return manifest
}

// API serves the rows under /items. Versions count from "v1".
type API struct {
	http.ServeMux

	mu       sync.Mutex
	rows     map[string]waypoint.Values
	versions map[string]int
	applied  []string // the idempotency key of each write
}

// New returns an API with no rows.
func New() *API {
	a := &API{rows: map[string]waypoint.Values{}, versions: map[string]int{}}
	a.HandleFunc("GET /items", a.list)
	a.HandleFunc("GET /items/{id}", func(w http.ResponseWriter, r *http.Request) {
		rows, _ := a.Rows(r.Context(), "", "items", strings.Split(r.PathValue("id"), ","))
		httpx.WriteJSON(w, http.StatusOK, rows)
	})
	a.HandleFunc("POST /items", a.write)
	a.HandleFunc("PATCH /items", a.write)
	a.HandleFunc("PATCH /items/{id}", a.write)
	a.HandleFunc("POST /items/{id}/{action}", a.write)
	return a
}

// Reset gives each row the title "Before" and its first version.
func (a *API) Reset(ids ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, id := range ids {
		a.rows[id], a.versions[id] = waypoint.Values{"title": waypoint.Value("Before")}, 1
	}
}

// Edit changes a row, as somebody else might.
func (a *API) Edit(id string, values waypoint.Values) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.edit(id, values)
}

func (a *API) edit(id string, values waypoint.Values) {
	row := waypoint.Values{}
	maps.Copy(row, a.rows[id])
	maps.Copy(row, values)
	a.rows[id] = row
	a.versions[id]++
}

// Field returns a field's JSON.
func (a *API) Field(id, name string) string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return string(a.rows[id][name])
}

// Applied returns the idempotency key of every write so far.
func (a *API) Applied() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.applied)
}

func (a *API) version(id string) string { return "v" + strconv.Itoa(a.versions[id]) }

// Rows is a waypoint.Config.Rows.
func (a *API) Rows(_ context.Context, _, _ string, ids []string) (waypoint.Rows, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	found := waypoint.Rows{Values: map[string]waypoint.Values{}, Versions: map[string]string{}}
	for _, id := range ids {
		if row, exists := a.rows[id]; exists {
			found.Values[id], found.Versions[id] = row, a.version(id)
		}
	}
	return found, nil
}

// ReadBack is a waypoint.Config.ReadBack.
func (a *API) ReadBack(_ context.Context, _ string, request waypoint.Request) (waypoint.Proof, error) {
	applied := slices.Contains(a.Applied(), request.Headers[waypoint.HeaderIdempotencyKey])
	return waypoint.Proof{Applied: applied, NoEffect: !applied}, nil
}

func (a *API) list(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var listed []waypoint.Values
	for _, id := range slices.Sorted(maps.Keys(a.rows)) {
		if title := r.URL.Query().Get("title"); title == "" || string(a.rows[id]["title"]) == string(waypoint.Value(title)) {
			listed = append(listed, a.rows[id])
		}
	}
	httpx.WriteJSON(w, http.StatusOK, listed)
}

// write takes every kind of write as a change of some rows at some versions.
func (a *API) write(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var change waypoint.Rows
	var err error
	id := r.PathValue("id")
	if id == "" && r.Method == http.MethodPatch {
		err = json.UnmarshalRead(r.Body, &change)
	} else {
		var values waypoint.Values
		err = json.UnmarshalRead(r.Body, &values)
		version := r.Header.Get("If-Match")
		if action := r.PathValue("action"); action != "" {
			values = waypoint.Values{"last": waypoint.Value(action)}
		} else if id == "" {
			id, version = "new"+strconv.Itoa(len(a.rows)), "v0"
		}
		change = waypoint.Rows{Values: map[string]waypoint.Values{id: values}, Versions: map[string]string{id: version}}
	}
	if err != nil {
		httpx.WriteJSON(w, http.StatusBadRequest, waypoint.Problem{Code: waypoint.CodeRefused, ID: "invalid-json"})
		return
	}
	for row := range change.Values {
		if change.Versions[row] != a.version(row) {
			Mismatch(w)
			return
		}
	}
	for row, values := range change.Values {
		a.edit(row, values)
		change.Versions[row] = a.version(row)
	}
	a.applied = append(a.applied, r.Header.Get(waypoint.HeaderIdempotencyKey))
	if id != "" {
		w.Header().Set("ETag", a.version(id))
	}
	httpx.WriteJSON(w, http.StatusOK, struct {
		ID       string            `json:"id,omitzero"`
		Versions map[string]string `json:"versions"`
	}{id, change.Versions})
}

// Mismatch answers a write whose version is not the row's.
func Mismatch(w http.ResponseWriter) {
	httpx.WriteJSON(w, http.StatusPreconditionFailed, waypoint.Problem{Code: waypoint.CodeMismatch, ID: "match"})
}
