package agentline_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

func TestApprovalRunsTheSkillInItsOwnContext(t *testing.T) {
	type approversKey struct{}
	var seen agentline.Call
	f := withSkills(t, refundSkill(stepUp, func(ctx context.Context, call agentline.Call) error {
		_, bounded := ctx.Deadline()
		assert.True(t, bounded)
		assert.Nil(t, ctx.Value(approversKey{}))
		seen = call
		return nil
	}))
	waiting := f.call(ask(partner, "refund", refundOne))
	require.Equal(t, agentline.Waiting, waiting.State)
	require.Zero(t, seen)

	done, err := f.Approve(context.WithValue(t.Context(), approversKey{}, 1), owner, waiting.ID, "fine")
	require.NoError(t, err)
	assert.Equal(t, agentline.Completed, done.State)
	assert.JSONEq(t, `{"refunded":"A-1"}`, string(done.Result))
	assert.Equal(t, agentline.Call{TaskID: waiting.ID, Skill: "refund", Caller: partner, Args: waiting.Args, ApprovedBy: owner}, seen)

	require.Len(t, done.Receipts, 3)
	assert.Equal(t, stepUp, f.receipt(done.Receipts[0]).Decision)
	approval := f.receipt(done.Receipts[1])
	assert.Equal(t, receipts.ByOwner(owner), approval.Actor)
	assert.Equal(t, allow, approval.Decision)
	assert.Equal(t, []string{"approved by the owner: fine"}, approval.Reasons)
}

func TestDenialAndCancellationAreFinal(t *testing.T) {
	var runs atomic.Int32
	f := withSkills(t, refundSkill(stepUp, counting(&runs)))
	denied, err := f.Deny(t.Context(), owner, f.call(ask(partner, "refund", refundOne)).ID, "too much")
	require.NoError(t, err)
	assert.Equal(t, agentline.Rejected, denied.State)
	assert.Equal(t, "denied by the owner: too much", denied.Reason)

	canceled, err := f.Cancel(t.Context(), partner, f.call(ask(partner, "refund", refundOne)).ID)
	require.NoError(t, err)
	assert.Equal(t, agentline.Canceled, canceled.State)

	for _, task := range []agentline.Task{denied, canceled} {
		assert.Equal(t, deny, f.lastReceipt(task).Decision)
		_, err = f.Approve(t.Context(), owner, task.ID, "")
		assert.ErrorIs(t, err, agentline.ErrAlreadyDecided)
		_, err = f.Deny(t.Context(), owner, task.ID, "")
		assert.ErrorIs(t, err, agentline.ErrAlreadyDecided)
	}
	assert.Zero(t, runs.Load())
}

func TestTheWaitIsLimitedWhoeverNoticesFirst(t *testing.T) {
	for name, notice := range map[string]func(f *fixture, id string){
		"a sweep": func(f *fixture, _ string) { f.sweep() },
		"a poll":  func(f *fixture, id string) { assert.Equal(t, agentline.Rejected, f.task(id).State) },
		"a list": func(f *fixture, _ string) {
			page, err := f.Tasks(t.Context(), agentline.Waiting, storage.PageRequest{})
			require.NoError(t, err)
			assert.Empty(t, page.Items)
		},
		"an approval": func(f *fixture, id string) {
			_, err := f.Approve(t.Context(), owner, id, "")
			assert.ErrorIs(t, err, agentline.ErrAlreadyDecided)
		},
	} {
		var runs atomic.Int32
		f := withSkills(t, refundSkill(stepUp, counting(&runs)))
		id := f.call(ask(partner, "refund", refundOne)).ID
		f.clock.Advance(agentline.MaxWait - time.Nanosecond)
		f.sweep()
		require.Equal(t, agentline.Waiting, f.task(id).State)

		f.clock.Advance(time.Nanosecond)
		notice(f, id)
		assert.Contains(t, string(f.export()), "did not answer within 24 hours", name)
		assert.Len(t, f.task(id).Receipts, 2, name)
		assert.Equal(t, receipts.BySystem(), f.lastReceipt(f.task(id)).Actor, name)
		assert.Zero(t, runs.Load(), name)
	}
}

type revocable struct{ revoked atomic.Bool }

func (r *revocable) Standing(storage.Reader, agentline.Identity) (bool, error) {
	return !r.revoked.Load(), nil
}

func TestApprovalChecksEverythingAgain(t *testing.T) {
	for reason, change := range map[string]func(*fixture, *revocable) *fixture{
		"now denied by the mandate's default": func(f *fixture, _ *revocable) *fixture {
			f.replica().setDefault("refund", deny)
			return f
		},
		"the caller's grant or key no longer stands": func(f *fixture, key *revocable) *fixture {
			key.revoked.Store(true)
			return f
		},
		"now denied by a change to the skill since it was asked for": func(f *fixture, _ *revocable) *fixture {
			f.config.Skills = nil
			return f.replica()
		},
	} {
		var runs atomic.Int32
		key := &revocable{}
		f := newFixture(t, agentline.Config{Skills: []agentline.Skill{refundSkill(stepUp, counting(&runs))}, Credentials: []agentline.Credentials{key}})
		keyed := partner
		keyed.Identity.Credential = "key-1"
		id := f.call(ask(keyed, "refund", refundOne)).ID

		task := change(f, key).approve(id)
		assert.Equal(t, agentline.Rejected, task.State)
		assert.Equal(t, reason, task.Reason)
		assert.Zero(t, runs.Load())
	}
}

