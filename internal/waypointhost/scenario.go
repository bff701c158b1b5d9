package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/waypoint"
)

// The runner knows its plans by fixed ids, and the host's are random, so these are
// swapped for the real ones on the way in, and back on the way out.
const (
	planAlias = "plan-a"
	undoAlias = "undo-a"

	// stagehand owns the draft that is shown until the real one has a conversation.
	stagehand = "stagehand"
)

// scenario is the runner's legacy plan.
type scenario struct {
	mu     sync.Mutex
	name   string
	planID string
	bound  bool // to the conversation of its first plan.values
}

func scenarioDraft() waypoint.Proposal {
	draft := retitle("a")
	draft.Changes[0].ID, draft.Draft = "step-a", true
	return draft
}

func (d *deployment) startScenario(ctx context.Context, name string) error {
	s := &d.scenario
	s.mu.Lock()
	defer s.mu.Unlock()
	if name != "run" && name != "refuse" {
		if name != "" {
			return errors.New("planScenario is run or refuse")
		}
		return nil
	}
	d.items.Reset("a")
	session := d.host.Session(stagehand)
	wings, _, err := session.Create(ctx, waypoint.CreateConversation{Title: "Scenario"})
	if err != nil {
		return err
	}
	s.name, s.bound = name, false
	s.planID, err = session.Propose(ctx, wings.ID, scenarioDraft())
	return err
}

// refuses reports whether r is the step that the scenario fails.
func (s *scenario) refuses(r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.name == "refuse" && r.Header.Get(waypoint.HeaderIdempotencyKey) == s.planID+".0"
}

// bindScenario makes the real draft if r brings its values, and returns the plan's id.
func (d *deployment) bindScenario(r *http.Request, body []byte) (planID string, bound bool) {
	s := &d.scenario
	s.mu.Lock()
	defer s.mu.Unlock()
	if values := readReply(body); values.Kind == "plan.values" && values.PlanID == planAlias && s.name != "" && !s.bound {
		if id, err := d.host.Session(d.signedIn(r).principal).Propose(r.Context(), r.PathValue("id"), scenarioDraft()); err == nil {
			s.planID, s.bound = id, true
		}
	}
	return s.planID, s.bound
}

func (d *deployment) aliased(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := peek(r)
		planID, bound := d.bindScenario(r, body)
		if planID == "" || len(body) > waypointhttp.MaxBodySize {
			next.ServeHTTP(w, r)
			return
		}
		undoID := func() string {
			if report, _ := d.host.Report(r.Context(), planID); report.UndoPlanID != "" {
				return report.UndoPlanID
			}
			return undoAlias
		}
		w = aliasWriter{w, func() *strings.Replacer { return strings.NewReplacer(undoID(), undoAlias, planID, planAlias) }}
		if _, signedIn := d.user(r); signedIn && !bound && r.URL.Path == "/plans/"+planAlias {
			record, _ := d.host.Session(stagehand).Plan(r.Context(), planID)
			w.Header().Set("Cache-Control", "no-store")
			httpx.WriteJSON(w, http.StatusOK, record)
			return
		}
		for alias, id := range map[string]string{planAlias: planID, undoAlias: undoID()} {
			if rest, named := strings.CutPrefix(r.URL.Path+"/", "/plans/"+alias+"/"); named {
				r.URL.Path = strings.TrimSuffix("/plans/"+id+"/"+rest, "/")
			}
			if position, named := strings.CutPrefix(r.Header.Get("Waypoint-Step"), alias+"."); named {
				r.Header.Set("Waypoint-Step", id+"."+position)
			}
			if strings.HasSuffix(r.URL.Path, "/replies") {
				body = []byte(strings.ReplaceAll(string(body), `"`+alias+`"`, `"`+id+`"`))
			}
		}
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(string(body))), int64(len(body))
		next.ServeHTTP(w, r)
	})
}

// aliasWriter relies on each answer and each frame being one Write.
type aliasWriter struct {
	http.ResponseWriter
	aliases func() *strings.Replacer
}

func (w aliasWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w aliasWriter) WriteHeader(status int) {
	w.Header().Del("Content-Length")
	w.ResponseWriter.WriteHeader(status)
}

func (w aliasWriter) Write(data []byte) (int, error) {
	_, err := io.WriteString(w.ResponseWriter, w.aliases().Replace(string(data)))
	return len(data), err
}
