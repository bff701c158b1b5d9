package recovery

// A join is what the latest opening saw. It lets a second window that saw the
// same evidence take part in the round that the first one opened. It is dropped
// when the evidence moves, so its evidence is always the execution's own.
type join struct {
	Floors    Versions  `json:"floors"`
	OldWinner *decision `json:"oldWinner,omitzero"`
}

func (v Versions) anyAbove(other Versions) bool {
	return v.Evidence > other.Evidence || v.Winner > other.Winner || v.DecisionResolution > other.DecisionResolution
}

// placeInRound finds the round in which a Leave or Keep is decided, or answers it if there is none.
func (r *resolution) placeInRound() (reply PlanIntentReply, placed bool) {
	thisRound, lastRound := r.request.CapturedRound == r.Round, r.request.CapturedRound == r.Round-1
	matches := r.Join != nil && r.sawEvidence()
	meetsFloors := matches && !r.Join.Floors.anyAbove(r.request.Acknowledgment.versions())
	switch {
	case meetsFloors && (thisRound || lastRound):
		r.joined = true
	case matches && thisRound:
		return r.reply(plain(ResultRefused, "acknowledgmentStale")), false
	case matches && lastRound && r.Join.OldWinner != nil:
		return r.historical(r.Join.OldWinner), false
	case !thisRound:
		return r.reply(r.superseded()), false
	case r.mayOpen():
		r.opens, r.round = true, r.Round+1
	}
	return PlanIntentReply{}, true
}

// historical answers an intent as the round before this one would have.
func (r *resolution) historical(old *decision) PlanIntentReply {
	var v verdict
	switch {
	case old.stopOrCancel():
		v = plain(ResultDefeated, string(r.request.Kind)+"DefeatedByWinner")
	case r.request.Kind == Keep:
		v = plain(ResultNeedsReview, "keepReasonChanged")
	case old.leaveThatFenced():
		v = alreadyStopped("leaveSafetyAlreadyStopped").safe()
	default:
		v = plain(ResultAlreadyClosed, "alreadyClosedByWinner").quoting(*old.Saved)
	}
	reply := r.reply(v)
	reply.EffectiveRound, reply.Winner = r.request.CapturedRound, old.public()
	return reply
}

func (r *resolution) mayOpen() bool {
	informed := r.sawEverything() && r.request.Acknowledgment.UnknownCount == r.Execution.unknownCount()
	switch {
	case !informed || !r.Versions.anyAbove(r.Baseline):
		return false
	case r.request.Kind == Keep: // a round that this Keep could not close would strand the plan
		return r.Phase == PhaseReadback && r.keepBlocker() == "" && r.keepReviewFits()
	default:
		return r.Phase == PhaseReadback || r.Phase == PhaseLeftReopened
	}
}

func (r *resolution) sawEvidence() bool {
	seen := r.request.Acknowledgment
	return seen.EvidenceVersion == r.Versions.Evidence && seen.EvidenceDigest == r.Execution.Evidence.Digest
}

// sawEverything reports whether the acknowledgment is current.
func (r *resolution) sawEverything() bool {
	return r.sawEvidence() && r.request.Acknowledgment.versions() == r.Versions
}

func (s *State) openRound() {
	s.Join = &join{Floors: s.Versions, OldWinner: s.Winner}
	s.Baseline = s.Versions
	s.Round++
	s.Winner = nil
	for _, kind := range kinds {
		s.Slots.of(kind).Last = nil
	}
}
