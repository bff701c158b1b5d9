package waypointhttp_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *hostSuite) TestAWholeRunAndAnExactRetry() {
	running := s.Accept(s.protected(retitle("a", "b")))
	first := s.Step(running, 0).OK()
	s.Equal([]waypoint.Outcome{{StepID: "s1", Status: 200, Attributed: true, Version: "v2"}}, s.Plan(running.ID).Outcomes)
	s.Step(running, 1).OK()
	done := s.Plan(running.ID)
	s.Equal(waypoint.Completed, done.State)
	s.Equal(waypoint.Outcome{StepID: "s2", Status: 200, Attributed: true, Version: "v2"}, done.Outcomes[1])
	s.Equal("completed done done", s.truths(done.ID))
	s.Equal([]int64{7, 4}, []int64{done.Recovery.Revision, done.Recovery.Versions.Evidence})

	s.items.Edit("a", title("Somebody else's"))
	s.unchanged(done, func() {
		again := s.Step(running, 0)
		s.Equal(first.Body, again.Body)
		s.Equal("v2", again.Header.Get("ETag"))
	})
	s.Equal([]string{done.ID + ".0", done.ID + ".1"}, s.items.Applied())
}

func (s *hostSuite) TestOnlyTheConfirmedWorkPasses() {
	running := s.Accept(s.protected(retitle("a", "b")))
	step, frozen := s.ForStep(running, 0), running.Plan.Final.Steps[0].Request
	s.unchanged(running, func() {
		for _, header := range [][]string{{"Waypoint-Fence", "99"}, {"Waypoint-Fence", "01"}, {"Waypoint-Execution", "other"}, {"Waypoint-Execution", running.ID + "~x"}, {"Waypoint-Execution", ""}} {
			step.With(header...).Send(frozen).Refused(409, "refused/staleFence")
		}
		for _, answer := range []hosttest.Answer{
			step.Do("PATCH", "/items/a", `{"title":"Other"}`), step.Do("PATCH", "/items/a", frozen.Body+" "),
			step.Do("PATCH", "/items/b", frozen.Body), step.Do("PATCH", "/items/a?x", frozen.Body), step.Do("POST", "/items/a", frozen.Body),
			step.With("If-Match", "v2").Send(frozen), step.With("Waypoint-Step", "q.0").Send(frozen),
			step.With("Waypoint-Step", running.ID+".2").Send(frozen), step.With("Waypoint-Step", "").Send(frozen),
		} {
			answer.Refused(409, "refused/operation-mismatch")
		}
		s.Step(running, 1).Refused(409, "refused/out-of-order")
		step.With("User", "").Send(frozen).Refused(401, "sign-in/sign-in")
		step.With("User", "bob").Send(frozen).Refused(403, "refused/permission")
		step.With("Sec-Fetch-Site", "cross-site").Send(frozen).Refused(403, "refused/csrf")
		s.forbidden.Store(true)
		step.Send(frozen).Refused(403, "refused/permission")
		s.forbidden.Store(false)
	})
	s.Empty(s.items.Applied())
	step.Send(frozen).OK()
	s.With("User", "", "If-Match", "v1").Do("PATCH", "/items/c", `{"title":"Ordinary"}`).OK()
	s.Equal("After Before Ordinary", s.titles())
}

func (s *hostSuite) TestAStepUpCodeIsCheckedAndGoesNoFurther() {
	s.restart(onServer)
	running := s.Accept(s.protected(changes(waypoint.Change{Operation: "items.reprice", Rows: []string{"a"}, Values: title("After")})))
	s.sweep()
	s.unchanged(running, func() {
		s.Step(running, 0).Refused(403, "refused/step-up")
		s.With("Waypoint-Step-Up", "000000").Step(running, 0).Refused(403, "refused/step-up")
	})
	s.detour("/items/a", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: "renewed"})
		fmt.Fprint(w, "code:"+r.Header.Get("Waypoint-Step-Up"))
	})
	first, again := s.With("Waypoint-Step-Up", "123456").Step(running, 0), s.Step(running, 0)
	s.Equal([]string{"code:", "code:"}, []string{first.Body, again.Body})
	s.Equal([]string{"session=renewed", ""}, []string{first.Header.Get("Set-Cookie"), again.Header.Get("Set-Cookie")})
}

