package waypoint

import (
	"cmp"
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

var errCannotUndo = refused("cannot-undo")

// Undo proposes the reverse of what a protected plan did, as a new plan with its own
// confirmation, and returns that plan. Each step is bound to the version that the
// first plan left, so it never overwrites a later edit. A repeat returns the same plan.
func (s Session) Undo(ctx context.Context, planID string) (PlanRecord, error) {
	return s.followUp(ctx, planID, func(p *plan) *string { return &p.UndoPlan }, func(p *plan) (*plan, error) {
		undo, err := s.host.reversal(ctx, p)
		if err == nil && len(undo.Steps) == 0 {
			err = errCannotUndo.because("the plan did nothing that can be undone")
		}
		return undo, err
	})
}

// Continue proposes the steps that a stopped protected plan did not do, as a new
// plan with its own confirmation, and returns that plan. A repeat returns the same plan.
func (s Session) Continue(ctx context.Context, planID string) (PlanRecord, error) {
	return s.followUp(ctx, planID, func(p *plan) *string { return &p.Continuation }, func(p *plan) (*plan, error) {
		if undo, err := s.host.standing(ctx, p.UndoPlan); err != nil || undo != nil {
			return nil, cmp.Or[error](err, errPlanState.because("the plan is being undone"))
		}
		rest := s.host.offspring(p)
		rest.Reverses = p.Reverses
		for _, s := range p.Steps {
			if s.progress() != recovery.Succeeded {
				rest.Steps = append(rest.Steps, s.unsent())
			}
		}
		if len(rest.Steps) == 0 {
			return nil, errPlanState.because("every step is done")
		}
		return rest, nil
	})
}

func (s step) unsent() step {
	s.SentAt, s.Doubt, s.Outcome, s.Produced, s.Receipt = 0, false, nil, nil, ""
	return s
}

// offspring is an empty plan of p's family.
func (h *Host) offspring(p *plan) *plan {
	child := h.blankPlan(h.derivedID(p), p.Principal)
	child.Conversation, child.Protocol, child.Proposer, child.protected = p.Conversation, p.Protocol, p.Proposer, p.Recovery != nil
	return child
}

// standing returns an earlier follow-up, unless it has ended with nothing done.
func (h *Host) standing(ctx context.Context, id string) (*plan, error) {
	if id == "" {
		return nil, nil
	}
	p, err := h.currentPlan(ctx, id, allSteps)
	if err != nil {
		return nil, err
	}
	if p = h.freshest(ctx, p); p.unconfirmed() || p.state() == Running || p.count(recovery.Succeeded)+p.count(recovery.InFlight) > 0 {
		return p, nil
	}
	return nil, nil
}

// checkFollowUp says why no plan can be made from p.
func (p *plan) checkFollowUp() error {
	if p.Recovery == nil {
		return errLegacyPlan
	}
	switch view := p.Recovery.View(); {
	case view.Sealed:
		return refused(string(recovery.ErrSealed)).because("the plan was kept as it is")
	case view.ExecutionID == "" || p.Recovery.Live():
		return errPlanState.because("the plan has not run to an end")
	case *view.UnknownCount > 0:
		return errPlanState.because("what became of a step is unknown")
	}
	return nil
}

// followUp stores the plan that derive makes from another, and notes it there at link.
func (s Session) followUp(ctx context.Context, planID string, link func(*plan) *string, derive func(*plan) (*plan, error)) (PlanRecord, error) {
	h := s.host
	seen, err := s.plan(ctx, planID, allSteps)
	if err == nil {
		err = seen.checkFollowUp()
	}
	if err != nil {
		return PlanRecord{}, err
	}
	next, err := h.standing(ctx, *link(seen))
	if err != nil || next != nil {
		return recordOf(next, err)
	}
	if next, err = derive(seen); err == nil {
		err = h.permit(ctx, s.principal, next.operations()...)
	}
	if err == nil && h.config.Rows != nil {
		next.Steps, err = h.observe(ctx, s.principal, next.Steps)
	}
	if err != nil {
		return PlanRecord{}, err
	}

	locks := []string{planLock(planID), conversationLock(seen.Conversation)}
	p, err := h.changePlanUnder(ctx, locks, planID, allSteps, func(tx storage.Tx, p *plan) error {
		switch {
		case *link(p) != *link(seen):
			return errNothingToDo // a twin request was quicker
		case p.UndoPlan != seen.UndoPlan:
			return errPlanState.because("the plan is being undone")
		}
		if err := cmp.Or(p.checkFollowUp(), checkRoomInFamily(tx, p.ID)); err != nil {
			return err
		}
		*link(p) = next.ID
		p.touch()
		// The new plan is announced last, so that it is the plan on show.
		return errors.Join(h.savePlan(tx, p), h.store(tx, *next))
	})
	if err != nil {
		return PlanRecord{}, err
	}
	return recordOf(h.readPlan(ctx, *link(p), allSteps))
}

// store saves a new plan, on a message of its own if it has a conversation.
func (h *Host) store(tx storage.Tx, p plan) error {
	if p.Conversation == "" {
		h.open(&p)
		return h.savePlan(tx, &p)
	}
	c, err := loadConversation(tx, p.Principal, p.Conversation)
	if err == nil {
		err = h.postPlan(tx, c, &p)
	}
	if err != nil {
		return err
	}
	return h.saveConversation(tx, c)
}