func TestWaitingIsLimitedPerCallerAndTier(t *testing.T) {
	f := withSkills(t, refundSkill(stepUp, nil, agentline.OpenToAnonymous(stepUp)))
	from := func(n int) agentline.Task {
		return f.call(ask(agentline.Caller{Address: fmt.Sprint("192.0.2.", n)}, "refund", refundOne))
	}
	var last agentline.Task
	for n := range agentline.MaxWaitingPerTier {
		last = from(n / agentline.MaxWaitingPerCaller)
		require.Equal(t, agentline.Waiting, last.State)
	}
	over := from(0)
	assert.Equal(t, deny, over.Decision)
	assert.Equal(t, []string{"20 requests from this caller are already waiting for the owner"}, f.lastReceipt(over).Reasons)
	assert.Contains(t, from(200).Reason, "1000 requests from declared callers")
	assert.Equal(t, agentline.Waiting, f.call(ask(partner, "refund", refundOne)).State)

	f.approve(last.ID)
	assert.Equal(t, agentline.Waiting, from(200).State)
}

func TestPreviewIsShownToTheOwnerAndWithdrawnIfUnused(t *testing.T) {
	var withdrawn []string
	var ranWith string
	f := withSkills(t, refundSkill(stepUp,
		func(_ context.Context, call agentline.Call) error { ranWith = call.Preview.Ref; return nil },
		agentline.Previewed(func(_ context.Context, _ agentline.Call, args refundArgs) (agentline.Preview, error) {
			if args.Order == "gone" {
				return agentline.Preview{}, agentline.Publicf("no such order\xff")
			}
			return agentline.Preview{Ref: "draft-" + args.Order}, nil
		}, func(_ context.Context, call agentline.Call) error {
			withdrawn = append(withdrawn, call.Preview.Ref)
			return nil
		})))

	refused := f.call(ask(partner, "refund", `{"order":"gone"}`))
	assert.Equal(t, agentline.Rejected, refused.State)
	assert.Equal(t, "no such order\uFFFD", refused.Reason)

	f.approve(f.call(ask(partner, "refund", `{"order":"a"}`)).ID)
	assert.Equal(t, "draft-a", ranWith)
	_, err := f.Deny(t.Context(), owner, f.call(ask(partner, "refund", `{"order":"b"}`)).ID, "")
	require.NoError(t, err)
	assert.Equal(t, []string{"draft-b"}, withdrawn)
}

func TestTheOwnerIsAlerted(t *testing.T) {
	var alerts []agentline.Alert
	f := newFixture(t, agentline.Config{OnAlert: func(_ storage.Tx, alert agentline.Alert) error {
		alerts = append(alerts, alert)
		return nil
	}})
	waiting, message := f.call(meetingAt(partner, "2027-03-02T10:00:00Z")), f.call(ask(stranger, agentline.LeaveMessage, `{"text":"hi"}`))
	urgent := f.call(ask(partner, agentline.UrgentPatchThrough, `{"reason":"fire"}`))
	assert.Equal(t, []agentline.Alert{
		{Kind: agentline.AlertWaiting, Ref: waiting.ID, From: "key-1", Tier: agentline.Verified, Summary: "asks for propose_meeting", At: f.clock.Now()},
		{Kind: agentline.AlertMessage, Ref: message.ID, From: "anonymous", Tier: agentline.Declared, Summary: "left a message", Text: "hi", At: f.clock.Now()},
		{Kind: agentline.AlertUrgent, Ref: urgent.ID, From: "key-1", Tier: agentline.Verified, Summary: "asks to be put through urgently", At: f.clock.Now()},
	}, alerts)
}

func TestApprovalAsksTheHostAboutItsOwnCallers(t *testing.T) {
	var runs atomic.Int32
	down := errors.New("down")
	f := newFixture(t, agentline.Config{
		Skills:  []agentline.Skill{refundSkill(stepUp, counting(&runs))},
		Recheck: func(_ context.Context, subject string) (bool, error) { return subject == "open", down },
	})
	waitingFor := func(id string) string {
		return f.call(ask(agentline.Caller{Identity: agentline.Identity{ID: id}}, "refund", refundOne)).ID
	}
	open := waitingFor("host:open")
	_, err := f.Approve(t.Context(), owner, open, "")
	require.ErrorIs(t, err, down)

	down = nil
	assert.Equal(t, "the service no longer vouches for the caller", f.approve(waitingFor("host:closed")).Reason)
	assert.Zero(t, runs.Load())
	assert.Equal(t, agentline.Completed, f.approve(open).State)
	assert.Equal(t, agentline.Completed, f.approve(waitingFor("key-1")).State)
}
