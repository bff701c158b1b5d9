package waypointhttp_test

import (
	"context"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *hostSuite) TestAReadGivesOnlyLowFields() {
	s.items.Edit("a", waypoint.Values{"title": waypoint.Value("Safe & sound"), "cost": waypoint.Value(7), "owner": waypoint.Value("x"), "price": waypoint.Value(9), "untiered": waypoint.Value(1)})
	last := s.ask(s.Client, func(ctx context.Context, turn *waypoint.Turn) error {
		result, err := turn.Read(ctx, "items.read", map[string]string{"title": "Safe & sound"})
		s.NoError(err)
		return turn.Say(string(result))
	})
	s.JSONEq(`[{"title":"Safe & sound"}]`, last.Content)

	s.detour("/items", func(http.ResponseWriter, *http.Request) { s.T().Error("a refused read was made") })
	for operation, filter := range map[string]string{"items.update": "title", "items.rows": "title", "unknown": "title", "items.read": "cost"} {
		_, err := s.host.Read(s.ctx(), "ann", operation, map[string]string{filter: "x"})
		s.ErrorContains(err, "invalid-read")
	}
}

// readInBrowser starts a reply that says the result of one read, and returns its tool call.
func (s *site) readInBrowser() (*hosttest.Stream, hosttest.ToolCall) {
	s.restart(inBrowser)
	s.assistant["look"] = func(ctx context.Context, turn *waypoint.Turn) error {
		result, err := turn.Read(ctx, "items.read", map[string]string{"title": "Safe"})
		if err != nil {
			return turn.Say("no read")
		}
		return turn.Say(string(result))
	}
	hosttest.Run(s.T(), s.host)
	stream := s.Follow(s.chat)
	s.Say(s.chat, "look").OK()
	return stream, stream.Await("tool.call").Call
}

func (s *hostSuite) TestAToolResultIsProjectedAgainOnArrival() {
	stream, call := s.readInBrowser()
	s.Equal(hosttest.ToolCall{ID: call.ID, Operation: "items.read", Method: "GET", Path: "/items", Query: map[string]string{"title": "Safe"}, Label: "items.read"}, call)
	other := s.secondReplica(inBrowser).client
	s.Equal(call, other.Follow(s.chat).Await("tool.call").Call, "a new connection is asked too")

	other.Reply(s.chat, "tool-result", "x", object{"callId": "unknown", "result": nil}).Refused(409, "refused/call")
	other.Reply(s.chat, "tool-result", "t", object{"callId": call.ID, "result": []any{object{"title": "Safe", "cost": 7, "untiered": 1}, "text"}}).OK()
	other.Reply(s.chat, "tool-result", "t", object{"callId": call.ID, "result": "another tab"}).OK()
	text, _ := stream.Text()
	s.JSONEq(`[{"title":"Safe"},{}]`, text)
}

func (s *limitSuite) TestAnUnansweredToolCallFails() {
	stream, call := s.readInBrowser()
	s.clock.Advance(30 * time.Second)
	text, _ := stream.Text()
	s.Equal("no read", text)
	s.Reply(s.chat, "tool-result", "late", object{"callId": call.ID, "result": object{}}).OK()
}

func (s *site) values(planID, id, stepID string, rows, versions object) hosttest.Answer {
	return s.Reply(s.chat, "plan.values", id, object{"planId": planID, "steps": []object{{"stepId": stepID, "rows": rows, "versions": versions}}})
}

func (s *hostSuite) TestADraftBecomesFinalWithTheClientsValues() {
	s.restart(inBrowser)
	proposal := retitle("a", "b")
	proposal.Changes = append(proposal.Changes, waypoint.Change{Operation: "items.create", Values: title("New")})
	draft := s.protected(proposal)
	s.Equal(recovery.PhaseProposal, draft.Recovery.Phase)
	stream := s.Follow(s.chat)
	s.NotNil(stream.Await("plan.draft").Plan.Draft)
	s.Equal(hosttest.Frame{Type: "planning-read", Protocol: "1.0", PlanID: draft.ID, StepID: "s1", Template: waypoint.ReadTemplate{Method: "GET", Path: "/items/a", Rows: []string{"a"}, Fields: []string{"title"}}},
		stream.Frame())

	before := object{"title": "Before"}
	s.unchanged(draft, func() {
		for _, answer := range []hosttest.Answer{
			s.values(draft.ID, "v", "s9", object{"a": before}, object{"a": "v1"}),
			s.values(draft.ID, "v", "s1", object{"b": before}, object{"b": "v1"}),
			s.values(draft.ID, "v", "s1", object{"a": before, "b": before}, object{"a": "v1", "b": "v1"}),
			s.values(draft.ID, "v", "s1", object{"a": object{"title": "Before", "extra": 1}}, object{"a": "v1"}),
			s.values(draft.ID, "v", "s1", object{"a": before}, object{"a": "v1\r\nX: y"}),
		} {
			answer.Refused(409, "invalid-plan/values")
		}
		s.values(draft.ID, "v1", "s1", object{"a": before}, object{"a": "v1"}).OK()
	})
	s.values(draft.ID, "v2", "s2", object{"b": before}, object{"b": "v1"}).OK()
	s.values(draft.ID, "v2", "s2", object{"b": object{}}, object{"b": "another tab"}).OK()
	s.values(draft.ID, "v3", "s2", object{"b": before}, object{"b": "v1"}).Refused(409, "invalid-plan/values")
	s.NotNil(stream.Await("plan.final").Plan.Final)

	done := s.Finish(s.Accept(s.Plan(draft.ID)))
	s.Equal("After After Before", s.titles())
	s.Finish(s.Accept(hosttest.As[waypoint.PlanRecord](s.Post("/plans/"+done.ID+"/undo", nil))))
	s.Equal("Before Before Before", s.titles())
}

func (s *limitSuite) TestADraftsValuesAreHeldToLiveDataAndToItsDeadline() {
	proposal := retitle("a")
	proposal.Draft = true
	protected, legacy := s.protected(proposal), s.legacy(proposal)
	s.values(protected.ID, "v", "s1", object{"a": object{"title": "Invented"}}, object{"a": "v1"}).Refused(409, "invalid-plan/values")
	s.clock.Advance(120*time.Second - time.Millisecond)
	s.Equal(waypoint.Proposed, s.Plan(protected.ID).State)
	s.clock.Advance(time.Millisecond)
	s.values(protected.ID, "v", "s1", object{"a": object{"title": "Before"}}, object{"a": "v1"}).Refused(409, "invalid-plan/values")
	s.Equal("cancelled", s.truths(protected.ID))
	s.Equal(waypoint.Cancelled, s.Plan(legacy.ID).State)
}
