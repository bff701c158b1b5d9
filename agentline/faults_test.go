package agentline_test

import (
	"bytes"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

// persist does what a careful caller does: after a failure of the store, it tries
// again. A decision that failed must have left nothing behind.
func (f *fixture) persist(decide func() (agentline.Task, error)) agentline.Task {
	f.t.Helper()
	before := f.records()
	task, err := decide()
	if errors.Is(err, storage.ErrUnavailable) || errors.Is(err, storage.ErrInDoubt) {
		assert.Equal(f.t, before, f.records(), "%v", err)
		task, err = decide()
	}
	require.NoError(f.t, err)
	return task
}

func TestEachTransactionMayFail(t *testing.T) {
	storagetest.EachFault(t, func(t *testing.T, arm func(*storagetest.Faulty)) {
		var runs atomic.Int32
		ctx, store := t.Context(), &storagetest.Faulty{Store: memory.New()}
		f := newFixture(t, agentline.Config{Store: store, Skills: []agentline.Skill{
			refundSkill(agentline.Allow, counting(&runs), agentline.OpenToAnonymous(agentline.StepUp)),
		}})
		message := ask(stranger, agentline.LeaveMessage, `{"text":"hi"}`)
		message.UpgradeCode = must(f.IssueUpgradeCode(ctx, owner, "call-1")).Code
		call := func(request agentline.Request) string {
			return f.persist(func() (agentline.Task, error) { return f.Call(ctx, request) }).ID
		}
		approve := func(id string) string {
			return f.persist(func() (agentline.Task, error) { return f.Approve(ctx, owner, id, "") }).ID
		}
		deny := func(id string) string {
			return f.persist(func() (agentline.Task, error) { return f.Deny(ctx, owner, id, "") }).ID
		}

		arm(store)
		meeting, refund := meetingAt(partner, "2027-03-09T10:00:00Z"), ask(stranger, "refund", refundOne)
		ids := []string{call(message), call(ask(partner, "refund", refundOne)), approve(call(refund)), approve(call(meeting)), deny(call(refund)), call(refund)}
		_ = f.Sweep(ctx) // each of these may meet the fault
		f.clock.Advance(agentline.MaxWait)
		_ = f.Sweep(ctx)
		f.sweep()

		var states []agentline.State
		var counts []int
		for _, id := range ids {
			states, counts = append(states, f.task(id).State), append(counts, len(f.task(id).Receipts))
		}
		done, rejected := agentline.Completed, agentline.Rejected
		assert.Equal(t, []agentline.State{done, done, done, done, rejected, rejected}, states)
		assert.Equal(t, []int{1, 2, 3, 2, 2, 2}, counts)
		assert.EqualValues(t, 2, runs.Load())
		assert.Len(t, must(f.Messages(ctx, storage.PageRequest{})).Items, 1)
		assert.Len(t, must(f.Meetings(ctx, storage.PageRequest{})).Items, 1)

		report, err := receipts.VerifyExport(ctx, bytes.NewReader(f.export()), receipts.ExportCheck{Keys: must(f.config.Chain.JWKS(ctx))})
		require.NoError(t, err)
		assert.EqualValues(t, 13, report.Size, "the tasks' receipts and the upgrade code's")
	})
}

func TestAMandateAppliesExactlyWhenItsReceiptExists(t *testing.T) {
	storagetest.EachFault(t, func(t *testing.T, arm func(*storagetest.Faulty)) {
		store := &storagetest.Faulty{Store: memory.New()}
		f := newFixture(t, agentline.Config{Store: store})
		arm(store)
		_ = f.SetMandate(t.Context(), owner, agentline.Mandate{agentline.LeaveMessage: {Default: agentline.Deny}})
		attested := bytes.Contains(f.export(), []byte("mandate.set"))
		task := f.persist(func() (agentline.Task, error) {
			return f.Call(t.Context(), ask(stranger, agentline.LeaveMessage, `{"text":"hi"}`))
		})
		assert.Equal(t, attested, task.Decision == agentline.Deny)
	})
}
