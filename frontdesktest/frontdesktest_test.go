package frontdesktest_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/frontdesktest"
)

type refundArgs struct {
	Order int `json:"order"`
}

type refundResult struct {
	Vendor     string `json:"vendor"`
	ApprovedBy string `json:"approvedBy"`
}

func refund(_ context.Context, call agentline.Call, _ refundArgs) (refundResult, error) {
	return refundResult{Vendor: call.Caller.Identity.Vendor, ApprovedBy: call.ApprovedBy}, nil
}

var refunds = frontdesk.Config{Skills: []agentline.Skill{agentline.NewSkill("refund", "Refund an order", agentline.StepUp, refund)}}

func TestCallersOfEitherTierAndTheOwner(t *testing.T) {
	line := frontdesktest.New(t, refunds)
	stranger := line.Declared("acme").Call("refund", refundArgs{Order: 1})
	assert.Equal(t, agentline.Declared, stranger.Tier)
	assert.Equal(t, agentline.Rejected, stranger.State)

	agent := line.Verified("acme")
	task := agent.Call("refund", refundArgs{Order: 1})
	assert.Equal(t, agentline.Verified, task.Tier)
	assert.Equal(t, agentline.Waiting, task.State)
	assert.JSONEq(t, `{"vendor":"acme","approvedBy":"test-owner"}`, string(line.Approve(task).Result))
	assert.Contains(t, line.Deny(agent.Call("refund", refundArgs{Order: 2}), "too late").Reason, "too late")
}

func TestAdvanceDoesTheWorkThatComesDue(t *testing.T) {
	line := frontdesktest.New(t, refunds)
	task := line.Verified("acme").Call("refund", refundArgs{Order: 1})
	line.Advance(agentline.MaxWait - 1)
	assert.Equal(t, agentline.Waiting, line.Refresh(task).State)

	line.Advance(1)
	status, err := line.Desk.Receipts.Status(t.Context())
	assert.NoError(t, err)
	assert.EqualValues(t, 3, status.Size, "the key, the request, and its expiry before anybody asks")
	assert.Equal(t, agentline.Rejected, line.Refresh(task).State)
}
