package recovery

import "slices"

// Attempt is a runner's request to carry out one step.
type Attempt struct {
	ExecutionAcceptance
	Position  int    // of the step, from 0
	Operation string // identifies the exact request, such as by its digest
}

// Progress is how far a step has come.
type Progress int

// The stages of a step.
const (
	Unstarted Progress = iota // never admitted
	InFlight                  // admitted, with no proof either way; it is never sent again
	Succeeded                 // applied; a retry gets the stored response
	Failed                    // proven to have had no effect; a retry gets the stored response
)

func (m marks) progress() Progress {
	switch {
	case m.Applied:
		return Succeeded
	case m.NoEffect:
		return Failed
	case m.Admitted:
		return InFlight
	default:
		return Unstarted
	}
}

// Progress returns the stage of every step, in order, or nothing before acceptance.
func (s *State) Progress() []Progress {
	if s.Execution == nil {
		return nil
	}
	stages := make([]Progress, len(s.Execution.Steps))
	for i, step := range s.Execution.Steps {
		stages[i] = step.progress()
	}
	return stages
}

// Check returns what [State.Admit] would, and changes nothing.
func (s *State) Check(attempt Attempt) (Progress, error) {
	step, err := s.openStep(attempt)
	switch {
	case err != nil:
		return Unstarted, err
	case !step.Admitted && attempt.Position > 0 && !s.Execution.Steps[attempt.Position-1].Applied:
		return Unstarted, ErrOutOfOrder
	}
	return step.progress(), nil
}

// Admit lets a step start, and returns how far it had come before. Only the one
// caller that gets Unstarted and no error may send it, once the state is saved.
func (s *State) Admit(attempt Attempt) (Progress, error) {
	before, err := s.Check(attempt)
	if err == nil && before == Unstarted {
		step := &s.Execution.Steps[attempt.Position]
		step.Admitted, step.Operation = true, attempt.Operation
		s.Revision++
	}
	return before, err
}

// Commit marks an admitted step applied, for an effect made in the same
// transaction: a fence that came after the admission wins. A step already proven
// stays as it is. Follow it with [State.Complete]. For an effect made elsewhere,
// use [State.Report].
func (s *State) Commit(attempt Attempt) error {
	step, err := s.openStep(attempt)
	switch {
	case err != nil:
		return err
	case !step.Admitted:
		return ErrNotAdmitted
	case !step.proven():
		s.prove(step, true)
	}
	return nil
}

// Complete ends a live execution whose steps are all applied, and reports whether it did.
func (s *State) Complete() bool {
	if !s.Live() || slices.ContainsFunc(s.Execution.Steps, func(step marks) bool { return !step.Applied }) {
		return false
	}
	s.Execution.Result = completed
	s.Phase = PhaseCompleted
	s.refreshEvidence()
	s.Revision++
	return true
}

// Report records what the business API did with an admitted step: it took effect,
// or certainly had none. On a live execution that is the commit, and the last one
// completes the plan; after a fence it is late proof. It returns whether this was
// the step's first proof, which is when the host stores the outcome. A later
// report that disagrees is a contradiction.
func (s *State) Report(attempt Attempt, tookEffect bool) (first bool, err error) {
	step, err := s.stepOf(attempt)
	switch {
	case err != nil:
		return false, err
	case !step.Admitted || step.Operation != attempt.Operation:
		return false, ErrNotAdmitted
	case !step.proven():
		s.prove(step, tookEffect)
		s.Complete()
		return true, nil
	case step.Applied != tookEffect:
		s.Contradict(step.StepID)
	}
	return false, nil
}

// Contradict records a report about a step that disagrees with the record or
// cannot be read, and returns whether that was news. The step becomes unknown for
// good; on a sealed plan it is only listed.
func (s *State) Contradict(stepID string) bool {
	if s.Execution == nil {
		return false
	}
	i := slices.IndexFunc(s.Execution.Steps, func(step marks) bool { return step.StepID == stepID })
	switch {
	case i < 0, s.Execution.Steps[i].Contradicted, slices.Contains(s.Late, stepID):
		return false
	case s.Sealed():
		s.Late = append(s.Late, stepID)
	default:
		s.Execution.Steps[i].Contradicted = true
		s.refreshEvidence()
	}
	s.Revision++
	return true
}

func (s *State) prove(step *marks, tookEffect bool) {
	step.Applied, step.NoEffect = tookEffect, !tookEffect
	s.refreshEvidence()
	s.Revision++
}

// openStep makes the checks that admission and commit share.
func (s *State) openStep(attempt Attempt) (*marks, error) {
	step, err := s.stepOf(attempt)
	switch {
	case err != nil:
		return nil, err
	case s.Sealed() && !step.Applied:
		return nil, ErrSealed
	case !s.Sealed() && s.Execution.fenced():
		return nil, ErrFenced
	case step.Admitted && step.Operation != attempt.Operation:
		return nil, ErrNotAdmitted
	}
	return step, nil
}

func (s *State) stepOf(attempt Attempt) (*marks, error) {
	switch {
	case attempt.PlanID != s.PlanID:
		return nil, ErrNotAdmitted
	case !s.issued(attempt.ExecutionAcceptance):
		return nil, ErrStaleFence
	case attempt.Position < 0 || attempt.Position >= len(s.Execution.Steps):
		return nil, ErrOperationMismatch
	}
	return &s.Execution.Steps[attempt.Position], nil
}
