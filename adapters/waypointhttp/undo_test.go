package waypointhttp_test

import (
	"net/http"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *site) act(record waypoint.PlanRecord, route string) hosttest.Answer {
	return s.Post("/plans/"+record.ID+"/"+route, object{"protocol": "1.0"})
}

func (s *site) after(record waypoint.PlanRecord, route string) waypoint.PlanRecord {
	return hosttest.As[waypoint.PlanRecord](s.act(record, route))
}

func (s *hostSuite) TestEveryKindOfStepIsUndoneLastFirst() {
	s.items.Reset("d", "e")
	done := s.Finish(s.Accept(s.protected(changes(
		retitle("a").Changes[0],
		waypoint.Change{Operation: "items.bulk", Rows: []string{"b", "c"}, Values: title("Bulk"), PerRow: map[string]waypoint.Values{"c": title("Own")}},
		waypoint.Change{Operation: "items.create", Values: title("New")},
		waypoint.Change{Operation: "items.archive", Rows: []string{"d"}},
		waypoint.Change{Operation: "items.announce", Rows: []string{"e"}},
	))))
	s.Equal("After Bulk Own", s.titles())

	undo := s.after(done, "undo")
	s.Equal(undo, s.after(done, "undo"))
	s.Equal(waypoint.PlanLink{PlanID: undo.ID}, s.Last(s.chat).Blocks[0].Body)
	s.Equal("Announce item cannot be undone, and stays.", undo.Reason)
	var requests []string
	for _, step := range undo.Plan.Final.Steps {
		requests = append(requests, step.Request.Path+" "+step.Request.Headers["If-Match"])
	}
	s.Equal([]string{"/items/d/restore v2", "/items/new5/archive v1", "/items ", "/items/a v2"}, requests)
	s.Equal("After Bulk Own", s.titles(), "an undo waits for its own confirmation")

	s.Finish(s.Accept(undo))
	s.Equal("Before Before Before", s.titles())
	first := s.Plan(done.ID)
	s.Equal(undo.ID, first.UndoPlanID)
	s.Equal(recovery.PhaseCompleted, first.Recovery.Phase)
	s.Equal(done.Recovery.Revision+1, first.Recovery.Revision)
}

func (s *hostSuite) TestAnUndoNeverOverwritesALaterEdit() {
	finished := func(row string) waypoint.PlanRecord { return s.Finish(s.Accept(s.protected(retitle(row)))) }

	done := finished("a")
	s.items.Edit("a", title("Theirs"))
	s.Contains(s.act(done, "undo").Refused(409, "mismatch/stale").Detail, `"a"`)

	undo := s.after(finished("b"), "undo")
	s.items.Edit("b", title("Theirs"))
	s.Confirm(undo, "c").Refused(409, "refused/c/stale")
	s.Equal("cancelled", s.truths(undo.ID))

	undo = s.Accept(s.after(finished("c"), "undo"))
	s.items.Edit("c", title("Theirs"))
	s.Step(undo, 0).Refused(412, "mismatch/match")
	s.Equal("Theirs Theirs Theirs", s.titles())
}

func (s *hostSuite) TestWithNoETagAnUndoGoesByValues() {
	running := s.Accept(s.protected(retitle("a")))
	s.detour("/items/a", func(w http.ResponseWriter, _ *http.Request) {
		s.items.Edit("a", title("After"))
		w.WriteHeader(http.StatusNoContent)
	})
	done := s.Finish(running)
	s.items.Edit("a", title("Theirs"))
	s.act(done, "undo").Refused(409, "mismatch/stale")
	s.items.Edit("a", title("After"))
	s.Finish(s.Accept(s.after(done, "undo")))
	s.Equal("Before Before Before", s.titles())
}

func (s *hostSuite) TestAStoppedPlanIsContinuedOnTheRowsAsTheyAreNow() {
	live := s.live()
	s.act(live, "continue").Refused(409, "refused/plan-state")
	s.act(live, "undo").Refused(409, "refused/plan-state")
	s.Intend(live, recovery.Stop).OK()

	undo := s.after(live, "undo")
	s.act(live, "continue").Refused(409, "refused/plan-state")
	s.Intend(undo, recovery.CancelInitial).OK()

	s.items.Edit("b", title("Meanwhile"))
	rest := s.after(live, "continue")
	s.Equal([]waypoint.ConfirmationItem{{Label: "Update item b: title", Before: "Meanwhile", After: "After"}}, rest.Confirmation.Items)
	s.Finish(s.Accept(rest))
	s.Equal(rest.ID, s.after(live, "continue").ID)
	s.Equal("After After Before", s.titles())
	s.Equal("readback done not-done", s.truths(live.ID))

	s.Intend(s.Plan(live.ID), recovery.Keep).OK()
	s.act(live, "undo").Refused(409, "refused/sealed")
}

