package waypoint

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// A step in doubt is read back after waits that double, for about six hours.
const (
	readBackDelay = 10 * time.Second
	maxReadBacks  = 12
)

// servePlan does whatever a plan is due for.
func (h *Host) servePlan(ctx context.Context, id string) error {
	p, err := h.currentPlan(ctx, id, allSteps)
	switch {
	case err != nil:
		return err
	case p.Due == 0 || p.Due > h.now():
		return nil
	case p.state() == Running:
		return h.runPlan(ctx, p)
	case p.Window != nil:
		return h.serveWindow(ctx, p)
	}
	if i := p.inFlight(); i >= 0 {
		if _, err := h.readBack(ctx, p, i); err != nil {
			return err
		}
	}
	_, err = h.changePlan(ctx, id, func(_ storage.Tx, p *plan) error {
		if p.inFlight() < 0 {
			return errNothingToDo
		}
		p.ReadBacks++
		return nil
	})
	return err
}

// runPlan sends a plan's steps from the first that was never admitted. Admission is
// exclusive, so any number of replicas may try at once.
func (h *Host) runPlan(ctx context.Context, p *plan) (err error) {
	frozen := p.Steps
	for i := 0; i < len(p.Steps) && p.state() == Running; i++ {
		switch s := &p.Steps[i]; {
		case s.loaded():
		case s.progress() == recovery.Unstarted:
			*s = frozen[i] // nothing has changed it, so it need not be read again
		default:
			if p, err = h.readPlan(context.WithoutCancel(ctx), p.ID, i); err != nil {
				return err
			}
		}
		if p.Steps[i].progress() == recovery.Unstarted {
			if p, err = h.sendStep(ctx, p, i); err != nil {
				return err
			}
		}
		if s := &p.Steps[i]; s.progress() == recovery.InFlight {
			if !s.Doubt && h.now() < h.stepDeadline(s) {
				return nil // another replica is waiting for it
			}
			if p, err = h.readBack(ctx, p, i); err != nil {
				return err
			}
		}
		switch p.Steps[i].progress() {
		case recovery.Failed:
			return h.endRun(ctx, p, recovery.CauseStepFailed, fmt.Sprintf("Step %d did not take effect.", i+1))
		case recovery.InFlight:
			return h.endRun(ctx, p, recovery.CauseAttributionMissing, fmt.Sprintf("Step %d was sent, and what became of it is unknown.", i+1))
		}
	}
	return nil
}

// sendStep returns errNothingToDo if the run is not this replica's to go on with.
func (h *Host) sendStep(ctx context.Context, p *plan, position int) (*plan, error) {
	var err error
	switch {
	case ctx.Err() != nil:
		return nil, h.handOver(ctx, p)
	case h.config.Send == nil:
		return nil, h.endRun(ctx, p, recovery.CauseAdapterConfiguration, "The host can no longer send steps.")
	case p.NotAfter != 0 && h.now() >= p.NotAfter:
		return nil, h.endRun(ctx, p, recovery.CausePlanChanged, "The time for the plan has passed.")
	}
	switch err = h.permit(ctx, p.Principal, p.Steps[position].Operation); {
	case passing(err):
		return nil, err // tried again when the lease runs out
	case err != nil:
		return nil, h.endRun(ctx, p, recovery.CauseIdentityLost, fmt.Sprintf("Step %d is no longer permitted.", position+1))
	}
	p, before, err := h.admit(ctx, p.attempt(position))
	if _, fenced := errors.AsType[*Problem](err); fenced || err == nil && before != recovery.Unstarted {
		err = errNothingToDo
	}
	if err != nil {
		return nil, err
	}
	p, _, err = h.dispatch(ctx, p, position, func(ctx context.Context, request Request) (Response, error) {
		return h.config.Send(ctx, p.Principal, request)
	})
	if p == nil {
		return nil, err
	}
	return p, nil
}

// endRun fences a run. Its result is errNothingToDo unless that failed.
func (h *Host) endRun(ctx context.Context, p *plan, cause recovery.Cause, reason string) error {
	return h.leaveRun(ctx, p, func(ctx context.Context, tx storage.Tx, p *plan) error { return h.halt(ctx, tx, p, cause, reason) })
}

// handOver lets another replica carry on at once, rather than when the lease runs out.
func (h *Host) handOver(ctx context.Context, p *plan) error {
	return h.leaveRun(ctx, p, func(_ context.Context, _ storage.Tx, p *plan) error {
		if p.inFlight() < 0 {
			p.Lease = atOnce
		}
		return nil
	})
}

func (h *Host) leaveRun(ctx context.Context, p *plan, change func(context.Context, storage.Tx, *plan) error) error {
	ctx, cancel := detach(ctx)
	defer cancel()
	if _, err := h.changePlan(ctx, p.ID, func(tx storage.Tx, p *plan) error { return change(ctx, tx, p) }); err != nil {
		return err
	}
	return errNothingToDo
}

// readBack asks the application about a step in doubt, and records any proof.
func (h *Host) readBack(ctx context.Context, p *plan, position int) (*plan, error) {
	if h.config.ReadBack == nil {
		return p, nil
	}
	s := &p.Steps[position]
	mayStillArrive := h.now() < h.stepDeadline(s)
	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), h.config.StepTimeout)
	defer cancel()
	var proof Proof
	err := contain(func() (err error) {
		proof, err = h.config.ReadBack(asking, p.Principal, p.request(position))
		return err
	})
	h.logFault(ctx, "reading a step back", err)
	f := s.findingFrom(proof)
	if err != nil || f == nil || proof.NoEffect && mayStillArrive {
		return p, nil
	}
	return h.record(ctx, p.ID, position, f)
}
