package waypointhttp_test

import (
	"time"

	"github.com/frontdesk/frontdesk/waypoint"
)

// sale is a timed plan that starts in an hour and lasts one.
func (s *site) sale(rows ...string) waypoint.PlanRecord {
	proposal := retitle(rows...)
	proposal.Start, proposal.End = s.clock.Now().Add(time.Hour), s.clock.Now().Add(2*time.Hour)
	return s.protected(proposal)
}

// pass moves the clock on and has two replicas race for the work.
func (s *site) pass(d time.Duration) {
	s.clock.Advance(d)
	other := s.secondReplica(asItIs).host
	raced := inBackground(func() error { return other.Sweep(s.ctx()) })
	s.sweep()
	s.NoError(<-raced)
}

func (s *hostSuite) TestATimedPlanIsAppliedAndRestoredOnceEach() {
	record := s.sale("a", "b")
	s.JSONEq(`{"kind":"timed","id":"`+record.ID+`","values":{"a":{"title":"After"},"b":{"title":"After"}},"start":"2027-03-01T09:00:00Z","end":"2027-03-01T10:00:00Z"}`,
		string(waypoint.Value(record.Plan)))
	s.Equal("Monday, 1 March 2027 at 09:00 UTC", record.Confirmation.Schedule.StartText)
	s.Nil(record.Recovery)
	s.JSONEq(`{"id":"c"}`, s.Confirm(record, "c").Body)
	s.Confirm(record, "c").Refused(409, "refused/c/used")
	s.Nil(s.Plan(record.ID).Confirmation)
	s.Equal(waypoint.Submitted, s.Plan(record.ID).State)

	s.items.Edit("b", title("Edited"))
	s.pass(time.Hour - time.Millisecond)
	s.Equal("Before Edited Before", s.titles())
	s.pass(time.Millisecond)
	s.Equal("After After Before", s.titles())
	s.Equal("The timed change has started.", s.Last(s.chat).Content)

	s.items.Edit("a", waypoint.Values{"price": waypoint.Value(5)})
	s.pass(time.Hour)
	s.pass(time.Hour)
	s.Equal("Before Edited Before", s.titles())
	s.Equal("The timed change has ended.", s.Last(s.chat).Content)
	s.Len(s.items.Applied(), 4)
	s.Len(s.Messages(s.chat), 4)
	s.Equal(waypoint.Submitted, s.Plan(record.ID).State)
	actions, _ := s.receiptsOf(s.report(record.ID).PartIDs[1])
	s.Equal([]string{"confirm", "step", "step"}, actions)
}

func (s *hostSuite) TestTheEndLeavesAnEditedValueAlone() {
	s.Accept(s.sale("a", "b"))
	s.pass(time.Hour)
	s.items.Edit("a", title("Theirs"))
	s.pass(time.Hour)
	s.Equal("Theirs Before Before", s.titles())
	s.Contains(s.Last(s.chat).Content, "changed meanwhile: 1.")
}

func (s *hostSuite) TestATimedPlanWithOneTime() {
	now, later := retitle("a"), retitle("b")
	now.End, later.Start = s.clock.Now().Add(time.Hour), s.clock.Now().Add(time.Hour)
	s.Accept(s.legacy(now))
	s.confirmed(later)
	s.pass(0)
	s.Equal("After Before Before", s.titles())
	s.pass(time.Hour)
	s.pass(1000 * time.Hour)
	s.Equal("Before After Before", s.titles())
}

func (s *hostSuite) TestATimedPlanThatDoesNotFireSaysWhy() {
	for news, prevent := range map[string]func(waypoint.PlanRecord){
		"cancelled before it started": func(record waypoint.PlanRecord) { s.act(record, "stop").OK() },
		"no longer permitted":         func(waypoint.PlanRecord) { s.forbidden.Store(true) },
		"whole window passed":         func(waypoint.PlanRecord) { s.clock.Advance(time.Hour) },
	} {
		s.forbidden.Store(false)
		record := s.Accept(s.sale("a"))
		prevent(record)
		s.pass(time.Hour)
		s.Contains(s.Last(s.chat).Content, news)
		s.Contains(s.Plan(record.ID).Reason, news)
		s.pass(time.Hour)
		s.Empty(s.items.Applied())
	}
}

func (s *hostSuite) TestCancellingATimedPlanInForceEndsItNow() {
	record := s.Accept(s.sale("a"))
	s.pass(time.Hour)
	s.Equal(waypoint.StageInForce, s.Plan(record.ID).Stage)
	_, err := s.host.Cancel(s.ctx(), "boss", record.ID)
	s.NoError(err)
	s.pass(0)
	s.Equal("Before Before Before", s.titles())
	s.Equal(waypoint.StageOver, s.Plan(record.ID).Stage)
}

func (s *hostSuite) TestAStartCutOffByACrashIsNotFinishedAfterTheEnd() {
	s.Accept(s.sale("a", "b"))
	s.clock.Advance(time.Hour)
	s.crashAt(4)
	s.Equal("After Before Before", s.titles())
	s.pass(time.Hour)
	s.Equal("Before Before Before", s.titles())
	s.Len(s.items.Applied(), 2)
	s.Contains(s.transcript(), "started only in part (steps done: 1 of 2)")
}
