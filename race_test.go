package frontdesk_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
)

func concurrently(n int, fn func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { fn(i) })
	}
	all.Wait()
}

func TestConcurrentCallersGiveOneChain(t *testing.T) {
	s := newSite(t, frontdesk.Config{})
	told := make([]string, 64*3)
	concurrently(64, func(caller int) {
		for i := range 3 {
			told[caller*3+i] = s.callTool("leave_message", `{"text":"hello"}`).Receipts[0]
		}
	})

	_, export := s.asOwner("GET", "/receipts", "")
	var chained []string
	var prev *string
	for line := range strings.SplitSeq(strings.TrimSpace(export), "\n") {
		payload := decode[receipts.Receipt](t, line).Payload
		require.Equal(t, prev, payload.Prev)
		chained, prev = append(chained, payload.ID), new(canonical.Hash([]byte(line)))
	}
	assert.ElementsMatch(t, told, chained)
}

func TestConcurrentApprovalsRunTheSkillOnce(t *testing.T) {
	var runs, approvals atomic.Int32
	s := newSite(t, frontdesk.Config{Skills: []agentline.Skill{agentline.NewSkill("pay", "Pay", agentline.StepUp,
		func(context.Context, agentline.Call, struct{}) (int32, error) { return runs.Add(1), nil },
		agentline.OpenToAnonymous(agentline.StepUp))}})
	id := s.callTool("pay", `{}`).TaskID
	concurrently(16, func(int) {
		if status, _ := s.asOwner("POST", "/tasks/"+id+"/approve", ""); status == http.StatusOK {
			approvals.Add(1)
		} else {
			assert.Equal(t, http.StatusConflict, status)
		}
	})
	assert.EqualValues(t, 1, approvals.Load())
	assert.EqualValues(t, 1, runs.Load())
}

func TestOverlappingMeetingsAreNeverBothConfirmed(t *testing.T) {
	s := newSite(t, frontdesk.Config{})
	ids := make([]string, 16)
	for i := range ids {
		ids[i] = s.callTool("propose_meeting", fmt.Sprintf(`{"start":"2027-03-02T10:%02d:00Z","durationMin":30,"topic":"Plans"}`, i)).TaskID
	}
	concurrently(len(ids), func(i int) { s.asOwner("POST", "/tasks/"+ids[i]+"/approve", "") })

	for state, want := range map[string]int{"completed": 1, "failed": 15} {
		_, body := s.asOwner("GET", "/tasks?state="+state, "")
		assert.Len(t, decode[taskList](t, body).Tasks, want, state)
	}
}
