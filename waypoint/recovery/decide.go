package recovery

// The three decision tables; in each, the first match wins. The profile also has
// rows for a fenced or cancelled plan with no winner, and for a winner beside a live
// execution or a current review (L4 and K3 among them). No sequence of events reaches
// those states, as the model test checks, so they are left out.

func (r *resolution) stopOrCancel() verdict {
	kind, winner := r.request.Kind, r.Winner
	byKind := func(stop, cancelInitial, cancelReview string) string {
		keys := PerKind[string]{Stop: stop, CancelInitial: cancelInitial, CancelReview: cancelReview}
		return *keys.of(kind)
	}
	switch {
	case r.class == outdated, kind == CancelReview && r.class != runByReview && r.class != closedReview: // S1
		return r.superseded()
	case winner == nil && r.Execution == nil: // S2
		r.endReview(reviewClosed)
		r.Phase = PhaseCancelled
		r.win(nil)
		return applied(ResultApplied, byKind("stoppedNoChanges", "cancelledNoChanges", "alreadyClosed"))
	case winner == nil && r.Live(): // S3
		r.fence()
		r.win(nil)
		return applied(ResultApplied, byKind("stopped", "cancelStarted", "reviewTargetStopped"))
	case winner == nil: // S4
		r.win(nil)
		return applied(ResultApplied, byKind("initialTargetSettled", "initialTargetSettled", "reviewTargetSettled"))
	case winner.leaveThatFenced(): // S5
		return alreadyStopped(byKind("leaveSafetyAlreadyStopped", "cancelCoveredByLeaveSafety", "cancelCoveredByLeaveSafety")).safe()
	case winner.leaveThatClosed(): // S6
		return r.alreadyLeft()
	case winner.Kind == Stop && kind != Stop && r.Execution == nil: // S7
		return recorded(ResultDefeated, "cancelCoveredByStopNoChanges")
	case winner.Kind == Stop && kind != Stop: // S7
		return recorded(ResultDefeated, "cancelDefeatedByStop")
	case r.decisionOpen(): // S8
		v := alreadyStopped()
		if winner.Kind == Stop {
			v.RequestKey = r.requestKey()
		}
		return v
	default: // S9
		return recorded(ResultAlreadyClosed, "alreadyClosedByWinner")
	}
}

func (r *resolution) leave() verdict {
	winner, unknown := r.Winner, r.Execution.unknownCount()
	switch {
	case winner == nil && r.Live(): // L1
		r.fence()
		r.win(nil)
		return applied(ResultNeedsReview, "leaveSafetyNeedsReview").safe()
	case r.opens && unknown == 0: // L2
		return r.closeByLeave("leftKnown", Disposition{PhaseLeftKnown, int64(len(r.Execution.Steps))})
	case r.opens: // L3
		return r.closeByLeave("leftUnconfirmed", Disposition{PhaseLeftUnconfirmed, unknown})
	case winner == nil: // L5
		return recorded(ResultAlreadyClosed, "alreadyClosed")
	case winner.stopOrCancel() && r.decisionOpen(): // L6
		return recorded(ResultDefeated, "leaveDefeatedByWinner")
	case winner.stopOrCancel(): // L7
		return recorded(ResultAlreadyClosed, "alreadyClosedByWinner")
	case winner.leaveThatFenced(): // L8
		return alreadyStopped("leaveSafetyAlreadyStopped").safe()
	default: // L9
		return r.alreadyLeft()
	}
}

func (r *resolution) keep() verdict {
	blocker, workLeft := r.keepBlocker(), r.Execution.remaining() > 0
	switch {
	case blocker != "": // K1, K2
		return recorded(ResultNeedsReview, blocker)
	case r.Winner.stopOrCancel() && r.request.Acknowledgment.WinnerVersion < r.Versions.Winner: // K4
		return recorded(ResultDefeated, "keepDefeatedByWinner")
	case !r.joined && !r.sawEverything(), !r.keepReviewFits(): // K5
		return recorded(ResultNeedsReview, "keepReasonChanged")
	case r.opens && workLeft: // K6
		r.Phase = PhaseLeftKnown
		return r.seal(ForwardClosed)
	case r.opens: // K7
		r.Phase = PhaseLeftKnown
		return r.seal(DecisionClosed)
	case r.Phase == PhaseCompleted: // K8
		return r.seal(RetentionEnded)
	case r.Phase == PhaseLeftKnown && r.joined && r.Winner.leaveThatClosed(): // K9
		return r.seal(LeaveCompleted, "leaveCompletedByKeep")
	default: // K10
		return recorded(ResultNeedsReview, "keepReasonChanged")
	}
}

// keepBlocker names what stands in the way of any Keep, if anything does.
func (s *State) keepBlocker() string {
	switch {
	case s.Live(): // K1
		return "keepBlockedActive"
	case s.Execution.unknownCount() > 0: // K2; a step admitted without proof is unknown
		return "keepBlockedUnknown"
	}
	return ""
}

func (r *resolution) keepReviewFits() bool {
	return r.request.Review == keepReviewFor(r.Execution.remaining())
}

func (s *State) decisionOpen() bool { return s.Phase == PhaseForwardActive || s.Phase == PhaseReadback }

func (r *resolution) win(saved *Disposition) {
	r.Winner = &decision{Winner{r.request.Kind, r.request.Cause}, saved}
	r.Versions.Winner++
}

func (r *resolution) closeByLeave(key string, saved Disposition) verdict {
	r.Phase = saved.Phase
	r.win(&saved)
	v := applied(ResultApplied, key).decided()
	v.ForwardClosed, v.Count = true, new(saved.Count)
	return v
}

func (r *resolution) alreadyLeft() verdict {
	v := recorded(ResultAlreadyClosed, "alreadyClosedByWinner").quoting(*r.Winner.Saved)
	if r.Phase == PhaseLeftReopened {
		v.Keys = append(v.Keys, "reopenedEvidence")
	}
	return v
}

func (r *resolution) seal(effect KeepEffect, more ...string) verdict {
	if !r.Winner.stopOrCancel() { // one that came after completion stays the winner
		r.win(nil)
	}
	r.Kept = &KeptFact{effect, r.request.Cause, r.Round}
	keys := append([]string{"alreadyKept", "planClosedKept"}, more...)
	if r.Execution.remaining() > 0 {
		keys = append(keys, "keptForwardClosed")
	}
	return applied(ResultAlreadyKept, keys...).decided()
}
