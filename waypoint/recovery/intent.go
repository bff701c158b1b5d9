package recovery

// Kind is what an intent asks for.
type Kind string

// The five kinds of intent.
const (
	Stop          Kind = "stop"           // run no further step
	CancelInitial Kind = "cancel-initial" // withdraw the plan, whichever review it has reached
	CancelReview  Kind = "cancel-review"  // withdraw one review
	Leave         Kind = "leave"          // walk away from the plan as it stands
	Keep          Kind = "keep"           // accept what was done, and seal the record
)

var kinds = []Kind{Stop, CancelInitial, CancelReview, Leave, Keep}

// disposes tells Leave and Keep, which decide about evidence, from the kinds that only halt.
func (k Kind) disposes() bool { return k == Leave || k == Keep }

// Cause says why an intent was sent. It is recorded and never changes a decision.
type Cause string

// The causes.
const (
	CauseUser                 Cause = "user"
	CauseConnectionLost       Cause = "connection-lost"
	CauseRenewalRefused       Cause = "renewal-refused"
	CauseStepFailed           Cause = "step-failed"
	CauseStepUpFailed         Cause = "step-up-failed"
	CauseIdentityLost         Cause = "identity-lost"
	CauseAttributionMissing   Cause = "attribution-missing"
	CausePlanChanged          Cause = "plan-changed"
	CauseAdapterConfiguration Cause = "adapter-configuration"
)

var causes = []Cause{
	CauseUser, CauseConnectionLost, CauseRenewalRefused, CauseStepFailed, CauseStepUpFailed,
	CauseIdentityLost, CauseAttributionMissing, CausePlanChanged, CauseAdapterConfiguration,
}

// TargetType says which of a plan's ids a [Target] holds.
type TargetType string

// The target types.
const (
	TargetGeneration TargetType = "generation"
	TargetReview     TargetType = "review"
	TargetExecution  TargetType = "execution"
)

// Target is what an intent is aimed at.
type Target struct {
	Type TargetType `json:"type"`
	ID   string     `json:"id"`
}

// KeepReview is the question that the user answered with Keep.
type KeepReview string

// The two questions.
const (
	ForwardOnly  KeepReview = "forward-only"  // give up the steps that never started
	EndRetention KeepReview = "end-retention" // no such step is left
)

func keepReviewFor(remaining int64) KeepReview {
	if remaining > 0 {
		return ForwardOnly
	}
	return EndRetention
}

// Acknowledgment is the evidence that the user saw when choosing Leave or Keep.
type Acknowledgment struct {
	SourceDecisionKey         string `json:"sourceDecisionKey"`
	EvidenceVersion           int64  `json:"evidenceVersion"`
	WinnerVersion             int64  `json:"winnerVersion"`
	DecisionResolutionVersion int64  `json:"decisionResolutionVersion"`
	EvidenceDigest            string `json:"evidenceDigest"`
	UnknownCount              int64  `json:"unknownCount"`
}

func (a Acknowledgment) versions() Versions {
	return Versions{a.EvidenceVersion, a.WinnerVersion, a.DecisionResolutionVersion}
}

// IntentRequest is the body of a safety-control request. Get one from [ParseIntent] or [View.Intent].
type IntentRequest struct {
	Kind                Kind           `json:"kind"`
	PlanID              string         `json:"planId"`
	Target              Target         `json:"target"`
	CapturedRound       int64          `json:"capturedRound"`
	ExpectedSlotVersion int64          `json:"expectedSlotVersion"`
	Correlation         string         `json:"correlation"`
	Cause               Cause          `json:"cause"`
	Payload             string         `json:"payload,omitzero"`
	Acknowledgment      Acknowledgment `json:"acknowledgment,omitzero"` // Leave and Keep only
	Review              KeepReview     `json:"review,omitzero"`         // Keep only
}