func (s *hostSuite) TestTwinStepsShareOneEffect() {
	running := s.Accept(s.protected(retitle("a")))
	entered, release := s.hold("/items/a")
	var twins []<-chan hosttest.Answer
	for _, client := range []hosttest.Client{s.Client, s.Client, s.secondReplica(asItIs).client} {
		twins = append(twins, inBackground(func() hosttest.Answer { return client.Step(running, 0) }))
	}
	<-entered
	s.Equal("forward-active unknown", s.truths(running.ID))
	release()
	for _, twin := range twins {
		s.JSONEq(`{"id":"a","versions":{"a":"v2"}}`, (<-twin).Body)
	}
	s.Len(s.items.Applied(), 1)
}

func (s *hostSuite) TestAStopOnOneReplicaFencesARunOnTheOther() {
	running := s.Accept(s.protected(retitle("a", "b", "c")))
	s.Step(running, 0).OK()
	entered, release := s.hold("/items/b")
	inFlight := inBackground(func() hosttest.Answer { return s.Step(running, 1) })
	<-entered

	other := s.secondReplica(asItIs).client
	s.Contains(other.Intend(other.Plan(running.ID), recovery.Stop).Body, `"result":"applied"`)
	s.Equal("readback done unknown not-done", s.truths(running.ID))
	s.Contains(other.Intend(s.Plan(running.ID), recovery.Leave).Body, "leftUnconfirmed")
	release()
	(<-inFlight).OK()
	s.Equal("left-reopened done done not-done", s.truths(running.ID), "the step that was under way is late proof")
	for position := range 3 {
		s.Step(running, position).Refused(409, "refused/fenced")
	}
	s.Equal("After After Before", s.titles())
}

func (s *hostSuite) TestAStepThatFailsCleanly() {
	live := s.live()
	s.items.Edit("b", nil)
	s.Step(live, 1).Refused(412, "mismatch/match")
	s.items.Reset("b")
	s.Step(live, 1).Refused(412, "mismatch/match")
	failed := s.Plan(live.ID)
	s.Equal(waypoint.Outcome{StepID: "s2", Status: 412, Attributed: true, Reason: "The row has changed since the plan was made."}, failed.Outcomes[1])
	s.Equal([]int64{6, 2}, []int64{failed.Recovery.Revision, failed.Recovery.Versions.Evidence})
	s.Equal("forward-active done unknown", s.truths(live.ID))

	s.Intend(failed, recovery.Stop).OK()
	s.Equal("readback done not-done", s.truths(live.ID))
	s.Contains(s.Intend(s.Plan(live.ID), recovery.Keep).Body, `"keys":["alreadyKept","planClosedKept"]`)
	s.Contains(s.Intend(s.Plan(live.ID), recovery.Keep).Body, `"keepEffect":"decision-closed"`)
	s.Step(live, 0).OK()
	s.Step(live, 1).Refused(409, "refused/sealed")
}

func (s *hostSuite) TestAStepInDoubtIsNeverSentAgain() {
	for _, fault := range []http.HandlerFunc{
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		func(http.ResponseWriter, *http.Request) { panic("the API broke") },
	} {
		running := s.Accept(s.protected(retitle("a")))
		s.detour("/items/a", fault)
		s.Step(running, 0).Refused(500, "in-doubt/in-doubt")
		s.unchanged(running, func() { s.Step(running, 0).Refused(500, "in-doubt/in-doubt") })
		s.Intend(s.Plan(running.ID), recovery.Stop).OK()
		s.Equal("readback unknown", s.truths(running.ID))

		s.NoError(s.host.Prove(s.ctx(), running.ID, "s1", waypoint.Proof{NoEffect: true}))
		s.Equal("readback not-done", s.truths(running.ID))
		s.NoError(s.host.Prove(s.ctx(), running.ID, "s1", waypoint.Proof{Applied: true}))
		s.Equal("readback unknown", s.truths(running.ID))
	}
	s.Empty(s.items.Applied())
}

func (s *site) heartbeat(record waypoint.PlanRecord, fence int) hosttest.Answer {
	return s.Post("/plans/"+record.ID+"/heartbeat", object{"planId": record.ID, "executionId": record.Recovery.ExecutionID, "fence": fence})
}

