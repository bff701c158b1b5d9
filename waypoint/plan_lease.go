package waypoint

import (
	"context"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

const clientLease = 90 * time.Second

// renew restarts the lease. On the server it outlasts a step, so a replica that
// takes over never meets a request that is still being waited for.
func (h *Host) renew(p *plan) {
	if p.OnServer {
		p.Lease = h.after(h.config.StepTimeout * 3 / 2)
	} else {
		p.Lease = h.after(clientLease)
	}
}

func (h *Host) lapsed(p *plan) bool {
	return (p.state() == Proposed || p.state() == Running && !p.OnServer) && h.now() >= p.Lease
}

// currentPlan reads a plan, and first ends it if its time is up, so that a late
// sweep grants nothing.
func (h *Host) currentPlan(ctx context.Context, id string, steps int) (*plan, error) {
	p, err := h.readPlan(ctx, id, steps)
	if err != nil || !h.lapsed(p) {
		return p, err
	}
	return h.changePlan(ctx, id, func(tx storage.Tx, p *plan) error {
		switch {
		case !h.lapsed(p):
			return errNothingToDo
		case p.state() == Proposed:
			return h.halt(ctx, tx, p, recovery.CauseConnectionLost, "The rows were not read in time.")
		default:
			return h.halt(ctx, tx, p, recovery.CauseConnectionLost, "The client that was running the plan went silent.")
		}
	})
}

// halt is the host's own Stop of a plan that is unconfirmed or running.
func (h *Host) halt(ctx context.Context, tx storage.Tx, p *plan, cause recovery.Cause, reason string) error {
	switch {
	case p.Recovery == nil:
		p.haltLegacy(reason)
	case p.Recovery.Stop(cause):
		p.Reason = reason
	default:
		return errNothingToDo
	}
	_, err := h.attest(ctx, tx, p, receipts.BySystem(), string(recovery.Stop), "stopped by the host", evidence{Cause: cause})
	return err
}

// Heartbeat renews the lease of the client that is running a plan. A legacy plan
// ignores permit.
func (s Session) Heartbeat(ctx context.Context, planID string, permit recovery.ExecutionAcceptance) error {
	if err := s.CheckPlan(ctx, planID); err != nil {
		return err
	}
	_, err := s.host.changePlanUnder(ctx, []string{planLock(planID)}, planID, noSteps, func(_ storage.Tx, p *plan) error {
		if p.Recovery != nil {
			if err := p.Recovery.Heartbeat(permit); err != nil {
				return err
			}
		}
		if p.state() != Running || p.OnServer {
			return errNothingToDo
		}
		s.host.renew(p)
		return nil
	})
	return err
}
