package recovery

import "slices"

// Support says which of the optional intents the host resolves.
type Support struct{ Leave, Keep bool }

// A resolution is one intent on its way through the tables.
type resolution struct {
	*State
	request IntentRequest
	slot    *slot
	class   targetClass
	target  string // canonical
	round   int64  // the round that it is decided in
	joined  bool   // it acknowledges what opened the current round
	opens   bool   // it opens the next round, unless its slot has moved
}

// Resolve answers a well-formed intent for this plan. The state changed, and must
// be saved before the reply is sent, unless the effect is [Plain].
func (s *State) Resolve(request IntentRequest, support Support) (PlanIntentReply, Effect) {
	r := resolution{State: s, request: request, slot: s.Slots.of(request.Kind), round: s.Round}
	r.class, r.target = s.classify(request.Kind, request.Target)

	if refusal, refused := r.gate(support); refused {
		return r.answer(refusal)
	}
	if request.Kind.disposes() {
		if reply, placed := r.placeInRound(); !placed {
			return reply, Plain
		}
	}
	if s.Sealed() {
		return r.afterSeal(), Plain
	}
	for _, earlier := range []*entry{r.slot.Last, r.slot.LastApplied} {
		if earlier.is(r.identity()) {
			return r.replay(earlier), Plain
		}
	}
	if request.ExpectedSlotVersion != r.slot.Version {
		return r.answer(plain(ResultConflict, "intentConflict"))
	}
	if r.opens {
		s.openRound()
	}
	switch request.Kind {
	case Leave:
		return r.answer(r.leave())
	case Keep:
		return r.answer(r.keep())
	default:
		return r.answer(r.stopOrCancel())
	}
}

// Stop resolves a Stop of the host's own, as when a lease runs out. It does
// nothing, and returns false, unless the plan is live or has yet to be confirmed.
func (s *State) Stop(cause Cause) bool {
	if !s.Live() && s.checkUndecided() != nil {
		return false
	}
	_, effect := s.Resolve(s.View().Intent(s.PlanID, Stop, cause, "host"), Support{})
	return effect == Applied
}

func (r *resolution) gate(support Support) (refusal verdict, refused bool) {
	kind, seen := r.request.Kind, r.request.Acknowledgment
	switch {
	case !slices.Contains(phases, r.Phase): // G1
		return plain(ResultUnavailable, "intentUnavailable"), true
	case kind == Leave && !support.Leave, kind == Keep && !support.Keep: // G2
		return plain(ResultUnavailable, "capabilityMissing"), true
	case r.class == foreign: // G3
		return plain(ResultInvalidTarget, "invalidTarget"), true
	case !kind.disposes(): // G4
		return r.superseded(), r.request.CapturedRound != r.Round
	case r.Execution == nil && r.Phase == PhaseCancelled: // G5
		return plain(ResultAlreadyClosed, "alreadyClosedByWinner"), true
	case r.Execution == nil: // G6
		return plain(ResultUnavailable, string(kind)+"NoDecision"), true
	case r.class == outdated: // G7; G8, a closed review, cannot follow an acceptance
		return r.superseded(), true
	case r.target != r.Execution.ID || seen.SourceDecisionKey != r.Execution.ID: // G9
		return plain(ResultInvalidTarget, "invalidTarget"), true
	case seen.versions().anyAbove(r.Versions): // G10
		return plain(ResultRefused, "acknowledgmentAhead"), true
	}
	return verdict{}, false
}

func (r *resolution) superseded() verdict {
	last := r.slot.LastApplied
	v := plain(ResultSuperseded, "intentSuperseded")
	v.Replacement = new(r.newestTarget())
	v.RequestedTargetApplied = new(last != nil && last.Identity.Round == r.request.CapturedRound && last.Identity.Target == r.target)
	return v
}

// afterSeal is the table that a sealed plan never gets past.
func (r *resolution) afterSeal() PlanIntentReply {
	kind, repeated := r.request.Kind, r.slot.LastApplied.is(r.identity())
	var reply PlanIntentReply
	switch {
	case kind == Keep && repeated:
		reply = r.replay(r.slot.LastApplied)
	case kind == Keep:
		reply = r.reply(plain(ResultAlreadyKept, "keptElsewhere"))
		reply.FinalHistory.Relation = "keptElsewhere"
	case kind == Leave && repeated && r.Kept.KeepEffect == LeaveCompleted:
		reply = r.replay(r.slot.LastApplied)
		reply.FinalHistory.Relation, reply.FinalHistory.RequestedTargetApplied = "leaveCompletedByKeep", new(true)
	case kind == Leave && r.joined && r.Kept.KeepEffect != RetentionEnded:
		reply = r.reply(plain(ResultAlreadyClosed, "leaveCoveredByKeep"))
		reply.FinalHistory.Relation, reply.FinalHistory.RequestedTargetApplied = "leaveCoveredByKeep", new(false)
	default:
		reply = r.reply(plain(ResultSealed, "planSealed"))
	}
	return reply
}

// answer stores what the verdict asks for and returns the whole reply.
func (r *resolution) answer(v verdict) (PlanIntentReply, Effect) {
	if v.effect == Plain {
		return r.reply(v), Plain
	}
	stored := &entry{Identity: r.identity()}
	r.slot.Version++
	r.Revision++
	reply := r.reply(v)
	reply.ResolvedTarget, reply.FinalHistory = r.target, nil // the Keep that seals is not yet history
	stored.Reply = reply
	stored.Reply.RequestKey = ""
	r.slot.Last = stored
	if v.effect == Applied {
		r.slot.LastApplied = stored
	}
	return reply, v.effect
}

// reply completes a verdict with the request's echo and the state as it now stands.
func (r *resolution) reply(v verdict) PlanIntentReply {
	reply := v.PlanIntentReply
	reply.PlanID, reply.Kind = r.PlanID, r.request.Kind
	reply.EffectiveRound, reply.SlotVersion = r.Round, r.slot.Version
	reply.Phase, reply.Winner = r.Phase, r.Winner.public()
	return r.address(reply)
}

func (r *resolution) replay(earlier *entry) PlanIntentReply {
	reply := r.address(earlier.Reply)
	if r.request.Kind == Stop {
		reply.RequestKey = r.requestKey()
	}
	return reply
}

// address fits a reply, new or stored, to this request.
func (r *resolution) address(reply PlanIntentReply) PlanIntentReply {
	reply.CapturedRound, reply.Correlation = r.request.CapturedRound, r.request.Correlation
	if r.Sealed() {
		reply.FinalHistory = &FinalHistory{Winner: r.Winner.Winner, KeptFact: *r.Kept, ContradictedAfterSeal: slices.Clone(r.Late)}
	}
	return reply
}

// requestKey words a Stop that found its work already done.
func (r *resolution) requestKey() string {
	if r.request.Cause == CauseUser {
		return "requestAlreadyStopped"
	}
	return "requestTargetStopped"
}

func (r *resolution) identity() identity {
	return identity{r.round, r.target, r.request.Payload, r.request.Acknowledgment, r.request.Review}
}