func (s *limitSuite) TestHeartbeatsKeepTheLeaseAndChangeNothing() {
	live := s.live()
	s.unchanged(live, func() {
		s.clock.Advance(89 * time.Second)
		s.Equal("{}", s.heartbeat(live, 1).Body)
		s.clock.Advance(89 * time.Second)
		s.heartbeat(live, 99).Refused(409, "refused/renewal")
		s.sweep()
	})
	stream := s.Follow(s.chat)
	stream.Await("plan.final")
	s.clock.Advance(time.Second)
	s.sweep()
	stream.Await("plan.final")
	s.Equal([]string{"plans"}, stream.Frame().Reads)

	halted := s.Plan(live.ID)
	s.Equal("readback done not-done", s.truths(live.ID))
	s.Equal(&recovery.Winner{Kind: recovery.Stop, Cause: recovery.CauseConnectionLost}, halted.Recovery.Winner)
	s.EqualValues(5, halted.Recovery.Revision)
	s.heartbeat(live, 1).Refused(409, "refused/renewal")
	s.Intend(halted, recovery.Keep).OK()
	s.heartbeat(live, 1).Refused(409, "refused/renewal")
}

func (s *limitSuite) TestALapsedLeaseGrantsNothingBeforeTheSweep() {
	live := s.live()
	s.clock.Advance(90 * time.Second)
	s.Step(live, 1).Refused(409, "refused/fenced")
}

func (s *hostSuite) TestOnlyItsUserMayTouchAPlan() {
	record, bob := s.protected(retitle("a")), s.With("User", "bob")
	path := "/plans/" + record.ID
	s.unchanged(record, func() {
		answers := []hosttest.Answer{bob.Get(path), bob.Intend(record, recovery.Stop), bob.Confirm(record, "c")}
		for _, route := range []string{"heartbeat", "safety-control", "stop", "resume", "retry-undo", "undo", "continue"} {
			answers = append(answers, bob.Post(path+"/"+route, `{}`), bob.Post(path+"/"+route, `[]`))
		}
		for _, answer := range answers {
			answer.Refused(403, "refused/permission")
		}
		s.With("Origin", "https://elsewhere.example").Intend(record, recovery.Stop).Refused(403, "refused/csrf")
		s.Post(path+"/stop", nil).Refused(409, "refused/protected-plan")
	})
	s.forbidden.Store(true)
	s.Contains(s.Intend(record, recovery.Stop).Body, "stoppedNoChanges", "a Stop needs no permission")
}

func (s *limitSuite) TestBadIntents() {
	record := s.protected(retitle("a"))
	path, stop := "/plans/"+record.ID+"/safety-control", record.Recovery.Intent(record.ID, recovery.Stop, recovery.CauseUser, "abc")
	s.unchanged(record, func() {
		s.Post(path, `{}`).Refused(400, "refused/intent-invalid")
		s.Post("/plans/none/safety-control", `{}`).Refused(404, "unavailable/not-found")
		stop.PlanID = "other"
		s.Post(path, stop).Refused(400, "refused/plan-mismatch")
		stop.PlanID, stop.Payload = record.ID, strings.Repeat("é", 2049)
		s.Post(path, stop).Refused(400, "refused/intent-invalid")
	})
	stop.Payload = strings.Repeat("é", 2048)
	s.Contains(s.Post(path, stop).Body, `"result":"applied"`)
}

func (s *hostSuite) TestDecisionsLeaveReceiptsThatHideTheValues() {
	live := s.live()
	s.Intend(live, recovery.Keep).OK()
	s.Intend(live, recovery.Stop).OK()
	s.Intend(live, recovery.Stop).OK()
	s.Intend(s.Plan(live.ID), recovery.Keep).OK()
	actions, payloads := s.receiptsOf(live.ID)
	s.Equal([]string{"confirm", "step", "stop", "keep"}, actions, "a refusal and a replay leave none")
	s.Equal(receipts.ByOwner("ann"), payloads[0].Actor)
	s.Equal(receipts.Deny, payloads[2].Decision)

	report := s.report(live.ID)
	s.JSONEq(fmt.Sprintf(`{"planId":%q,"planDigest":%q,"stepId":"s1","operation":"items.update","status":200,"truth":"done","phase":"forward-active"}`,
		live.ID, canonical.Hash([]byte(report.Salt+"."+report.Digest))), string(payloads[1].Subject))
	s.Equal(payloads[1].ID, report.Steps[0].Receipt)
}
