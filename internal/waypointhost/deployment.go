package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/internal/strictjson"
	"github.com/frontdesk/frontdesk/internal/waypointhost/items"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

// deployment is an ordinary host with a scripted application around it.
type deployment struct {
	http.ServeMux
	host     *waypoint.Host
	items    *items.API
	script   script
	scenario scenario
	sessions sync.Map // cookie to signIn
}

type signIn struct {
	Session   string `json:"session"`
	CSRF      string `json:"csrf"`
	principal string
}

var renameFlow = flow.Flow{
	Format: flow.Format, ID: "rename", Title: "Rename item a", Kind: flow.Structured, Tags: []string{},
	Parameters: []flow.Parameter{{Name: "title", Type: flow.String, Label: "Title", Required: true}},
	Steps:      []flow.Step{{Operation: "items.update", Arguments: jsontext.Value(`{"id":"a","title":"{{title}}"}`)}},
}

func newDeployment(store storage.Store, logger *slog.Logger) (d *deployment, err error) {
	d = &deployment{items: items.New()}
	d.items.Reset("a")
	d.script.items = d.items
	d.host, err = waypoint.New(waypoint.Config{
		Store: store, Assistant: &d.script, Screen: d.script.screen, Manifest: items.Manifest(), Flows: []flow.Flow{renameFlow}, Logger: logger,
		Permit:       func(context.Context, string, string) (bool, error) { return true, nil },
		VerifyStepUp: func(_ context.Context, _, code string) (bool, error) { return code == "000000", nil },
		Rows:         d.items.Rows,
		Send:         waypointhttp.InProcess(d.items, func(r *http.Request, _ string) *http.Request { return r }),
	})
	if err != nil {
		return nil, err
	}
	handler, err := waypointhttp.New(waypointhttp.Config{Host: d.host, User: d.user, Logger: logger, CSRF: func(r *http.Request) bool {
		return r.Header.Get("X-CSRF-Token") == d.signedIn(r).CSRF
	}})
	if err != nil {
		return nil, err
	}
	api := d.aliased(handler.Guard(http.HandlerFunc(d.serveItems)))
	d.HandleFunc("POST /__conformance/session", d.startSession)
	d.HandleFunc("POST /__conformance/script", d.setScript)
	d.HandleFunc("POST /__conformance/agreements", d.resetAgreements)
	d.Handle("/items", api)
	d.Handle("/items/", api)
	d.Handle("POST /conversations/{id}/{route}", d.aliased(d.answeredFirst(handler)))
	d.Handle("/", d.aliased(handler))
	return d, nil
}

func (d *deployment) signedIn(r *http.Request) signIn {
	var s signIn
	if cookie, err := r.Cookie("waypoint"); err == nil {
		found, _ := d.sessions.Load(cookie.Value)
		s, _ = found.(signIn)
	}
	return s
}

func (d *deployment) user(r *http.Request) (string, bool) {
	principal := d.signedIn(r).principal
	return principal, principal != ""
}

func (d *deployment) startSession(w http.ResponseWriter, r *http.Request) {
	s := signIn{ids.New(nil, "", 22), ids.New(nil, "", 22), "user:" + cmp.Or(r.URL.Query().Get("principal"), "tester")}
	d.sessions.Store(s.Session, s)
	httpx.WriteJSON(w, http.StatusOK, s)
}

func (d *deployment) setScript(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Turns        []turn `json:"turns"`
		PlanScenario string `json:"planScenario"`
	}
	body, err := httpx.ReadBody(w, r, 8<<20)
	if err == nil && len(body) > 0 {
		err = strictjson.Unmarshal(body, &request)
	}
	if err == nil {
		err = d.startScenario(r.Context(), request.PlanScenario)
	}
	if err == nil {
		d.script.replace(request.Turns)
	}
	acknowledge(w, err)
}

func (d *deployment) resetAgreements(w http.ResponseWriter, r *http.Request) {
	var err error
	for _, s := range d.sessions.Range {
		err = errors.Join(err, d.host.RevokeAgreements(r.Context(), s.(signIn).principal))
	}
	acknowledge(w, err)
}

func acknowledge(w http.ResponseWriter, err error) {
	if err != nil {
		httpx.WriteJSON(w, http.StatusBadRequest, waypoint.Problem{Code: waypoint.CodeRefused, ID: "invalid-request", Detail: err.Error()})
		return
	}
	httpx.WriteJSON(w, http.StatusOK, struct{}{})
}

func (d *deployment) serveItems(w http.ResponseWriter, r *http.Request) {
	switch _, ok := d.user(r); {
	case !ok:
		httpx.WriteJSON(w, http.StatusUnauthorized, waypoint.Problem{Code: waypoint.CodeSignIn, ID: "sign-in"})
	case d.scenario.refuses(r):
		items.Mismatch(w)
	default:
		d.items.ServeHTTP(w, r)
	}
}
