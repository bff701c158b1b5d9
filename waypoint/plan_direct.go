package waypoint

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// ErrPlanChanged is matched by the refusal of a decision that was made about an
// earlier state of a plan. Show the plan again.
var ErrPlanChanged = &Problem{Code: CodePlanChanged, ID: "plan"}

// Propose makes a protected plan outside any conversation, from rows read as
// principal. Nothing runs until [Host.Confirm]. The same key and proposal give the
// same plan again. A proposal that breaks a rule gets a [*Problem] that says which.
func (h *Host) Propose(ctx context.Context, principal, key string, proposal Proposal) (Report, error) {
	type proposed struct {
		PlanID      string `json:"planId"`
		Fingerprint string `json:"fingerprint"`
	}
	if key == "" || proposal.Draft {
		return Report{}, invalidRequest("a proposal outside a conversation needs a key, and cannot be a draft")
	}
	if h.config.Rows == nil || h.config.Send == nil {
		return Report{}, invalidProposal("this host makes plans only in conversations")
	}
	index, content := "waypoint/proposal/"+storage.Digest(principal, key), fingerprint("Proposal", proposal)
	earlier := func(r storage.Reader) (*plan, error) {
		first, found, err := storage.Load[proposed](r, index)
		switch {
		case err != nil || !found:
			return nil, err
		case first.Fingerprint != content:
			return nil, refused("proposal").because("the key belongs to another proposal")
		}
		return loadPlan(r, first.PlanID, allSteps)
	}
	if p, err := storage.Read(ctx, h.config.Store, earlier); err != nil || p != nil {
		return h.report(p, err)
	}
	fresh, err := h.newPlan(ctx, principal, proposal, true)
	if err == nil && fresh.stepUps() > 0 {
		err = errNeedsClient
	}
	if err != nil {
		return Report{}, err
	}
	return h.report(storage.Write(ctx, h.config.Store, []string{index}, func(tx storage.Tx) (*plan, error) {
		if p, err := earlier(tx); err != nil || p != nil {
			return p, err
		}
		p := *fresh
		p.Proposal = index
		h.open(&p)
		h.markActive(tx, job{Plan: p.ID}, &p.ChangedAt)
		return &p, errors.Join(h.savePlan(tx, &p), storage.Save(tx, index, proposed{p.ID, content}))
	}))
}

var errNeedsClient = invalidProposal("the plan can be run only by the user's own client")

// Report returns any user's plan. If its rows have moved while it waits, it has
// their new values and a new Digest.
func (h *Host) Report(ctx context.Context, planID string) (Report, error) {
	p, err := h.currentPlan(ctx, planID, allSteps)
	if err != nil {
		return Report{}, err
	}
	return h.report(h.freshest(ctx, p), nil)
}

// Confirm starts a plan on the server, as the plan's principal, if digest is still
// its digest; otherwise the error is [ErrPlanChanged] or [ErrStale]. by is the person
// who decided, for the receipt: the caller vouches that they may. A repeat does nothing.
func (h *Host) Confirm(ctx context.Context, by, planID, digest string) (Report, error) {
	seen, err := h.currentPlan(ctx, planID, allSteps)
	if err == nil {
		seen, err = h.refresh(ctx, seen)
	}
	if err != nil {
		return Report{}, err
	}
	return h.report(h.changePlan(ctx, planID, func(tx storage.Tx, p *plan) error {
		switch {
		case p.Token.Used && digest == p.Digest:
			return errNothingToDo
		case p.state() == Cancelled && p.Reason != "":
			return ErrStale.because("%s", p.Reason)
		case p.state() != AwaitingConfirmation:
			return errPlanState.because("the plan is %s", p.state())
		case digest != p.Digest || digest != seen.Digest:
			return ErrPlanChanged.because("the rows have changed since the plan was shown")
		case h.config.Send == nil || p.stepUps() > 0 || p.Recovery == nil && p.Window == nil:
			return errNeedsClient
		}
		p.OnServer = true
		return h.accept(ctx, tx, p, receipts.ByOwner(by), digest)
	}))
}

// Cancel withdraws a plan that is unconfirmed, stops one that is running, and
// undoes neither. A timed plan never starts or, if it has, ends now. A plan that has
// ended is left as it is.
func (h *Host) Cancel(ctx context.Context, by, planID string) (Report, error) {
	p, err := h.currentPlan(ctx, planID, allSteps)
	switch {
	case err != nil:
	case p.Window != nil:
		p, err = h.stopLegacy(ctx, by, p)
	case p.Recovery == nil:
		p, err = h.changePlan(ctx, planID, func(tx storage.Tx, p *plan) error {
			if !p.unconfirmed() && p.State != Running {
				return errNothingToDo
			}
			p.haltLegacy("Stopped by the application.")
			return h.attestStop(ctx, tx, p, by)
		})
	default:
		p, _, err = h.resolve(ctx, by, planID, func(p *plan) (recovery.IntentRequest, error) {
			if !p.unconfirmed() && p.state() != Running {
				return recovery.IntentRequest{}, errNothingToDo
			}
			return h.intent(p, recovery.CancelInitial), nil
		})
	}
	return h.report(p, err)
}

// Decide closes a protected plan with [recovery.Leave] or [recovery.Keep], for a
// person who was shown its revision; if it has moved on, the error is [ErrPlanChanged].
func (h *Host) Decide(ctx context.Context, by, planID string, revision int64, kind recovery.Kind) (Report, error) {
	if kind != recovery.Leave && kind != recovery.Keep {
		return Report{}, invalidRequest("a decision is leave or keep")
	}
	p, reply, err := h.resolve(ctx, by, planID, func(p *plan) (recovery.IntentRequest, error) {
		if p.revision() != revision {
			return recovery.IntentRequest{}, ErrPlanChanged.because("the plan has changed since it was shown")
		}
		return h.intent(p, kind), nil
	})
	if err == nil && reply.Result != recovery.ResultApplied && reply.Result != recovery.ResultAlreadyKept && reply.Result != recovery.ResultAlreadyClosed {
		err = refused(reply.Keys[0])
	}
	return h.report(p, err)
}

func (h *Host) intent(p *plan, kind recovery.Kind) recovery.IntentRequest {
	return p.Recovery.View().Intent(p.ID, kind, recovery.CauseUser, h.newID("intent"))
}

// Wait returns a plan once it has settled, on whichever replica.
func (h *Host) Wait(ctx context.Context, planID string) (Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := h.config.Store.Subscribe(ctx, planTopic(planID))
	for {
		p, err := h.currentPlan(ctx, planID, noSteps)
		if err == nil && p.settled() {
			return h.report(h.readPlan(ctx, planID, allSteps))
		}
		if err == nil {
			err = pause(ctx, changes)
		}
		if err != nil {
			return Report{}, err
		}
	}
}

// NeedingAttention lists every user's plans that stopped and wait for a decision,
// newest first. A plan that was knowingly left is not among them until its evidence changes.
func (h *Host) NeedingAttention(ctx context.Context, request storage.PageRequest) (storage.Page[Report], error) {
	return storage.Read(ctx, h.config.Store, func(r storage.Reader) (storage.Page[Report], error) {
		listed, err := storage.LoadPage[string](r, attentionPrefix, request)
		page := storage.Page[Report]{Items: make([]Report, len(listed.Items)), Next: listed.Next}
		for i := 0; err == nil && i < len(page.Items); i++ {
			page.Items[i], err = h.report(loadPlan(r, listed.Items[i], allSteps))
		}
		return page, err
	})
}
