package waypointhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *limitSuite) TestAUserKeepsOnlySoManyConversations() {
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

func (s *limitSuite) TestAConversationHoldsOnlySoManyPlansAndStillUndoesThem() {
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

func (s *limitSuite) TestALegacyPlanIsResumedOnlySoOften() {
	running := s.Accept(s.legacy(retitle("a")))
	for range waypoint.MaxFollowUps {
		s.clock.Advance(90 * time.Second)
		s.act(running, "resume").OK()
	}
	s.clock.Advance(90 * time.Second)
	s.act(running, "resume").Refused(409, "full/follow-ups")
}

func (s *limitSuite) TestRepliesThatChangeNothingAreLimitedToo() {
	s.restart(func(c *waypoint.Config) { c.Limits.Messages = 2 })
	stop := object{"messageId": s.ask(s.Client, nil).ID}
	for i := range 20 {
		s.Reply(s.chat, "stop", fmt.Sprint(i), stop).OK()
	}
	s.Reply(s.chat, "stop", "20", stop).Refused(409, "full/replies")
	s.Reply(s.chat, "stop", "19", stop).OK()
}

func padded(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }

func (s *limitSuite) TestSizesOfRequests() {
	plan := s.protected(retitle("a"))
	stop := string(waypoint.Value(plan.Recovery.Intent(plan.ID, recovery.Stop, recovery.CauseUser, "abc")))
	const form = `{"mode":"form-fill","subject":{"key":"k","resource":"items","label":"%s","route":"","state":"pending"}}`
	for _, c := range []struct {
		limit          int
		send           func(n int) hosttest.Answer
		status         int
		refusal, cause string
	}{
		{1 << 20, func(n int) hosttest.Answer { return s.Post("/conversations", padded(`{"title":"T"}`, n)) },
			413, "refused/body-too-large", "1048576 bytes"},
		{8 << 10, func(n int) hosttest.Answer { return s.Post("/plans/"+plan.ID+"/safety-control", padded(stop, n)) },
			413, "refused/body-too-large", "8192 bytes"},
		{64, func(n int) hosttest.Answer {
			return s.Post("/conversations", `{"title":"T","x":`+strings.Repeat("[", n-1)+strings.Repeat("]", n-1)+"}")
		}, 400, "refused/invalid-json", "64"},
		{2000, func(n int) hosttest.Answer { return s.Post("/conversations", object{"title": strings.Repeat("é", n)}) },
			400, "refused/invalid-request", "2000 characters"},
		{2000, func(n int) hosttest.Answer {
			return s.Do(http.MethodPatch, "/flows/ask", object{"flowId": "ask", "favourite": true, "title": strings.Repeat("é", n)})
		}, 400, "refused/invalid-request", "2000 characters"},
		{4 << 10, func(n int) hosttest.Answer {
			members := fmt.Sprintf(form, strings.Repeat("x", n-len(form)+len("%s")))
			return s.Post("/conversations", `{"protocol":"1.1","title":"T","clientCreationId":"c",`+members[1:])
		}, 400, "refused/invalid-request", "4096 bytes"},
	} {
		c.send(c.limit).OK()
		s.Contains(c.send(c.limit+1).Refused(c.status, c.refusal).Detail, c.cause)
	}
}

func (s *limitSuite) TestTheValuesThatAClientReadsForADraft() {
	s.restart(inBrowser)
	draft := s.protected(retitle("a"))
	send := func(size int) hosttest.Answer {
		return s.values(draft.ID, "v", "s1", object{"a": object{"title": strings.Repeat("x", size-len(`title""`))}}, object{"a": "v1"})
	}
	s.Contains(send(512<<10+1).Refused(409, "invalid-plan/values").Detail, "524288 bytes")
	send(512 << 10).OK()
}

func (s *limitSuite) TestARetryGetsNoBodyIfTheAnswerWasTooLargeToStore() {
	running := s.Accept(s.protected(retitle("a", "b")))
	for position, c := range []struct{ sent, stored int }{{1 << 20, 1 << 20}, {1<<20 + 1, 0}} {
		s.detour(running.Plan.Final.Steps[position].Request.Path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, c.sent)) })
		s.Equal(c.sent, len(s.Step(running, position).OK().Body))
		s.Equal(c.stored, len(s.Step(running, position).OK().Body))
	}
}

func (s *limitSuite) TestOnlyTheLast64ReplacedTokensAreKnownAsStale() {
	first := s.protected(retitle("a"))
	replace := func() {
		s.clock.Advance(10 * time.Minute)
		s.Plan(first.ID)
	}
	for range 64 {
		replace()
	}
	s.Confirm(first, "c").Refused(409, "refused/c/stale")
	replace()
	s.Confirm(first, "c").Refused(409, "refused/c/mismatch")
}
