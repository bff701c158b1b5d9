package bridge

import (
	"cmp"
	"context"
	"strings"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint"
)

type planArgs struct {
	Changes []change `json:"changes" jsonschema:"The steps, in order."`
}

type change struct {
	Operation string            `json:"operation"`
	Rows      []string          `json:"rows,omitzero" jsonschema:"The ids of the rows: none for a create, and one unless it is a bulk."`
	Values    waypoint.Values   `json:"values,omitzero" jsonschema:"The new value of each field."`
	Versions  map[string]string `json:"versions,omitzero" jsonschema:"By row, the version that you read. The plan is refused if the row has changed since."`
}

// propose makes the plan that the owner is shown. Its digest goes with the task,
// so that an approval confirms exactly that and nothing that came of it later.
func (b bridge) propose(ctx context.Context, call agentline.Call, args planArgs) (agentline.Preview, error) {
	proposal := waypoint.Proposal{Proposer: receipts.Counterparty{ID: call.Caller.Label(), Kind: "agent", Tier: call.Caller.Tier()}}
	for _, c := range args.Changes {
		proposal.Changes = append(proposal.Changes, waypoint.Change{Operation: c.Operation, Rows: c.Rows, Values: c.Values, Versions: c.Versions})
	}
	// Not the task's id: a task may be previewed again after its first plan was withdrawn.
	plan, err := b.Host.Propose(ctx, b.Principal, ids.New(nil, "", 22), proposal)
	if err != nil {
		return agentline.Preview{}, published(err)
	}

	titles := map[string]string{}
	for _, operation := range b.Host.Manifest() {
		titles[operation.ID] = operation.Title
	}
	preview := agentline.Preview{Ref: plan.ID + " " + plan.Digest}
	for _, step := range plan.Steps {
		subject := strings.TrimSpace(titles[step.Operation] + " " + strings.Join(step.Rows, ", "))
		if step.Undo == waypoint.UndoNone {
			subject += " (cannot be undone)"
		}
		if len(step.Fields) == 0 {
			preview.Changes = append(preview.Changes, agentline.Change{Subject: subject})
		}
		for _, field := range step.Fields {
			preview.Changes = append(preview.Changes, agentline.Change{Subject: subject, Field: field, Before: step.Before[field], After: step.After[field]})
		}
	}
	return preview, nil
}

func previewed(call agentline.Call) (planID, digest string) {
	planID, digest, _ = strings.Cut(call.Preview.Ref, " ")
	return planID, digest
}

func (b bridge) withdraw(ctx context.Context, call agentline.Call) error {
	planID, _ := previewed(call)
	_, err := b.Host.Cancel(ctx, cmp.Or(call.ApprovedBy, b.Principal), planID)
	return err
}
