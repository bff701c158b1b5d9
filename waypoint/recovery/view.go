package recovery

import "slices"

// Profile names the rules that this package follows.
const Profile = "plan-recovery-v1"

// Phase is where a protected plan stands.
type Phase string

// The nine phases.
const (
	PhaseProposal        Phase = "proposal"         // a draft, with no review yet
	PhaseInitialReview   Phase = "initial-review"   // waiting for confirmation
	PhaseForwardActive   Phase = "forward-active"   // running
	PhaseReadback        Phase = "readback"         // fenced; the user has yet to decide
	PhaseCompleted       Phase = "completed"        // every step ran
	PhaseCancelled       Phase = "cancelled"        // ended before acceptance
	PhaseLeftKnown       Phase = "left-known"       // left or kept, every step's truth known
	PhaseLeftUnconfirmed Phase = "left-unconfirmed" // left with unknown steps
	PhaseLeftReopened    Phase = "left-reopened"    // the evidence changed after a Leave
)

var phases = []Phase{
	PhaseProposal, PhaseInitialReview, PhaseForwardActive, PhaseReadback, PhaseCompleted,
	PhaseCancelled, PhaseLeftKnown, PhaseLeftUnconfirmed, PhaseLeftReopened,
}

// Truth is what the host can prove about one step.
type Truth string

// The three truths.
const (
	Done    Truth = "done"
	NotDone Truth = "not-done"
	Unknown Truth = "unknown"
)

// View is the protocol's RecoveryView: the "recovery" member of a plan record.
// ExecutionID, Steps, DecisionKey, EvidenceDigest, UnknownCount and Remaining are
// set from acceptance on.
type View struct {
	Profile               string         `json:"profile"`
	Phase                 Phase          `json:"phase"`
	Generation            string         `json:"generation"`
	Round                 int64          `json:"round"`
	Revision              int64          `json:"revision"`
	ConversationID        string         `json:"conversationId"`
	ReviewID              string         `json:"reviewId,omitzero"`
	ExecutionID           string         `json:"executionId,omitzero"`
	Slots                 PerKind[int64] `json:"slots"`
	Winner                *Winner        `json:"winner,omitzero"`
	Steps                 []StepTruth    `json:"steps,omitzero"`
	Versions              Versions       `json:"versions"`
	DecisionKey           string         `json:"decisionKey,omitzero"`
	EvidenceDigest        string         `json:"evidenceDigest,omitzero"`
	UnknownCount          *int64         `json:"unknownCount,omitzero"`
	Remaining             *int64         `json:"remaining,omitzero"`
	Sealed                bool           `json:"sealed,omitzero"`
	ContradictedAfterSeal []string       `json:"contradictedAfterSeal,omitempty"`
}

// StepTruth is one line of the evidence.
type StepTruth struct {
	StepID string `json:"stepId"`
	Truth  Truth  `json:"truth"`
}

// Versions count the changes that a user must have seen before deciding.
type Versions struct {
	Evidence           int64 `json:"evidence"`
	Winner             int64 `json:"winner"`
	DecisionResolution int64 `json:"decisionResolution"` // nothing raises it in this profile
}

// Winner is the intent that decided a round.
type Winner struct {
	Kind  Kind  `json:"kind"`
	Cause Cause `json:"cause"`
}

// PerKind holds one value for each kind of intent.
type PerKind[T any] struct {
	Stop          T `json:"stop"`
	CancelInitial T `json:"cancel-initial"`
	CancelReview  T `json:"cancel-review"`
	Leave         T `json:"leave"`
	Keep          T `json:"keep"`
}

func (p *PerKind[T]) of(kind Kind) *T {
	switch kind {
	case CancelInitial:
		return &p.CancelInitial
	case CancelReview:
		return &p.CancelReview
	case Leave:
		return &p.Leave
	case Keep:
		return &p.Keep
	default:
		return &p.Stop
	}
}

// View returns what a client is shown. Equal states give byte-identical JSON.
func (s *State) View() View {
	view := View{
		Profile: Profile, Phase: s.Phase, Generation: s.Generation, Round: s.Round, Revision: s.Revision,
		ConversationID: s.ConversationID, Winner: s.Winner.public(), Versions: s.Versions,
		Sealed: s.Sealed(), ContradictedAfterSeal: slices.Clone(s.Late),
	}
	for _, kind := range kinds {
		*view.Slots.of(kind) = s.Slots.of(kind).Version
	}
	if review := s.currentReview(); review != nil {
		view.ReviewID = review.ID
	}
	if run := s.Execution; run != nil {
		view.ExecutionID, view.DecisionKey = run.ID, run.ID
		view.Steps, view.EvidenceDigest = run.truths(), run.Evidence.Digest
		view.UnknownCount, view.Remaining = new(run.unknownCount()), new(run.remaining())
	}
	return view
}

// Intent returns the request that a client looking at this view would send.
func (v View) Intent(planID string, kind Kind, cause Cause, correlation string) IntentRequest {
	request := IntentRequest{
		Kind: kind, PlanID: planID, Target: Target{TargetGeneration, v.Generation}, CapturedRound: v.Round,
		ExpectedSlotVersion: *v.Slots.of(kind), Correlation: correlation, Cause: cause,
	}
	seen := Acknowledgment{
		SourceDecisionKey: v.Generation, EvidenceDigest: EvidenceDigest(v.Steps), EvidenceVersion: v.Versions.Evidence,
		WinnerVersion: v.Versions.Winner, DecisionResolutionVersion: v.Versions.DecisionResolution,
	}
	var remaining int64
	if v.ExecutionID != "" {
		request.Target = Target{TargetExecution, v.ExecutionID}
		seen.SourceDecisionKey, seen.UnknownCount, remaining = v.DecisionKey, *v.UnknownCount, *v.Remaining
	}
	if kind.disposes() {
		request.Acknowledgment = seen
	}
	if kind == Keep {
		request.Review = keepReviewFor(remaining)
	}
	return request
}
