package waypointhttp_test

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

const takeOver = waypoint.DefaultStepTimeout * 3 / 2

func (s *site) withReadBack(c *waypoint.Config) { c.ReadBack = s.items.ReadBack }

// confirmed is a plan made and confirmed from Go.
func (s *site) confirmed(proposal waypoint.Proposal) string {
	report, err := s.host.Propose(s.ctx(), "ann", fmt.Sprint(proposal), proposal)
	s.NoError(err)
	_, err = s.host.Confirm(s.ctx(), "boss", report.ID, report.Digest)
	s.NoError(err)
	return report.ID
}

func (s *hostSuite) TestTheServerRunsAConfirmedPlanAsItsUser() {
	s.restart(onServer)
	record, stream := s.protected(retitle("a", "b")), s.Follow(s.chat)
	s.detour("/items/b", func(w http.ResponseWriter, r *http.Request) {
		s.Equal("ann", r.Header.Get("User"))
		s.items.ServeHTTP(w, r)
	})
	s.JSONEq(`{"id":"c"}`, s.Confirm(record, "c").Body)
	s.sweep()
	s.Equal("completed done done", s.truths(record.ID))
	s.Equal("s1", stream.Await("plan.step").Outcome.StepID)
	s.Equal("plan.final", stream.Frame().Type)
}

func (s *hostSuite) TestAPlanFromGoIsProposedOnceAndConfirmedByItsDigest() {
	proposal := retitle("a", "b")
	proposal.Proposer = receipts.Counterparty{ID: "agent", Kind: "agent", Tier: receipts.Verified}
	shown, err := s.host.Propose(s.ctx(), "ann", "task", proposal)
	s.NoError(err)
	s.Equal([]waypoint.ConfirmationItem{{Label: "Update item a: title", Before: "Before", After: "After"}}, shown.Steps[0].Items)
	again, err := s.host.Propose(s.ctx(), "ann", "task", proposal)
	s.NoError(err)
	s.Equal(shown.ID, again.ID)
	_, err = s.host.Propose(s.ctx(), "ann", "task", retitle("c"))
	s.ErrorContains(err, "another proposal")

	other := s.secondReplica(asItIs).host
	hosttest.Run(s.T(), s.host)
	hosttest.Run(s.T(), other)
	settled := inBackground(func() waypoint.Report {
		report, _ := other.Wait(s.ctx(), again.ID)
		return report
	})
	s.items.Edit("b", title("Meanwhile"))
	_, err = s.host.Confirm(s.ctx(), "boss", shown.ID, shown.Digest)
	s.ErrorIs(err, waypoint.ErrPlanChanged)
	shown = s.report(shown.ID)
	s.Equal("Meanwhile", shown.Steps[1].Items[0].Before)
	for range 2 {
		_, err = s.host.Confirm(s.ctx(), "boss", shown.ID, shown.Digest)
		s.NoError(err)
	}

	done := <-settled
	s.Equal(waypoint.Completed, done.State)
	s.Equal(recovery.Done, done.Steps[1].Truth)
	s.Len(s.items.Applied(), 2)
	actions, payloads := s.receiptsOf(done.ID)
	s.Equal([]string{"confirm", "step", "step"}, actions)
	s.Equal(receipts.ByOwner("boss"), payloads[0].Actor)
	s.Equal(proposal.Proposer, payloads[0].Counterparty)

	undo, err := s.host.Session("ann").Undo(s.ctx(), done.ID)
	s.NoError(err)
	_, err = s.host.Confirm(s.ctx(), "boss", undo.ID, undo.Plan.Final.Digest)
	s.NoError(err)
	_, err = s.host.Wait(s.ctx(), undo.ID)
	s.NoError(err)
	s.Equal("Before Meanwhile Before", s.titles())
}

func (s *hostSuite) TestCancelFromGo() {
	waiting, err := s.host.Propose(s.ctx(), "ann", "task", retitle("a"))
	s.NoError(err)
	for range 2 {
		cancelled, err := s.host.Cancel(s.ctx(), "boss", waiting.ID)
		s.NoError(err)
		s.True(cancelled.Settled)
		s.Len(cancelled.Receipts, 1)
	}
	_, err = s.host.Confirm(s.ctx(), "boss", waiting.ID, waiting.Digest)
	s.ErrorContains(err, "cancelled")

	id := s.confirmed(retitle("a", "b"))
	s.detour("/items/a", func(w http.ResponseWriter, r *http.Request) {
		_, err := s.secondReplica(asItIs).host.Cancel(s.ctx(), "boss", id)
		s.NoError(err)
		s.items.ServeHTTP(w, r)
	})
	s.sweep()
	s.Equal("readback done not-done", s.truths(id))
}

func (s *hostSuite) TestCancellingALegacyPlanIsReceiptedAsThePersons() {
	cancelled, err := s.host.Cancel(s.ctx(), "boss", s.Accept(s.legacy(retitle("a"))).ID)
	s.NoError(err)
	s.Equal(waypoint.NeedsAttention, cancelled.State)
	actions, payloads := s.receiptsOf(cancelled.ID)
	s.Equal([]string{"confirm", "stop"}, actions)
	s.Equal(receipts.ByOwner("boss"), payloads[1].Actor)
}

