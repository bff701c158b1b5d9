package waypoint

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// plan returns one of the user's own plans. Owning it is enough to read or stop it,
// so losing a permission never keeps a user from a Stop.
func (s Session) plan(ctx context.Context, id string, steps int) (*plan, error) {
	p, err := s.host.currentPlan(ctx, id, steps)
	if err == nil && p.Principal != s.principal {
		return nil, ErrPermission
	}
	return p, err
}

// CheckPlan says whether the plan exists and is the user's.
func (s Session) CheckPlan(ctx context.Context, id string) error {
	_, err := s.plan(ctx, id, noSteps)
	return err
}

// Plan returns a plan's record, with a fresh confirmation if the last one has
// expired or its rows have moved.
func (s Session) Plan(ctx context.Context, id string) (PlanRecord, error) {
	p, err := s.plan(ctx, id, allSteps)
	if err != nil {
		return PlanRecord{}, err
	}
	return s.host.freshest(ctx, p).record(), nil
}

// freshest is refresh for a reader, who is better served by the stored plan than by
// an error. Confirming checks again.
func (h *Host) freshest(ctx context.Context, p *plan) *plan {
	p, err := h.refresh(ctx, p)
	if !errors.Is(err, ErrPermission) {
		h.logFault(ctx, "refreshing a confirmation", err)
	}
	return p
}

// Intend resolves a Stop, Cancel, Leave or Keep of a protected plan. A refusal is a
// result in the reply, not an error.
func (s Session) Intend(ctx context.Context, planID string, request recovery.IntentRequest) (recovery.PlanIntentReply, error) {
	err := s.CheckPlan(ctx, planID)
	if err == nil && request.PlanID != planID {
		err = malformed("plan-mismatch")
	}
	if err != nil {
		return recovery.PlanIntentReply{}, err
	}
	_, reply, err := s.host.resolve(ctx, s.principal, planID, func(*plan) (recovery.IntentRequest, error) { return request, nil })
	return reply, err
}

func (h *Host) resolve(ctx context.Context, by, planID string, build func(*plan) (recovery.IntentRequest, error)) (p *plan, reply recovery.PlanIntentReply, err error) {
	p, err = h.changePlan(ctx, planID, func(tx storage.Tx, p *plan) error {
		if p.Recovery == nil {
			return errLegacyPlan
		}
		request, err := build(p)
		if err != nil {
			return err
		}
		var effect recovery.Effect
		switch reply, effect = p.Recovery.Resolve(request, recovery.Support{Leave: h.has(CapPlanLeave), Keep: h.has(CapPlanKeep)}); effect {
		case recovery.Plain:
			return errNothingToDo
		case recovery.Applied:
			_, err = h.attest(ctx, tx, p, receipts.ByOwner(by), string(request.Kind), reply.Keys[0], evidence{Cause: request.Cause})
		}
		return err
	})
	return p, reply, err
}
