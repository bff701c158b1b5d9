package agentline_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
)

func inMessage(id string, request agentline.Request) agentline.Request {
	request.MessageID = id
	return request
}

func TestAnIdenticalCallJoinsAWaitingTaskWhateverTheMandateNowSays(t *testing.T) {
	var runs atomic.Int32
	f := withSkills(t, refundSkill(agentline.StepUp, counting(&runs)))
	request := ask(partner, "refund", refundOne)
	first := f.call(request)
	f.setDefault("refund", agentline.Allow)
	assert.Equal(t, first.ID, f.call(request).ID)
	assert.Zero(t, runs.Load())

	f.clock.Advance(agentline.MaxWait)
	assert.Equal(t, agentline.Completed, f.call(request).State, "an overdue task is not joined")
}

func TestACallUnderANewGrantDoesNotJoinOneUnderTheOld(t *testing.T) {
	f := withSkills(t, refundSkill(agentline.StepUp, nil))
	under := func(grant string) string {
		return f.call(ask(agentline.Caller{Identity: agentline.Identity{ID: "oauth:c", Credential: grant}}, "refund", refundOne)).ID
	}
	assert.Equal(t, under("old"), under("old"))
	assert.NotEqual(t, under("old"), under("new"))
}

func TestAMessageThatJoinedATaskStillGivesItAfterwards(t *testing.T) {
	f := withSkills(t, refundSkill(agentline.StepUp, nil))
	request := ask(partner, "refund", refundOne)
	first := f.call(inMessage("m1", request))
	require.Equal(t, first.ID, f.call(inMessage("m2", request)).ID)
	f.approve(first.ID)
	assert.Equal(t, first.ID, f.call(inMessage("m2", request)).ID)

	require.NoError(t, f.SetRetention(t.Context(), owner, agentline.Retention{TaskDays: 1}))
	f.clock.Advance(48 * time.Hour)
	f.sweep()
	assert.Equal(t, agentline.Waiting, f.call(inMessage("m2", request)).State, "a deleted task is forgotten")
}

func TestARepeatedProposalGivesItsTaskOnceTheMeetingHasBegun(t *testing.T) {
	f := withSkills(t)
	request := meetingAt(stranger, "2027-03-01T09:00:00Z")
	first := f.approve(f.call(inMessage("m1", request)).ID)
	f.clock.Advance(2 * time.Hour)
	assert.Equal(t, first.ID, f.call(inMessage("m1", request)).ID)

	_, err := f.Call(t.Context(), inMessage("m2", request))
	assert.EqualError(t, err, "invalid arguments: start is in the past")
	_, err = f.WhatIf(t.Context(), request)
	assert.ErrorIs(t, err, agentline.ErrInvalidArgs)
}
