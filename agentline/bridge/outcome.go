package bridge

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// planResult is what the agent learns of a plan. It holds no value of any field.
type planResult struct {
	PlanID   string       `json:"planId"`
	Steps    []stepResult `json:"steps"`
	Receipts []string     `json:"receipts"`

	// These let the agent check the planDigest in the receipts. They are left out if
	// it covers a version that the agent cannot read, which it could then guess.
	Digest string `json:"digest,omitzero"`
	Salt   string `json:"salt,omitzero"`
}

type stepResult struct {
	ID        string         `json:"id"`
	Operation string         `json:"operation"`
	Rows      []string       `json:"rows"`
	Outcome   recovery.Truth `json:"outcome" jsonschema:"done, not-done or unknown"`
	Status    int            `json:"status,omitzero"`
	Receipt   string         `json:"receipt,omitzero"`
}

// carryOut confirms the plan that the owner approved, and is then asked again
// until the plan has settled, across crashes.
func (b bridge) carryOut(ctx context.Context, call agentline.Call, _ planArgs) (planResult, error) {
	planID, digest := previewed(call)
	plan, err := b.Host.Report(ctx, planID)
	if err == nil && plan.State == waypoint.AwaitingConfirmation {
		var refusal error
		if plan, refusal = b.Host.Confirm(ctx, call.ApprovedBy, planID, digest); refusal != nil {
			// Even if the confirmation was only in doubt: an approval must not linger.
			if plan, err = b.Host.Cancel(ctx, call.ApprovedBy, planID); err == nil && plan.State == waypoint.Cancelled {
				return planResult{}, published(refusal)
			}
		}
	}
	switch {
	case errors.Is(err, waypoint.ErrNotFound):
		return planResult{}, agentline.Publicf("outcome unknown: the plan's record is gone")
	case err != nil || !plan.Settled:
		return planResult{}, agentline.ErrStillRunning
	case plan.State == waypoint.Cancelled:
		return planResult{}, agentline.Publicf("the plan was cancelled and changed nothing. %s", plan.Reason)
	}
	return resultOf(plan)
}

func resultOf(plan waypoint.Report) (planResult, error) {
	result, done := planResult{PlanID: plan.ID, Receipts: plan.Receipts}, 0
	if plan.Checkable {
		result.Digest, result.Salt = plan.Digest, plan.Salt
	}
	for _, step := range plan.Steps {
		told := stepResult{ID: step.ID, Operation: step.Operation, Rows: step.Rows, Outcome: step.Truth, Receipt: step.Receipt}
		if step.Outcome != nil {
			told.Status = step.Outcome.Status
		}
		if step.Truth == recovery.Done {
			done++
		}
		result.Steps = append(result.Steps, told)
	}
	if done == len(plan.Steps) {
		return result, nil
	}
	details, err := json.Marshal(result)
	if err != nil {
		return planResult{}, err
	}
	return planResult{}, &agentline.PublicError{
		Message: fmt.Sprintf("the plan stopped with %d of its %d steps known to be done; the details give each step's outcome", done, len(plan.Steps)),
		Details: details,
	}
}
