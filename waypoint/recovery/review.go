package recovery

import "slices"

// Refusal is why an event was turned away. Its text is the id of the "refused"
// problem that the host answers with.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The refusals.
const (
	ErrIntentClosed      Refusal = "intentClosed"      // the plan was cancelled
	ErrActivationHistory Refusal = "activationHistory" // it was accepted before
	ErrReviewMissing     Refusal = "reviewMissing"     // it is still a draft
	ErrReviewStale       Refusal = "reviewStale"       // the digest is not the current review's
	ErrStaleFence        Refusal = "staleFence"        // not this plan's execution and fence
	ErrOperationMismatch Refusal = "operation-mismatch"
	ErrSealed            Refusal = "sealed"
	ErrFenced            Refusal = "fenced"
	ErrOutOfOrder        Refusal = "out-of-order" // an earlier step has not succeeded
	ErrNotAdmitted       Refusal = "notAdmitted"
	ErrRenewal           Refusal = "renewal" // the heartbeat is for no execution that may go on
)

// Review is one final version of a plan, put to the user.
type Review struct {
	ID     string   `json:"id"`
	Digest string   `json:"digest"`          // of the plan
	Steps  []string `json:"steps,omitempty"` // ids, in order
}

type review struct {
	Review
	Status reviewStatus `json:"status"`
}

type reviewStatus string

const (
	reviewCurrent  reviewStatus = "current"
	reviewReplaced reviewStatus = "replaced"
	reviewClosed   reviewStatus = "closed"
	reviewAccepted reviewStatus = "accepted"
)

// ExecutionAcceptance is the permit to run a confirmed plan.
type ExecutionAcceptance struct {
	PlanID      string `json:"planId"`
	ExecutionID string `json:"executionId"`
	Fence       int64  `json:"fence"`
}

// Review puts a final plan to the user, replacing any earlier one.
func (s *State) Review(next Review) error {
	if err := s.checkUndecided(); err != nil {
		return err
	}
	s.addReview(next)
	s.Revision++
	return nil
}

// Accept starts the plan's only execution, under an id never used before, if
// digest is that of the current review.
func (s *State) Accept(digest, executionID string) (ExecutionAcceptance, error) {
	if err := s.checkUndecided(); err != nil {
		return ExecutionAcceptance{}, err
	}
	current := s.currentReview()
	switch {
	case s.Phase == PhaseProposal:
		return ExecutionAcceptance{}, ErrReviewMissing
	case current == nil || current.Digest != digest:
		return ExecutionAcceptance{}, ErrReviewStale
	}
	s.Execution = &execution{ID: executionID, Fence: 1, Result: running, Steps: make([]marks, len(current.Steps))}
	for i, id := range current.Steps {
		s.Execution.Steps[i].StepID = id
	}
	s.endReview(reviewAccepted)
	s.Phase = PhaseForwardActive
	s.refreshEvidence()
	s.Revision++
	return s.Acceptance(), nil
}

// Acceptance returns the permit that [State.Accept] gave, for a host that runs
// the steps itself. It is zero before acceptance.
func (s *State) Acceptance() ExecutionAcceptance {
	if s.Execution == nil {
		return ExecutionAcceptance{}
	}
	return ExecutionAcceptance{s.PlanID, s.Execution.ID, s.Execution.Fence}
}

// Heartbeat checks that the holder of permit may go on. It changes nothing; the lease is the host's.
func (s *State) Heartbeat(permit ExecutionAcceptance) error {
	if !s.issued(permit) || s.Execution.fenced() || s.Sealed() {
		return ErrRenewal
	}
	return nil
}

func (s *State) issued(permit ExecutionAcceptance) bool {
	return s.Execution != nil && permit == s.Acceptance()
}

func (s *State) checkUndecided() error {
	switch {
	case s.Phase == PhaseCancelled:
		return ErrIntentClosed
	case s.Execution != nil:
		return ErrActivationHistory
	}
	return nil
}

func (s *State) addReview(next Review) {
	s.endReview(reviewReplaced)
	next.Steps = slices.Clone(next.Steps)
	s.Reviews = append(s.Reviews, review{next, reviewCurrent})
	s.Phase = PhaseInitialReview
}

func (s *State) endReview(status reviewStatus) {
	if current := s.currentReview(); current != nil {
		current.Status, current.Steps = status, nil
	}
}

func (s *State) currentReview() *review {
	if last := len(s.Reviews) - 1; last >= 0 && s.Reviews[last].Status == reviewCurrent {
		return &s.Reviews[last]
	}
	return nil
}
