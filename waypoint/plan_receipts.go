package waypoint

import (
	"context"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// evidence is the subject of a plan's receipts.
type evidence struct {
	PlanID     string         `json:"planId"`
	PlanDigest string         `json:"planDigest,omitzero"` // salted, since guessed values could be tried against the plain one
	PartOf     string         `json:"partOf,omitzero"`
	Start      *string        `json:"start,omitzero"`
	End        *string        `json:"end,omitzero"`
	StepID     string         `json:"stepId,omitzero"`
	Operation  string         `json:"operation,omitzero"`
	Status     int            `json:"status,omitzero"`
	Truth      recovery.Truth `json:"truth,omitzero"`
	Cause      recovery.Cause `json:"cause,omitzero"`
	Phase      recovery.Phase `json:"phase,omitzero"`
}

// attest leaves a receipt, if there is a chain, and lists it on the plan.
func (h *Host) attest(ctx context.Context, tx storage.Tx, p *plan, actor receipts.Actor, action, reason string, subject evidence) (id string, err error) {
	if h.config.Chain == nil {
		return "", nil
	}
	subject.PlanID, subject.PartOf = p.ID, p.PartOf
	if p.Digest != "" {
		subject.PlanDigest = canonical.SaltedDigest(p.Salt, []byte(p.Digest))
	}
	if p.Window != nil {
		subject.Start, subject.End = timestamp(p.Window.Start), timestamp(p.Window.End)
	}
	if p.Recovery != nil {
		subject.Phase = p.Recovery.Phase
	}
	decision := receipts.Allow
	switch recovery.Kind(action) {
	case recovery.Stop, recovery.CancelInitial, recovery.CancelReview:
		decision = receipts.Deny
	}
	id, err = h.config.Chain.Record(ctx, tx, receipts.Entry{
		Actor: actor, Counterparty: p.Proposer, Action: "waypoint." + action,
		Decision: decision, Subject: Value(subject), Reasons: []string{reason},
	})
	p.Receipts = append(p.Receipts, id)
	return id, err
}

func (h *Host) attestStop(ctx context.Context, tx storage.Tx, p *plan, by string) error {
	_, err := h.attest(ctx, tx, p, receipts.ByOwner(by), string(recovery.Stop), "stopped by a person", evidence{Cause: recovery.CauseUser})
	return err
}
