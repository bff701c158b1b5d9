package recovery

import "slices"

// targetClass is what an intent's target has become by the time it arrives.
type targetClass int

const (
	foreign      targetClass = iota // never this plan's
	outdated                        // a review since replaced
	unaccepted                      // the generation before acceptance, or the current review
	closedReview                    // a review that was cancelled
	runByReview                     // the accepted review
	run                             // the generation after acceptance, or the execution
)

// classify returns the class of a target and its canonical id.
func (s *State) classify(kind Kind, target Target) (targetClass, string) {
	i := slices.IndexFunc(s.Reviews, func(r review) bool { return target == Target{TargetReview, r.ID} })
	switch {
	case s.Execution != nil && target == Target{TargetExecution, s.Execution.ID}:
		return run, s.Execution.ID
	case target == Target{TargetGeneration, s.Generation}, i >= 0 && kind == CancelInitial:
		if s.Execution != nil {
			return run, s.Execution.ID
		}
		return unaccepted, s.Generation
	case i < 0:
		return foreign, ""
	}
	switch s.Reviews[i].Status {
	case reviewCurrent:
		return unaccepted, target.ID
	case reviewClosed:
		return closedReview, target.ID
	case reviewAccepted:
		return runByReview, s.Execution.ID
	default:
		return outdated, target.ID
	}
}

// newestTarget is what a superseded intent should be aimed at instead.
func (s *State) newestTarget() Target {
	if s.Execution != nil {
		return Target{TargetExecution, s.Execution.ID}
	}
	if current := s.currentReview(); current != nil {
		return Target{TargetReview, current.ID}
	}
	return Target{TargetGeneration, s.Generation}
}
