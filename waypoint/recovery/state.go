package recovery

// State is everything that the profile knows about one plan. Its JSON is the
// stored form. Read the fields freely, and change them only through the methods.
type State struct {
	Origin
	Phase     Phase         `json:"phase"`
	Revision  int64         `json:"revision"` // raised by every change
	Round     int64         `json:"round"`    // raised only by an opening
	Reviews   []review      `json:"reviews,omitempty"`
	Execution *execution    `json:"execution,omitzero"` // at most one, ever
	Versions  Versions      `json:"versions"`
	Baseline  Versions      `json:"baseline,omitzero"` // the versions when this round opened
	Slots     PerKind[slot] `json:"slots,omitzero"`
	Winner    *decision     `json:"winner,omitzero"`
	Join      *join         `json:"join,omitzero"`
	Kept      *KeptFact     `json:"kept,omitzero"`  // the seal; it freezes Winner and Join too
	Late      []string      `json:"late,omitempty"` // steps contradicted after the seal
}

// Origin holds the ids that a plan is born with.
type Origin struct {
	PlanID         string `json:"planId"`
	ConversationID string `json:"conversationId"`
	Generation     string `json:"generation"`
}

// New returns the state of a draft.
func New(origin Origin) *State {
	return &State{Origin: origin, Phase: PhaseProposal, Revision: 1, Round: 1}
}

// NewInReview returns the state of a plan that is final from the start.
func NewInReview(origin Origin, first Review) *State {
	s := New(origin)
	s.addReview(first)
	return s
}

// Live reports whether the plan was accepted and has neither completed nor been fenced.
func (s *State) Live() bool { return s.Execution != nil && s.Execution.Result == running }

// Sealed reports whether a Keep has closed the record for good.
func (s *State) Sealed() bool { return s.Kept != nil }

// Touch raises the revision. Call it when another part of the plan's record
// changes, such as its token: a client rejects two records of one revision that differ.
func (s *State) Touch() { s.Revision++ }

// A slot remembers the intents of one kind.
type slot struct {
	Version     int64  `json:"version,omitzero"`     // never reset
	Last        *entry `json:"last,omitzero"`        // of this round
	LastApplied *entry `json:"lastApplied,omitzero"` // of any round
}

// An entry is an intent together with the reply that it was given.
type entry struct {
	Identity identity        `json:"identity"`
	Reply    PlanIntentReply `json:"reply"`
}

func (e *entry) is(id identity) bool { return e != nil && e.Identity == id }

// Two intents of one kind with the same identity are one intent, whoever sent them and why.
type identity struct {
	Round          int64          `json:"round"`
	Target         string         `json:"target"`
	Payload        string         `json:"payload,omitzero"`
	Acknowledgment Acknowledgment `json:"acknowledgment,omitzero"`
	Review         KeepReview     `json:"review,omitzero"`
}

// A decision is a round's winner. Its methods take nil to mean that there is none.
type decision struct {
	Winner
	Saved *Disposition `json:"saved,omitzero"` // of a Leave that closed
}

func (d *decision) stopOrCancel() bool    { return d != nil && !d.Kind.disposes() }
func (d *decision) leaveThatFenced() bool { return d != nil && d.Kind == Leave && d.Saved == nil }
func (d *decision) leaveThatClosed() bool { return d != nil && d.Saved != nil }

func (d *decision) public() *Winner {
	if d == nil {
		return nil
	}
	return new(d.Winner)
}
