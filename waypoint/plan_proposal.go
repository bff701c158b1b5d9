package waypoint

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

const (
	draftTimeout = 120 * time.Second
	maxRowID     = 512

	// noConversation stands in a plan's record for the conversation that it does not have.
	noConversation = "none"
)

// Proposal is what somebody would like done. The host turns it into exact requests
// and words the confirmation itself.
type Proposal struct {
	Changes []Change `json:"changes"`

	// With either time it is a timed plan: the values are set at Start (zero: on
	// confirmation), and the earlier ones put back at End (zero: never).
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end,omitzero"`

	// Draft has the user's client read the rows, even though the host could.
	Draft bool `json:"-"`

	// Proposer is the outside agent that asked, for the receipts.
	Proposer receipts.Counterparty `json:"-"`
}

// Change is one step of a [Proposal]. A step cannot use what an earlier one returns,
// so no two may touch the same row.
type Change struct {
	ID        string            `json:"id,omitzero"` // empty is s1, s2 and so on
	Operation string            `json:"operation"`
	Rows      []string          `json:"rows,omitempty"`     // none for a create, and one unless it is a bulk
	Values    Values            `json:"values,omitempty"`   // for every row
	PerRow    map[string]Values `json:"perRow,omitempty"`   // for single rows, over Values
	Versions  map[string]string `json:"versions,omitempty"` // by row: refuse if it has moved on from this one; see Config.Rows
}

// newPlan checks a proposal and reads its rows if the host can. It stores nothing.
func (h *Host) newPlan(ctx context.Context, principal string, proposal Proposal, protected bool) (*plan, error) {
	if !h.has(CapPlans) {
		return nil, invalidProposal("this host makes no plans")
	}
	p := h.blankPlan(h.newID("plan"), principal)
	err := checkSize(proposal.Changes)
	if err != nil {
		return nil, err
	}
	if p.Steps, err = h.compile(proposal.Changes); err != nil {
		return nil, err
	}
	if p.Window, err = h.newWindow(p, proposal); err != nil {
		return nil, err
	}
	p.Proposer, p.protected = proposal.Proposer, protected && p.Window == nil
	if err := h.permit(ctx, principal, p.operations()...); err != nil {
		return nil, err
	}
	if h.config.Rows != nil && !proposal.Draft {
		found, err := h.readRows(ctx, principal, p.Steps)
		if err = cmp.Or(err, h.checkPins(p.Steps, found)); err == nil {
			p.Steps, err = h.withFound(p.Steps, found)
		}
		return p, err
	}
	for i := range p.Steps {
		s := &p.Steps[i]
		read, readable := h.planningRead(s.Resource)
		switch {
		case s.Kind == KindCreate:
			read.Path, s.Found = s.Path, &Rows{} // there is nothing to read, but every step of a draft has a template
		case !readable:
			return nil, invalidProposal("the manifest has no planning read for %s", s.Resource)
		}
		s.PlanningRead = &ReadTemplate{Method: "GET", Path: withRows(read.Path, s.Rows), Rows: s.Rows, Fields: s.Fields}
	}
	return p, nil
}

func (h *Host) blankPlan(id, principal string) *plan {
	return &plan{ID: id, Principal: principal, Protocol: version10, CreatedAt: h.now(), Salt: h.newID("salt")}
}

// open gives a new plan its first state: final if all its rows are known, else a draft.
func (h *Host) open(p *plan) {
	p.Steps = slices.Clone(p.Steps) // a transaction may run again
	final := h.freeze(p)
	origin := recovery.Origin{PlanID: p.ID, ConversationID: cmp.Or(p.Conversation, noConversation), Generation: h.newID("gen")}
	switch {
	case p.protected && final:
		p.Recovery = recovery.NewInReview(origin, h.review(p))
	case p.protected:
		p.Recovery = recovery.New(origin)
	case final:
		p.move(AwaitingConfirmation, p.Reason)
	default:
		p.move(Proposed, "")
	}
	if final {
		h.issue(p)
	} else {
		p.Lease = h.after(draftTimeout)
	}
}

// attach stores a new plan and shows it on a message. The caller saves the node.
func (h *Host) attach(tx storage.Tx, c *conversation, n *node, p plan) error {
	if err := h.countPlan(c, p.ID); err != nil {
		return err
	}
	p.Conversation, p.Message, p.Protocol, c.NewestPlan = c.ID, n.Message.ID, c.Protocol, p.ID
	tx.Put(c.key("family")+family(p.ID), Value(family(p.ID)))
	h.open(&p)
	if err := h.savePlan(tx, &p); err != nil {
		return err
	}
	for _, read := range p.planningReads() {
		announce(tx, c.ID, read)
	}
	block, err := h.announceBlock(tx, c, n.Number, n.Message.ID, Block{Fallback: h.heading(&p), Body: PlanLink{p.ID}})
	n.Message.Blocks = append(n.Message.Blocks, block)
	return err
}

// postPlan stores a new plan and shows it on a message of its own. It does not check
// for room, so that a full conversation never stands in the way of an undo.
func (h *Host) postPlan(tx storage.Tx, c *conversation, p *plan) error {
	n := c.grow(h.newMessage(RoleAssistant, StatusCompleted))
	announce(tx, c.ID, staleConversation)
	if err := h.attach(tx, c, n, *p); err != nil {
		return err
	}
	return c.saveNode(tx, n)
}

// Propose puts a plan to the user in a conversation, with no assistant involved.
func (s Session) Propose(ctx context.Context, conversationID string, proposal Proposal) (planID string, err error) {
	p, err := s.host.newPlan(ctx, s.principal, proposal, s.protects())
	if err != nil {
		return "", err
	}
	err = s.host.changeConversation(ctx, s.principal, conversationID, func(tx storage.Tx, c *conversation) error {
		if c.Mode == modeFormFill {
			return errFormReply
		}
		if err := s.host.checkRoom(c); err != nil {
			return err
		}
		return s.host.postPlan(tx, c, p)
	})
	if err != nil {
		return "", err
	}
	return p.ID, nil
}