func (s *hostSuite) TestARunEndsAtAFailedOrForbiddenStep() {
	failing := s.confirmed(retitle("a", "b", "c"))
	s.items.Edit("b", nil)
	s.sweep()
	s.Equal("readback done not-done not-done", s.truths(failing))
	s.Equal(recovery.CauseStepFailed, s.Plan(failing).Recovery.Winner.Cause)

	forbidden := s.confirmed(retitle("c"))
	s.forbidden.Store(true)
	s.sweep()
	s.Equal("readback not-done", s.truths(forbidden))
	s.Equal("After Before Before", s.titles())
}

// crashAt runs a plan on a replica that loses its store, for good, from the given
// transaction on. Each step takes two: its admission and its outcome.
func (s *site) crashAt(transaction int64) {
	var count atomic.Int64
	doomed := s.secondReplica(func(c *waypoint.Config) {
		c.Store = deadStore{c.Store, func() bool { return count.Add(1) >= transaction }}
	})
	s.Error(doomed.host.Sweep(s.ctx()))
}

type deadStore struct {
	storage.Store
	dead func() bool
}

func (d deadStore) Update(ctx context.Context, locks []string, fn func(storage.Tx) error) error {
	if d.dead() {
		return context.Canceled
	}
	return d.Store.Update(ctx, locks, fn)
}

func (s *hostSuite) TestAfterACrashAtAnyPointEachStepRunsOnce() {
	s.restart(s.withReadBack)
	for transaction := range int64(6) {
		rows := []string{fmt.Sprint("x", transaction), fmt.Sprint("y", transaction), fmt.Sprint("z", transaction)}
		s.items.Reset(rows...)
		id := s.confirmed(retitle(rows...))
		s.crashAt(transaction + 1)
		s.clock.Advance(takeOver)
		s.sweep()
		s.Equal("completed done done done", s.truths(id), "crash at %d", transaction+1)
		s.Equal([]string{id + ".0", id + ".1", id + ".2"}, s.items.Applied()[3*transaction:])
	}
}

func (s *limitSuite) TestWithNoReadBackACrashLeavesTheStepUnknown() {
	id := s.confirmed(retitle("a", "b", "c"))
	s.crashAt(4)
	s.clock.Advance(takeOver - time.Millisecond)
	s.sweep()
	s.Equal("forward-active done unknown unknown", s.truths(id))
	s.clock.Advance(time.Millisecond)
	s.sweep()
	s.Equal("readback done unknown not-done", s.truths(id))
	s.Len(s.items.Applied(), 2)
}

func (s *limitSuite) TestNoEffectIsBelievedOnlyOnceTheRequestCanNoLongerArrive() {
	s.restart(s.withReadBack)
	id := s.confirmed(retitle("a", "b"))
	s.detour("/items/a", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGatewayTimeout) })
	s.sweep()
	s.Equal("readback unknown not-done", s.truths(id))
	s.clock.Advance(waypoint.DefaultStepTimeout)
	s.sweep()
	s.Equal("readback not-done not-done", s.truths(id))
	s.Empty(s.items.Applied())
}

func (s *limitSuite) TestAReadBackThatCannotTellIsAskedAgainForAWhile() {
	var asked int
	s.restart(func(c *waypoint.Config) {
		c.ReadBack = func(context.Context, string, waypoint.Request) (waypoint.Proof, error) {
			asked++
			return waypoint.Proof{}, nil
		}
	})
	s.confirmed(retitle("a"))
	s.crashAt(2)
	s.clock.Advance(takeOver)
	s.sweep()
	s.Equal(3, asked)
	s.clock.Advance(24 * time.Hour)
	s.sweep()
	s.Equal(13, asked)
}

func (s *hostSuite) TestShutdownFinishesTheStepAndHandsTheRunOver() {
	id := s.confirmed(retitle("a", "b"))
	ctx, shutDown := context.WithCancel(s.ctx())
	defer shutDown()
	s.detour("/items/a", func(w http.ResponseWriter, r *http.Request) {
		shutDown()
		s.items.ServeHTTP(w, r)
	})
	s.NoError(s.secondReplica(asItIs).host.Run(ctx))
	s.Equal("forward-active done unknown", s.truths(id))
	s.sweep()
	s.Equal("completed done done", s.truths(id))
}

func (s *hostSuite) TestPlansThatNeedAttentionAreListedUntilDecided() {
	var stopped []string
	for _, row := range []string{"a", "b", "c"} {
		s.clock.Advance(time.Second)
		stopped = append(stopped, s.confirmed(retitle(row)))
		s.items.Edit(row, nil)
	}
	s.sweep()
	list := func(request storage.PageRequest) (ids []string, next string) {
		page, err := s.host.NeedingAttention(s.ctx(), request)
		s.NoError(err)
		for _, report := range page.Items {
			ids = append(ids, report.ID)
		}
		return ids, page.Next
	}
	first, cursor := list(storage.PageRequest{Limit: 2})
	rest, end := list(storage.PageRequest{Limit: 2, Cursor: cursor})
	s.Equal([]string{stopped[2], stopped[1], stopped[0]}, append(first, rest...))
	s.Empty(end)

	_, err := s.host.Decide(s.ctx(), "boss", stopped[0], 1, recovery.Keep)
	s.ErrorIs(err, waypoint.ErrPlanChanged)
	for i, kind := range []recovery.Kind{recovery.Keep, recovery.Leave} {
		decided, err := s.host.Decide(s.ctx(), "boss", stopped[i], s.report(stopped[i]).Revision, kind)
		s.NoError(err)
		s.Equal(kind == recovery.Keep, decided.Sealed)
	}
	left, _ := list(storage.PageRequest{})
	s.Equal(stopped[2:], left)
}
