package waypoint

import (
	"slices"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// plan is the stored form of a plan. A protected plan's state and revision are in
// Recovery; a legacy or timed plan's are here.
type plan struct {
	ID           string                `json:"id"`
	Principal    string                `json:"principal"`
	Conversation string                `json:"conversation,omitzero"`
	Message      string                `json:"message,omitzero"` // the one that shows it; with none it is not announced
	Protocol     string                `json:"protocol"`
	CreatedAt    int64                 `json:"createdAt"`
	ChangedAt    int64                 `json:"changedAt"`
	Proposal     string                `json:"proposal,omitzero"` // the key that makes [Host.Propose] idempotent
	Proposer     receipts.Counterparty `json:"proposer,omitzero"`

	Steps    []step  `json:"-"`
	Progress string  `json:"progress"`        // a digit for each step
	Digest   string  `json:"digest,omitzero"` // empty on a draft
	Window   *window `json:"window,omitzero"` // only on a timed plan

	Recovery *recovery.State `json:"recovery,omitzero"`
	State    PlanState       `json:"state,omitzero"`
	Revision int64           `json:"revision,omitzero"`
	Reason   string          `json:"reason,omitzero"`

	Confirmation *ConfirmationRecord `json:"confirmation,omitzero"`
	Token        token               `json:"token,omitzero"`

	OnServer  bool  `json:"onServer,omitzero"`
	Lease     int64 `json:"lease,omitzero"`    // when a draft or a silent run is given up
	NotAfter  int64 `json:"notAfter,omitzero"` // no step starts from then on
	ReadBacks int   `json:"readBacks,omitzero"`
	Resumed   int   `json:"resumed,omitzero"` // each time can add receipts

	Reverses     string `json:"reverses,omitzero"`
	UndoPlan     string `json:"undoPlan,omitzero"`
	Continuation string `json:"continuation,omitzero"`
	PartOf       string `json:"partOf,omitzero"` // the timed plan that this one starts or ends

	Salt     string   `json:"salt"`
	Receipts []string `json:"receipts,omitempty"`
	Due      int64    `json:"due,omitzero"`

	protected bool       // until the plan is first stored
	seen      appearance // as loaded
}

// step is a [Step] with all that is needed to freeze it again, and what became of it.
type step struct {
	Step
	Kind   Kind              `json:"kind"`
	Method string            `json:"method"`
	Path   string            `json:"path"`
	Values map[string]Values `json:"values"`           // by row; a create's row is ""
	Pinned map[string]string `json:"pinned,omitempty"` // versions that the step must not be moved off
	Names  map[string]string `json:"names,omitempty"`  // of the rows, for people
	Found  *Rows             `json:"found,omitzero"`
	Public bool              `json:"public,omitzero"` // a read gives out the versions in Found

	SentAt   int64             `json:"sentAt,omitzero"`
	Doubt    bool              `json:"doubt,omitzero"` // its sender has stopped waiting
	Outcome  *Outcome          `json:"outcome,omitzero"`
	Produced map[string]string `json:"produced,omitempty"` // versions by row; empty where none was given
	Receipt  string            `json:"receipt,omitzero"`

	known  recovery.Progress // while it is not loaded
	stored stepVersion
}

func (s *step) progress() recovery.Progress {
	switch {
	case !s.loaded():
		return s.known
	case s.Outcome != nil && s.Outcome.Status/100 == 2:
		return recovery.Succeeded
	case s.Outcome != nil:
		return recovery.Failed
	case s.SentAt != 0:
		return recovery.InFlight
	default:
		return recovery.Unstarted
	}
}

// count returns how many steps have come exactly so far.
func (p *plan) count(progress recovery.Progress) (n int) {
	for i := range p.Steps {
		if p.Steps[i].progress() == progress {
			n++
		}
	}
	return n
}

// inFlight returns the position of the step that was sent and has no outcome, or -1.
// Steps go in order, so there is one at most.
func (p *plan) inFlight() int {
	return slices.IndexFunc(p.Steps, func(s step) bool { return s.progress() == recovery.InFlight })
}

var phaseStates = map[recovery.Phase]PlanState{
	recovery.PhaseProposal:        Proposed,
	recovery.PhaseInitialReview:   AwaitingConfirmation,
	recovery.PhaseForwardActive:   Running,
	recovery.PhaseReadback:        NeedsAttention,
	recovery.PhaseCompleted:       Completed,
	recovery.PhaseCancelled:       Cancelled,
	recovery.PhaseLeftKnown:       Completed,
	recovery.PhaseLeftUnconfirmed: NeedsAttention,
	recovery.PhaseLeftReopened:    NeedsAttention,
}

func (p *plan) state() PlanState {
	if p.Recovery == nil {
		return p.State
	}
	if state, known := phaseStates[p.Recovery.Phase]; known {
		return state
	}
	return NeedsAttention
}

func (p *plan) unconfirmed() bool { return p.state() == Proposed || p.state() == AwaitingConfirmation }

func (p *plan) settled() bool {
	return !p.unconfirmed() && p.state() != Running && p.state() != Undoing
}

// wantsDecision leaves out a plan that its user has knowingly left.
func (p *plan) wantsDecision() bool {
	return p.state() == NeedsAttention && (p.Recovery == nil || p.Recovery.Phase != recovery.PhaseLeftUnconfirmed)
}

func (p *plan) revision() int64 {
	if p.Recovery != nil {
		return p.Recovery.Revision
	}
	return p.Revision
}

// touch raises the revision, as every change to the record must.
func (p *plan) touch() {
	if p.Recovery != nil {
		p.Recovery.Touch()
	} else {
		p.Revision++
	}
}

// move changes a legacy or timed plan's state.
func (p *plan) move(state PlanState, reason string) {
	p.State, p.Reason = state, reason
	p.touch()
}

func (p *plan) operations() []string {
	ids := make([]string, len(p.Steps))
	for i := range p.Steps {
		ids[i] = p.Steps[i].Operation
	}
	return ids
}

func (p *plan) stepUps() (n int) {
	for i := range p.Steps {
		if p.Steps[i].StepUp {
			n++
		}
	}
	return n
}