func (s *hostSuite) TestNothingIsMadeFromAPlanWithAnUnknownStep() {
	live := s.live()
	s.detour("/items/b", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) })
	s.Step(live, 1).Refused(500, "in-doubt/in-doubt")
	s.Intend(s.Plan(live.ID), recovery.Stop).OK()
	s.act(live, "undo").Refused(409, "refused/plan-state")
	s.act(live, "continue").Refused(409, "refused/plan-state")
}

func (s *hostSuite) TestALegacyPlanIsResumedStoppedAndItsUndoRetried() {
	record := s.legacy(retitle("a", "b", "c"))
	s.Step(record, 0).Refused(412, "mismatch/match")
	s.Accept(record)
	s.Step(record, 1).Refused(409, "refused/out-of-order")
	s.ForStep(record, 0).Do("PATCH", "/items/a", `{}`).Refused(412, "mismatch/match")
	s.Step(record, 0).OK()

	busy := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"message":"Busy."}`, http.StatusTooManyRequests)
	}
	s.detour("/items/b", busy)
	s.Equal(429, s.Step(record, 1).Status)
	s.Equal(waypoint.Outcome{StepID: "s2", Status: 429, Attributed: true, Reason: "Busy.", Retryable: true}, s.Plan(record.ID).Outcomes[1])
	s.Equal(waypoint.NeedsAttention, s.Plan(record.ID).State)
	s.Equal(waypoint.Running, s.after(record, "resume").State)
	s.Step(record, 1).OK()

	stopped := s.after(record, "stop")
	s.Equal(waypoint.Undoing, stopped.State)
	s.Equal(stopped, s.after(record, "stop"))
	s.Step(record, 2).Refused(412, "mismatch/match")

	undo := s.Plan(stopped.UndoPlanID)
	s.detour("/items/b", busy)
	s.Step(undo, 0)
	s.Equal(waypoint.NeedsAttention, s.Plan(record.ID).State)
	s.act(record, "resume").Refused(409, "refused/plan-state")
	s.Equal(waypoint.Undoing, s.after(record, "retry-undo").State)
	s.Finish(undo)
	s.Equal(waypoint.Undone, s.Plan(record.ID).State)
	s.Equal("Before Before Before", s.titles())
}

func (s *hostSuite) TestALegacyPlanThatDidNothingIsUndoneAtOnce() {
	record := s.Accept(s.legacy(retitle("a")))
	s.clock.Advance(90 * time.Second)
	s.Equal(waypoint.NeedsAttention, s.Plan(record.ID).State)
	undone := s.after(record, "stop")
	s.Equal(waypoint.Undone, undone.State)
	s.Equal(waypoint.Completed, s.Plan(undone.UndoPlanID).State)
}

func (s *hostSuite) TestALegacyUndoWaitsForTheStepInFlight() {
	record := s.Accept(s.legacy(retitle("a")))
	entered, release := s.hold("/items/a")
	step := inBackground(func() hosttest.Answer { return s.Step(record, 0) })
	<-entered
	s.Empty(s.after(record, "stop").UndoPlanID)
	s.act(record, "resume").Refused(409, "refused/plan-state")
	release()
	(<-step).OK()
	s.Finish(s.Plan(s.after(record, "stop").UndoPlanID))
	s.Equal("Before Before Before", s.titles())
}

func (s *hostSuite) TestAConfirmationPromisesOnlyAnUndoThatCanRun() {
	s.restart(func(c *waypoint.Config) {
		c.Manifest[slices.IndexFunc(c.Manifest, func(o waypoint.Operation) bool { return o.ID == "items.archive" })].Undo = waypoint.UndoNone
	})
	create := waypoint.Change{Operation: "items.create", Values: title("New")}
	first := s.protected(changes(create, retitle("a").Changes[0]))
	s.Contains(first.Confirmation.Undo, "This can be undone")
	s.act(s.Finish(s.Accept(first)), "undo").OK()

	twice := s.protected(changes(create, create))
	s.Equal("This cannot be undone as one plan, because items.archive is final.", twice.Confirmation.Undo)
	s.act(s.Finish(s.Accept(twice)), "undo").Refused(409, "invalid-plan/proposal")
}
