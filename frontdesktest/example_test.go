package frontdesktest_test

import (
	"testing"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/frontdesktest"
)

func refundNeedsApproval(t *testing.T) {
	line := frontdesktest.New(t, refunds)
	task := line.Verified("acme").Call("refund", refundArgs{Order: 1042})
	if task.State != agentline.Waiting {
		t.Fatalf("before approval, the refund is %s", task.State)
	}
	if task = line.Approve(task); task.State != agentline.Completed {
		t.Fatalf("after approval, the refund is %s: %s", task.State, task.Reason)
	}
}

func Example() {
	_ = refundNeedsApproval // in your own package, call it TestRefundNeedsApproval
}
