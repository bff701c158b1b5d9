package recovery

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

type execution struct {
	ID       string    `json:"id"`
	Fence    int64     `json:"fence"`
	Result   runResult `json:"result"`
	Steps    []marks   `json:"steps"`
	Evidence evidence  `json:"evidence"` // as last refreshed
}

type runResult string

const (
	running   runResult = "running"
	completed runResult = "completed"
	stopped   runResult = "stopped"
)

type evidence struct {
	Digest string    `json:"digest"`
	Result runResult `json:"result"`
}

// marks are the facts recorded about one step. None is ever taken back.
type marks struct {
	StepID       string `json:"stepId"`
	Admitted     bool   `json:"admitted,omitzero"`
	Operation    string `json:"operation,omitzero"` // what was admitted
	Applied      bool   `json:"applied,omitzero"`
	NoEffect     bool   `json:"noEffect,omitzero"`
	Contradicted bool   `json:"contradicted,omitzero"`
}

func (m marks) proven() bool { return m.Applied || m.NoEffect }

func (e *execution) fenced() bool { return e.Result == stopped }

func (e *execution) truth(step marks) Truth {
	switch {
	case step.Contradicted, step.Applied && step.NoEffect:
		return Unknown
	case step.Applied:
		return Done
	case e.fenced() && (step.NoEffect || !step.Admitted):
		return NotDone
	default:
		return Unknown
	}
}

func (e *execution) truths() []StepTruth {
	truths := make([]StepTruth, len(e.Steps))
	for i, step := range e.Steps {
		truths[i] = StepTruth{step.StepID, e.truth(step)}
	}
	return truths
}

func (e *execution) unknownCount() (count int64) {
	for _, step := range e.Steps {
		if e.truth(step) == Unknown {
			count++
		}
	}
	return count
}

// remaining counts the steps that certainly never started.
func (e *execution) remaining() (count int64) {
	for _, step := range e.Steps {
		if e.truth(step) == NotDone && !step.Admitted {
			count++
		}
	}
	return count
}

// EvidenceDigest returns the SHA-256, in base64url, of the steps written as
// JavaScript would write an array of [stepId, truth] pairs.
func EvidenceDigest(steps []StepTruth) string {
	text := append(make([]byte, 0, 32*len(steps)+2), '[')
	for i, step := range steps {
		if i > 0 {
			text = append(text, ',')
		}
		text, _ = jsontext.AppendQuote(append(text, '['), step.StepID) // bad UTF-8 becomes U+FFFD
		text = append(text, `,"`+step.Truth+`"]`...)
	}
	return canonical.Hash(append(text, ']'))
}

// refreshEvidence notices a change in what the user would be shown. No
// acknowledgment made before it counts any more, so a plan already left reopens.
func (s *State) refreshEvidence() {
	run := s.Execution
	now := evidence{EvidenceDigest(run.truths()), run.Result}
	if now == run.Evidence {
		return
	}
	run.Evidence = now
	s.Versions.Evidence++
	s.Join = nil
	if s.Phase == PhaseLeftKnown || s.Phase == PhaseLeftUnconfirmed {
		s.Phase = PhaseLeftReopened
	}
}

// fence ends the execution for good: no step is admitted or committed after it.
func (s *State) fence() {
	s.Execution.Result = stopped
	s.Phase = PhaseReadback
	s.refreshEvidence()
}
