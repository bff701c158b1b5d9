package waypointhttp_test

import (
	"context"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

func (s *site) remains() []storage.Record {
	records, err := storage.Read(s.ctx(), s.stores[0], func(r storage.Reader) ([]storage.Record, error) {
		return r.Scan(storage.Range{Prefix: "waypoint/"})
	})
	s.NoError(err)
	return records
}

func (s *hostSuite) TestDeletingAConversationLeavesNothingOfItButReceipts() {
	before := s.remains()
	s.chat = "/conversations/" + hosttest.As[waypoint.Conversation](s.Post("/conversations", object{"title": "T", "clientCreationId": "c"})).ID
	live := s.live()
	s.ErrorContains(s.host.DeleteConversation(s.ctx(), "ann", s.chatID()), "has work left")
	s.Intend(live, recovery.Stop).OK()
	s.after(live, "undo")
	s.Say(s.chat, "unanswered").OK()
	receipt := s.report(live.ID).Receipts[0]

	s.ErrorIs(s.host.DeleteConversation(s.ctx(), "bob", s.chatID()), waypoint.ErrNotFound)
	s.NoError(s.host.DeleteConversation(s.ctx(), "ann", s.chatID()))
	s.NoError(s.host.RevokeAgreements(s.ctx(), "ann"))
	s.Equal(before, s.remains())
	_, err := s.chain.Get(s.ctx(), receipt)
	s.NoError(err)
}

func (s *limitSuite) TestRetentionDeletesWhatIsIdleAndNeedsNobody() {
	const day = 24 * time.Hour
	s.restart(func(c *waypoint.Config) { c.RetentionDays = func(context.Context) (int, error) { return 2, nil } })
	pass := func(d time.Duration) {
		s.clock.Advance(d)
		s.sweep()
	}
	stuck := s.live()
	s.Intend(stuck, recovery.Stop).OK()
	s.chat = s.Start()
	s.legacy(retitle("c"))
	idle, busy, fromGo := s.chat, s.Start(), s.confirmed(retitle("c"))
	pass(0)

	pass(2*day - time.Millisecond)
	s.Get(idle).OK()
	s.Plan(fromGo)
	s.Say(busy, "still here").OK()
	pass(time.Millisecond)
	s.Get(idle).Refused(404, "unavailable/not-found")
	s.Get("/plans/"+fromGo).Refused(404, "unavailable/not-found")
	s.Get(busy).OK()

	s.Intend(s.Plan(stuck.ID), recovery.Keep).OK()
	pass(day)
	s.Plan(stuck.ID)
	pass(day)
	s.NoError(s.host.RevokeAgreements(s.ctx(), "ann"))
	s.Empty(s.remains())
}

func (s *hostSuite) TestAUserDeletesAConversationOnceNothingInItIsOpen() {
	remove := func() hosttest.Answer { return s.Do(http.MethodDelete, s.chat, nil) }
	refusal := func() string { return remove().Refused(409, "refused/plan-state").Detail }
	live := s.live()
	s.Contains(refusal(), "has work left")

	entered, release := s.hold("/items/b")
	answered := inBackground(func() hosttest.Answer { return s.Step(live, 1) })
	<-entered
	s.Intend(s.Plan(live.ID), recovery.Stop).OK()
	s.ErrorContains(s.host.DeleteConversation(s.ctx(), "ann", s.chatID()), "has yet to be answered")
	release()
	(<-answered).OK()
	s.Contains(refusal(), "needs attention")

	s.Intend(s.Plan(live.ID), recovery.Keep).OK()
	s.With("Origin", "https://elsewhere.example").Do(http.MethodDelete, s.chat, nil).Refused(403, "refused/csrf")
	s.Equal("{}", remove().OK().Body)
	remove().Refused(404, "unavailable/not-found")
	s.Get("/plans/"+live.ID).Refused(404, "unavailable/not-found")
}
