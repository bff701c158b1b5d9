package recovery

// PlanIntentReply answers an [IntentRequest]. It travels with status 200 whatever its Result.
type PlanIntentReply struct {
	PlanID                 string        `json:"planId"`
	Kind                   Kind          `json:"kind"`
	CapturedRound          int64         `json:"capturedRound"`
	Correlation            string        `json:"correlation"`
	EffectiveRound         int64         `json:"effectiveRound"`
	SlotVersion            int64         `json:"slotVersion"`
	ResolvedTarget         string        `json:"resolvedTarget,omitzero"`
	RequestedTargetApplied *bool         `json:"requestedTargetApplied,omitzero"`
	Replacement            *Target       `json:"replacement,omitzero"`
	Result                 Result        `json:"result"`
	Keys                   []string      `json:"keys"` // names of the sentences that a client shows
	Winner                 *Winner       `json:"winner,omitzero"`
	Phase                  Phase         `json:"phase"`
	SafetyApplied          *bool         `json:"safetyApplied,omitzero"`
	DispositionApplied     *bool         `json:"dispositionApplied,omitzero"`
	ForwardClosed          bool          `json:"forwardClosed,omitzero"`
	Count                  *int64        `json:"count,omitzero"`
	RequestKey             string        `json:"requestKey,omitzero"`
	SavedDisposition       *Disposition  `json:"savedDisposition,omitzero"`
	FinalHistory           *FinalHistory `json:"finalHistory,omitzero"`
}

// Result is the short answer to an intent.
type Result string

// The results that this profile gives. A Keep that succeeds is ResultAlreadyKept, even the first time.
const (
	ResultApplied        Result = "applied"
	ResultAlreadyClosed  Result = "already-closed"
	ResultAlreadyStopped Result = "already-stopped"
	ResultDefeated       Result = "defeated"
	ResultSuperseded     Result = "superseded"
	ResultNeedsReview    Result = "needs-review"
	ResultConflict       Result = "conflict"
	ResultUnavailable    Result = "unavailable"
	ResultInvalidTarget  Result = "invalid-target"
	ResultRefused        Result = "refused"
	ResultAlreadyKept    Result = "already-kept"
	ResultSealed         Result = "sealed"
)

// Disposition is how a Leave closed the plan. Count is the number of unknown
// steps or, if there were none, of all steps.
type Disposition struct {
	Phase Phase `json:"phase"`
	Count int64 `json:"count"`
}

// FinalHistory is added to every reply once the plan is sealed.
type FinalHistory struct {
	Winner                 Winner   `json:"winner"`
	KeptFact               KeptFact `json:"keptFact"`
	Relation               string   `json:"relation,omitzero"`
	RequestedTargetApplied *bool    `json:"requestedTargetApplied,omitzero"`
	ContradictedAfterSeal  []string `json:"contradictedAfterSeal,omitempty"`
}

// KeptFact records the Keep that sealed a plan.
type KeptFact struct {
	KeepEffect KeepEffect `json:"keepEffect"`
	ActorCause Cause      `json:"actorCause"`
	Round      int64      `json:"round"`
}

// KeepEffect says what a Keep ended.
type KeepEffect string

// The four ways to be kept.
const (
	ForwardClosed  KeepEffect = "forward-closed"  // a stopped plan, with steps that never started
	DecisionClosed KeepEffect = "decision-closed" // a stopped plan, with none
	RetentionEnded KeepEffect = "retention-ended" // a completed plan
	LeaveCompleted KeepEffect = "leave-completed" // a plan already left
)

// Effect is what resolving an intent did to the state.
type Effect int

// The three sorts of answer.
const (
	Plain    Effect = iota // nothing changed; replays are plain too
	Recorded               // the intent was stored in its slot, and decided nothing
	Applied                // the intent was stored and took effect
)

// A verdict is one row of a decision table: the part of a reply that the row
// chooses, and what is to be stored.
type verdict struct {
	PlanIntentReply
	effect Effect
}

func plain(result Result, keys ...string) verdict {
	return verdict{PlanIntentReply{Result: result, Keys: keys}, Plain}
}

func recorded(result Result, keys ...string) verdict {
	return verdict{PlanIntentReply{Result: result, Keys: keys}, Recorded}
}

func applied(result Result, keys ...string) verdict {
	return verdict{PlanIntentReply{Result: result, Keys: keys}, Applied}
}

func alreadyStopped(more ...string) verdict {
	return recorded(ResultAlreadyStopped, append([]string{"currentStopped", "alreadyStoppedNeedsDecision"}, more...)...)
}

// safe says that the run was halted and the user has yet to decide.
func (v verdict) safe() verdict {
	v.SafetyApplied, v.DispositionApplied = new(true), new(false)
	return v
}

// decided says that the user's decision was saved.
func (v verdict) decided() verdict {
	v.SafetyApplied, v.DispositionApplied = new(false), new(true)
	return v
}

func (v verdict) quoting(saved Disposition) verdict {
	v.SavedDisposition = &saved
	return v
}
