package recovery_test

import (
	"fmt"

	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// A user stops a plan while its first step is on its way, and keeps what was done.
func Example() {
	plan := recovery.NewInReview(
		recovery.Origin{PlanID: "sale", ConversationID: "chat", Generation: "g1"},
		recovery.Review{ID: "r1", Digest: "d1", Steps: []string{"mug", "teapot"}})
	press := func(kind recovery.Kind) {
		request := plan.View().Intent("sale", kind, recovery.CauseUser, "click")
		reply, _ := plan.Resolve(request, recovery.Support{Leave: true, Keep: true})
		fmt.Println(kind, reply.Keys, plan.View().Steps)
	}

	permit, _ := plan.Accept("d1", "run1")
	mug := recovery.Attempt{ExecutionAcceptance: permit, Position: 0}
	_, _ = plan.Admit(mug)
	press(recovery.Stop)
	press(recovery.Keep)
	_, _ = plan.Report(mug, true)
	press(recovery.Keep)
	// Output:
	// stop [stopped] [{mug unknown} {teapot not-done}]
	// keep [keepBlockedUnknown] [{mug unknown} {teapot not-done}]
	// keep [alreadyKept planClosedKept keptForwardClosed] [{mug done} {teapot not-done}]
}
