package waypointhttp_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *hostSuite) TestAUserKeepsOnlySoManyConversations() {
	three := func(c *waypoint.Config) { c.Limits.Conversations = 3 }
	s.restart(three)
	first := object{"title": "T", "clientCreationId": "first"}
	s.Post("/conversations", first).OK()
	var racers []<-chan hosttest.Answer
	for _, client := range []hosttest.Client{s.Client, s.Client, s.secondReplica(three).client} {
		racers = append(racers, inBackground(func() hosttest.Answer { return client.Post("/conversations", object{"title": "T"}) }))
	}
	var statuses []int
	for _, racer := range racers {
		statuses = append(statuses, (<-racer).Status)
	}
	s.ElementsMatch([]int{201, 409, 409}, statuses)

	run := object{"flowId": "ask", "values": object{"title": "tea"}}
	s.Post("/flows/ask/run", run).Refused(409, "full/conversations")
	s.Post("/conversations", first).OK()
	s.With("User", "bob").Start()
	s.NoError(s.host.DeleteConversation(s.ctx(), "ann", s.chatID()))
	s.Post("/flows/ask/run", run).OK()
	s.Post("/conversations", object{"title": "T"}).Refused(409, "full/conversations")
}

func (s *hostSuite) TestAConversationHoldsOnlySoManyPlansAndStillUndoesThem() {
	s.restart(func(c *waypoint.Config) { c.Limits.Plans = 1 })
	done := s.Finish(s.Accept(s.protected(retitle("a"))))
	refused := s.ask(s.Client, func(ctx context.Context, turn *waypoint.Turn) error {
		_, err := turn.Propose(ctx, retitle("b"))
		return turn.Say(fmt.Sprint(err))
	})
	s.Equal("full: a conversation holds 1 plans", refused.Content)
	s.Empty(refused.Blocks)

	for range waypoint.MaxFollowUps {
		s.Intend(s.after(done, "undo"), recovery.CancelInitial).OK()
	}
	s.act(done, "undo").Refused(409, "full/follow-ups")
}

func (s *hostSuite) TestALegacyPlanIsResumedOnlySoOften() {
	running := s.Accept(s.legacy(retitle("a")))
	for range waypoint.MaxFollowUps {
		s.clock.Advance(90 * time.Second)
		s.act(running, "resume").OK()
	}
	s.clock.Advance(90 * time.Second)
	s.act(running, "resume").Refused(409, "full/follow-ups")
}

func (s *hostSuite) TestRepliesThatChangeNothingAreLimitedToo() {
	s.restart(func(c *waypoint.Config) { c.Limits.Messages = 2 })
	stop := object{"messageId": s.ask(s.Client, nil).ID}
	for i := range 20 {
		s.Reply(s.chat, "stop", fmt.Sprint(i), stop).OK()
	}
	s.Reply(s.chat, "stop", "20", stop).Refused(409, "full/replies")
	s.Reply(s.chat, "stop", "19", stop).OK()
}

func (s *hostSuite) TestAFormsSubjectIsSmall() {
	subject := object{"key": "k", "resource": "items", "label": strings.Repeat("x", 4096), "route": "/", "state": "pending"}
	form := object{"protocol": "1.1", "title": "T", "mode": "form-fill", "clientCreationId": "c", "subject": subject}
	s.Post("/conversations", form).Refused(400, "refused/invalid-request")
	subject["label"] = strings.Repeat("x", 3900)
	s.Post("/conversations", form).OK()
}

func (s *hostSuite) TestAProposerCannotTestGuessesOfAHiddenValue() {
	// Like an ETag that is a hash of the whole row, this version follows from the cost.
	s.restart(func(c *waypoint.Config) {
		c.Rows = func(ctx context.Context, principal, resource string, ids []string) (waypoint.Rows, error) {
			rows, err := s.items.Rows(ctx, principal, resource, ids)
			rows.Versions["a"] = `"hash-of-` + s.items.Field("a", "cost") + `"`
			return rows, err
		}
	})
	s.items.Edit("a", waypoint.Values{"cost": waypoint.Value(7)})
	guess := func(cost int, pin bool) (waypoint.Report, error) {
		change := waypoint.Change{Operation: "items.update", Rows: []string{"a"}, Values: waypoint.Values{"cost": waypoint.Value(cost)}}
		if pin {
			change.Versions = map[string]string{"a": fmt.Sprintf(`"hash-of-%d"`, cost)}
		}
		return s.host.Propose(s.ctx(), "ann", fmt.Sprint(cost, pin), changes(change))
	}
	_, right := guess(7, true)
	_, wrong := guess(8, true)
	s.ErrorContains(right, "no low field")
	s.Equal(right, wrong)

	same, sameErr := guess(7, false)
	_, otherErr := guess(8, false)
	s.NoError(errors.Join(sameErr, otherErr), "a change to the present value is not told apart")
	s.False(same.Checkable)

	s.items.Edit("a", title("hash-of-7"))
	_, wrong = guess(8, true)
	s.ErrorIs(wrong, waypoint.ErrStale)
	pinned, err := guess(7, true)
	s.NoError(err, "the version is now one that any proposer can read")
	s.True(pinned.Checkable)
}
