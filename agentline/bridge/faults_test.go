package bridge_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

func TestTheOwnerMayTakeAllDayToApprove(t *testing.T) {
	s := newShop(t.Context())
	task := s.propose(t.Context(), repriceAll)
	s.clock.Advance(agentline.MaxWait - time.Second)
	require.NoError(t, s.host.Sweep(t.Context()))
	assert.Equal(t, agentline.Completed, s.approve(t.Context(), task.ID).State)
	assert.Equal(t, map[string]int{"a": 11, "b": 21, "c": 31}, s.prices)
}

func TestTheTaskTellsTheTruthWhicheverTransactionFails(t *testing.T) {
	storagetest.EachFault(t, func(t *testing.T, arm func(*storagetest.Faulty)) {
		ctx := t.Context()
		s := newShop(ctx)
		id := s.propose(ctx, repriceAll).ID
		arm(s.store)
		if _, err := s.line.Approve(ctx, "owner", id, ""); err != nil {
			must(s.line.Approve(ctx, "owner", id, ""))
		}
		for round := 0; round < 10 && must(s.line.Task(ctx, id)).State == agentline.Running; round++ {
			_, _ = s.host.Sweep(ctx), s.line.Sweep(ctx) // either may meet the fault
			s.clock.Advance(time.Minute)
		}

		task := must(s.line.Task(ctx, id))
		require.Contains(t, []agentline.State{agentline.Completed, agentline.Failed}, task.State)
		type told struct {
			Steps []struct {
				Rows    []string
				Outcome string
			}
			Details *told
		}
		result := &told{}
		require.NoError(t, json.Unmarshal(task.Result, result, json.MatchCaseInsensitiveNames(true)))
		if result.Details != nil {
			result = result.Details
		}
		if len(result.Steps) == 0 {
			assert.Empty(t, s.writes, task.Reason)
		}
		for _, step := range result.Steps {
			possible := map[string][]int{"done": {1}, "not-done": {0}, "unknown": {0, 1}}
			assert.Contains(t, possible[step.Outcome], s.writes[step.Rows[0]], "%s", task.Result)
		}

		var export bytes.Buffer
		require.NoError(t, s.chain.Export(ctx, &export))
		_, err := receipts.VerifyExport(ctx, &export, receipts.ExportCheck{Keys: must(s.chain.JWKS(ctx))})
		assert.NoError(t, err)
	})
}
