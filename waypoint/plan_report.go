package waypoint

import (
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// Report is a plan as the application sees it. Its values before and after may be
// sensitive, and so may an outcome's Reason: show them to people, not to an agent.
type Report struct {
	ID             string
	Principal      string // whom its reads and steps are made as
	ConversationID string // empty for a plan from [Host.Propose]
	Proposer       receipts.Counterparty
	CreatedAt      time.Time

	State    PlanState
	Phase    recovery.Phase // empty on a legacy or timed plan
	Revision int64
	Settled  bool // no step of it is still to be sent
	Sealed   bool
	Reason   string

	Digest       string
	Heading      string
	Steps        []StepReport
	Start, End   time.Time // of a timed plan
	Stage        Stage
	Irreversible bool

	UndoPlanID     string
	ContinuationID string
	PartIDs        []string // the plans that started and ended a timed plan

	// Receipts are the ids of the plan's receipts, oldest first. Their planDigest is the
	// SHA-256 of Salt, "." and Digest.
	Receipts []string
	Salt     string

	// Checkable says that Digest rests only on what the proposer gave or can read. If not,
	// Digest and Salt would let an agent test guesses of a row's version.
	Checkable bool
}

// StepReport is a step and what became of it.
type StepReport struct {
	Step
	Items   []ConfirmationItem // before and after, in words; none on a draft
	Truth   recovery.Truth
	Outcome *Outcome // nil until the business API has answered
	Receipt string   // of the outcome
}

func (h *Host) report(p *plan, err error) (Report, error) {
	if err != nil {
		return Report{}, err
	}
	r := Report{
		ID: p.ID, Principal: p.Principal, ConversationID: p.Conversation, Proposer: p.Proposer, CreatedAt: time.UnixMilli(p.CreatedAt),
		State: p.state(), Revision: p.revision(), Reason: p.Reason, Digest: p.Digest, Heading: h.heading(p),
		Settled:    p.settled(),
		UndoPlanID: p.UndoPlan, ContinuationID: p.Continuation, Receipts: p.Receipts, Salt: p.Salt,
		Checkable: !slices.ContainsFunc(p.Steps, func(s step) bool { return !s.Public }),
	}
	var view recovery.View
	if p.Recovery != nil {
		view = p.Recovery.View()
		r.Phase, r.Sealed = view.Phase, view.Sealed
	}
	if w := p.Window; w != nil {
		r.Start, r.End, r.Stage, r.PartIDs = instant(w.Start), instant(w.End), w.Stage, w.Parts
	}
	for i := range p.Steps {
		s := &p.Steps[i]
		told := StepReport{Step: s.Step, Truth: recovery.NotDone, Outcome: s.Outcome, Receipt: s.Receipt}
		switch {
		case view.Steps != nil:
			told.Truth = view.Steps[i].Truth
		case s.progress() == recovery.Succeeded:
			told.Truth = recovery.Done
		case s.progress() == recovery.InFlight, p.state() == Submitted:
			told.Truth = recovery.Unknown // a timed plan's truths are in its parts
		}
		if p.Digest != "" {
			told.Items = h.items(s)
		}
		r.Steps, r.Irreversible = append(r.Steps, told), s.Undo == UndoNone
	}
	return r, nil
}

func instant(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}
