package recovery_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// TestEveryFreshIntent presses each button on an up-to-date view of each phase and
// winner. An answer is given by its last key, and "again" is a replay.
func TestEveryFreshIntent(t *testing.T) {
	const final, live, done = "born-final;", "born-final;accept d1;admit s1;commit s1;", "admit s2;report s2 applied;"
	const open, closed, forward = "alreadyStoppedNeedsDecision", "alreadyClosedByWinner", "keptForwardClosed"
	kinds := []string{"stop", "cancel-initial", "cancel-review aim=review:r1", "leave", "keep"}
	for events, want := range map[string][5]string{
		"":                                {"stoppedNoChanges", "cancelledNoChanges", "invalidTarget", "leaveNoDecision", "keepNoDecision"},
		final:                             {"stoppedNoChanges", "cancelledNoChanges", "intentSuperseded", "leaveNoDecision", "keepNoDecision"},
		final + "stop":                    {"again", "cancelCoveredByStopNoChanges", "cancelCoveredByStopNoChanges", closed, closed},
		final + "cancel-initial":          {closed, "again", closed, closed, closed},
		live:                              {"stopped", "cancelStarted", "reviewTargetStopped", "leaveSafetyNeedsReview", "keepBlockedActive"},
		live + "stop":                     {"again", "cancelDefeatedByStop", "cancelDefeatedByStop", "leftKnown", forward},
		live + "cancel-initial":           {open, "again", open, "leftKnown", forward},
		live + "leave":                    {"leaveSafetyAlreadyStopped", "cancelCoveredByLeaveSafety", "cancelCoveredByLeaveSafety", "leftKnown", forward},
		live + done:                       {"initialTargetSettled", "initialTargetSettled", "reviewTargetSettled", "alreadyClosed", "planClosedKept"},
		live + done + "stop":              {"again", "cancelDefeatedByStop", "cancelDefeatedByStop", closed, "planClosedKept"},
		live + done + "cancel-initial":    {closed, "again", closed, closed, "planClosedKept"},
		live + "stop;leave":               {closed, closed, closed, closed, forward},
		live + "admit s2;stop;leave":      {closed, closed, closed, closed, "keepBlockedUnknown"},
		live + "stop;leave;contradict s1": {"reopenedEvidence", "reopenedEvidence", "reopenedEvidence", "leftUnconfirmed", "keepBlockedUnknown"},
		live + "stop;keep":                {"planSealed", "planSealed", "planSealed", "leaveCoveredByKeep", "keptElsewhere"},
		live + done + "keep":              {"planSealed", "planSealed", "planSealed", "planSealed", "keptElsewhere"},
	} {
		for i, kind := range kinds {
			s := script{T: t, where: events + " then " + kind, stored: encode(t, recovery.New(origin))}
			for event := range strings.SplitSeq(events+";"+kind, ";") {
				s.run(event)
			}
			if want[i] == "again" {
				s.run("-> applied unchanged")
				continue
			}
			keys := strings.Split(s.answer.get("keys"), ",")
			assert.Equal(t, want[i], keys[len(keys)-1], s.where)
		}
	}
}
