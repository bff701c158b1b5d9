package frontdesk_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/callerauth"
	"github.com/frontdesk/frontdesk/agentline"
)

func TestAClosedAccountsRequestIsNotRunOnApproval(t *testing.T) {
	closed := false
	s := newSite(t, frontdesk.Config{
		Identify: func(*http.Request, []byte) (callerauth.Subject, error) {
			return callerauth.Subject{ID: "partner-7"}, nil
		},
		Recheck: func(_ context.Context, id string) (bool, error) { return id == "partner-7" && !closed, nil },
	})
	for _, want := range []agentline.State{agentline.Completed, agentline.Rejected} {
		waiting := s.callTool("propose_meeting", meeting)
		closed = want == agentline.Rejected
		task, err := s.Line.Approve(t.Context(), "admin", waiting.TaskID, "")
		require.NoError(t, err)
		assert.Equal(t, want, task.State)
	}

	s.config.Recheck = nil
	_, err := frontdesk.New(s.config)
	assert.ErrorContains(t, err, "Identify needs Recheck")
}
