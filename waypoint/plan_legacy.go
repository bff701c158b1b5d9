package waypoint

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

var (
	errProtectedPlan = refused("protected-plan")
	errLegacyPlan    = refused("legacy-plan")
	errPlanState     = refused("plan-state")
)

// advance moves a legacy plan on after a step's outcome.
func (p *plan) advance(applied bool) {
	switch {
	case p.State == Running && !applied:
		p.move(NeedsAttention, "A step failed.")
	case p.State == Running && p.count(recovery.Succeeded) == len(p.Steps):
		p.move(Completed, p.Reason)
	default:
		p.touch()
	}
}

// followUndo keeps a legacy plan in step with the plan that undoes it.
func (p *plan) followUndo(undo *plan) {
	switch undo.State {
	case Completed:
		p.move(Undone, undo.Reason)
	case NeedsAttention:
		p.move(NeedsAttention, "The undo did not finish.")
	default:
		p.move(Undoing, "")
	}
}

func (s Session) legacyPlan(ctx context.Context, id string) (*plan, error) {
	p, err := s.plan(ctx, id, allSteps)
	if err == nil && p.Recovery != nil {
		return nil, errProtectedPlan
	}
	return p, err
}

// Stop ends a legacy plan: it cancels one that is unconfirmed, and starts the undo
// of one that has run. A timed plan never starts or, if it has, ends now.
func (s Session) Stop(ctx context.Context, planID string) (PlanRecord, error) {
	p, err := s.legacyPlan(ctx, planID)
	if err == nil {
		p, err = s.host.stopLegacy(ctx, s.principal, p)
	}
	if err == nil && p.State == NeedsAttention && p.UndoPlan != "" {
		return s.RetryUndo(ctx, planID)
	}
	return recordOf(p, err)
}

// stopLegacy works out the undo before its transaction, and starts over if a step
// has ended meanwhile.
func (h *Host) stopLegacy(ctx context.Context, by string, seen *plan) (*plan, error) {
	for {
		var undo *plan
		var noUndo error
		if seen.undoable() {
			undo, noUndo = h.reversal(ctx, seen)
		}
		moved := false
		p, err := h.changePlan(ctx, seen.ID, func(tx storage.Tx, p *plan) error {
			if moved = p.Revision != seen.Revision; moved {
				return errNothingToDo
			}
			if err := h.stop(tx, p, undo, noUndo); err != nil {
				return err
			}
			return h.attestStop(ctx, tx, p, by)
		})
		if err != nil || !moved {
			return p, err
		}
		seen = p
	}
}

// haltLegacy ends a plan that is unconfirmed or running, and undoes nothing.
func (p *plan) haltLegacy(reason string) {
	if p.unconfirmed() {
		p.move(Cancelled, reason)
	} else {
		p.move(NeedsAttention, reason)
	}
}

func (p *plan) undoable() bool {
	return p.UndoPlan == "" && p.Reverses == "" && (p.State == Running || p.State == Completed || p.State == NeedsAttention)
}

func (h *Host) stop(tx storage.Tx, p, undo *plan, noUndo error) error {
	switch {
	case p.unconfirmed():
		p.move(Cancelled, "")
		return nil
	case p.Window != nil:
		return p.cancelWindow()
	case p.State == NeedsAttention && p.inFlight() >= 0:
		return errNothingToDo
	case p.State == Running && p.inFlight() >= 0:
		p.move(NeedsAttention, "Stopped. Nothing can be undone until the outcome of the last step is known.")
		return nil
	case p.State == Running && (undo == nil || noUndo != nil):
		p.move(NeedsAttention, "Stopped, and not undone.")
		return nil
	case noUndo != nil:
		return noUndo
	case undo == nil:
		return errNothingToDo
	}
	started := *undo
	started.Message = p.Message
	h.freeze(&started)
	h.renew(&started)
	if started.move(Running, undo.Reason); len(started.Steps) == 0 {
		started.move(Completed, undo.Reason)
	}
	p.UndoPlan = started.ID
	p.followUndo(&started)
	// The undo is announced last, so that it is the plan on show.
	return errors.Join(h.savePlan(tx, p), h.savePlan(tx, &started))
}

// Resume lets a legacy plan that needs attention run again, from the step that failed.
func (s Session) Resume(ctx context.Context, planID string) (PlanRecord, error) {
	if _, err := s.legacyPlan(ctx, planID); err != nil {
		return PlanRecord{}, err
	}
	return recordOf(s.host.changePlan(ctx, planID, func(_ storage.Tx, p *plan) error {
		switch {
		case p.State == Running:
			return errNothingToDo
		case p.State != NeedsAttention || p.UndoPlan != "":
			return errPlanState.because("only a plan that needs attention, and is not being undone, can be resumed")
		case p.inFlight() >= 0:
			return errPlanState.because("the outcome of a step is unknown, and it is never sent twice")
		case p.Resumed >= MaxFollowUps:
			return full("follow-ups").because("a plan may be resumed %d times", MaxFollowUps)
		}
		p.Resumed++
		for i := range p.Steps {
			if step := &p.Steps[i]; step.progress() == recovery.Failed {
				step.SentAt, step.Doubt, step.Outcome = 0, false, nil
			}
		}
		p.move(Running, "")
		p.advance(true)
		s.host.renew(p)
		return nil
	}))
}

// RetryUndo resumes a legacy plan's undo.
func (s Session) RetryUndo(ctx context.Context, planID string) (PlanRecord, error) {
	p, err := s.legacyPlan(ctx, planID)
	if err == nil && p.UndoPlan == "" {
		err = errPlanState.because("the plan has no undo")
	}
	if err == nil {
		_, err = s.Resume(ctx, p.UndoPlan)
	}
	if err != nil {
		return PlanRecord{}, err
	}
	return s.Plan(ctx, planID)
}

func (s Session) decline(ctx context.Context, reply replyDecline) effect {
	h := s.host
	return effect{locks: h.planLocks(reply.PlanID), apply: func(tx storage.Tx, c *conversation) error {
		p, err := loadPlan(tx, reply.PlanID, allSteps)
		if errors.Is(err, ErrNotFound) || err == nil && (p.Conversation != c.ID || p.Recovery != nil || !p.unconfirmed()) {
			err = errPlanState.because("only an unconfirmed legacy plan of this conversation can be declined")
		}
		if err != nil {
			return err
		}
		p.move(Cancelled, "")
		_, err = h.attest(ctx, tx, p, receipts.ByOwner(s.principal), string(recovery.CancelInitial), "declined by a person", evidence{Cause: recovery.CauseUser})
		return errors.Join(err, h.savePlan(tx, p))
	}}
}
