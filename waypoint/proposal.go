package waypoint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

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

// checkSize is for what is proposed. The reverse of a plan is as large as the earlier
// values happen to be, and is never refused for that.
func checkSize(changes []Change) error {
	if len(changes) == 0 || len(changes) > MaxSteps {
		return invalidProposal("a plan has 1 to %d steps", MaxSteps)
	}
	items, size := 0, 0
	for _, change := range changes {
		if items += max(1, len(change.Rows)) * max(1, len(change.fields())); items > MaxChanges {
			return invalidProposal("a plan changes at most %d fields", MaxChanges)
		}
		if size += change.size(); size > MaxPlanSize {
			return invalidProposal("a plan's values take at most %d bytes", MaxPlanSize)
		}
	}
	return nil
}

// compile holds changes to the manifest and to what a client will run.
func (h *Host) compile(changes []Change) (steps []step, err error) {
	stepIDs, touched := map[string]bool{}, map[[2]string]bool{}
	for i, change := range changes {
		change.ID = cmp.Or(change.ID, "s"+strconv.Itoa(i+1))
		s, err := h.compileStep(change)
		for _, row := range s.Rows {
			err = cmp.Or(err, need(!touched[[2]string{s.Resource, row}], fmt.Sprintf("the plan already changes the row %q", row)))
			touched[[2]string{s.Resource, row}] = true
		}
		err = cmp.Or(err,
			need(!stepIDs[s.ID], "another step has the same id"),
			need(s.Undo != UndoNone || i == len(changes)-1, s.Operation+" cannot be undone, so it must be the last step"))
		if err != nil {
			return nil, invalidProposal("step %d: %v", i+1, err)
		}
		stepIDs[s.ID] = true
		steps = append(steps, s)
	}
	return steps, nil
}

// size is about how many bytes the change's request will have.
func (c Change) size() int {
	size := max(1, len(c.Rows)) * c.Values.size()
	for _, values := range c.PerRow {
		size += values.size()
	}
	return size
}

func (c Change) fields() []string {
	names := slices.Collect(maps.Keys(c.Values))
	for _, values := range c.PerRow {
		names = slices.AppendSeq(names, maps.Keys(values))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (h *Host) compileStep(c Change) (step, error) {
	o, fields := h.operations[c.Operation], c.fields()
	stray := func(row string) bool { return !slices.Contains(c.Rows, row) }
	err := cmp.Or(
		need(o.Writes(), fmt.Sprintf("the manifest has no operation %q that writes", clip(c.Operation, 100))),
		need(tokenPattern.MatchString(c.ID), "a step id has 1 to 128 letters, digits or ._~-"),
		need(o.Kind != KindCreate || len(c.Rows) == 0, o.ID+" takes no row"),
		need(o.Kind != KindBulk || len(c.Rows) > 0, o.ID+" needs rows"),
		need(o.Kind == KindCreate || o.Kind == KindBulk || len(c.Rows) == 1, o.ID+" takes one row"),
		need(o.Kind != KindUpdate || len(fields) > 0, o.ID+" needs values"),
		need(!slices.ContainsFunc(sortedKeys(c.PerRow), stray) && !slices.ContainsFunc(sortedKeys(c.Versions), stray), "values or a version name a row that the step does not"))
	for _, row := range c.Rows {
		usable := row != "" && len(row) <= maxRowID && utf8.ValidString(row) && safePath(withRows("/"+rowPlaceholder, []string{row}))
		err = cmp.Or(err, need(usable, fmt.Sprintf("%q cannot be a row id, which is one path segment of at most %d bytes", clip(row, 100), maxRowID)))
	}
	s := step{
		Step: Step{
			ID: c.ID, Operation: o.ID, Resource: o.Resource, Rows: slices.Clone(c.Rows), Fields: fields,
			View: withRows(o.View, c.Rows[:min(1, len(c.Rows))]), Tier: Low, Undo: o.Undo, StepUp: o.StepUp,
		},
		Kind: o.Kind, Method: o.Method, Path: withRows(o.Path, c.Rows), Values: map[string]Values{}, Pinned: maps.Clone(c.Versions),
	}
	for _, field := range fields {
		tier := o.Fields[field]
		err = cmp.Or(err, need(tier == Low || tier == Sensitive, fmt.Sprintf("the field %q is human-only or unknown to %s", clip(field, 100), o.ID)))
		if tier == Sensitive {
			s.Tier = Sensitive
		}
	}
	for _, row := range s.targets() {
		values := Values{}
		maps.Copy(values, c.Values)
		maps.Copy(values, c.PerRow[row])
		for _, field := range fields {
			if err == nil && !values[field].IsValid() {
				err = fmt.Errorf("the field %q needs a JSON value for every row", field)
			}
			values[field] = values[field].Clone()
		}
		s.Values[row] = values
	}
	return s, err
}

// targets are the keys of Values.
func (s *step) targets() []string {
	if s.Kind == KindCreate {
		return []string{""}
	}
	return s.Rows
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

func (s Session) protects() bool { return slices.Contains(s.agreement.Capabilities, CapPlanRecovery) }
