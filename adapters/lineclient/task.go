package lineclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
)

// maxReceipts bounds the requests that one answer can make the client send.
const maxReceipts = 32

// Task is a request and what came of it. Its receipts vouch for the skill, the
// arguments, the decision and the state. They do not hold the result.
type Task struct {
	ID        string
	ContextID string
	Skill     string
	Args      jsontext.Value

	State    agentline.State
	Decision agentline.Decision // the line's first answer; it stays STEP_UP once the owner decides
	Tier     agentline.Tier     // what the line took the caller for
	Result   jsontext.Value     // the skill's answer, or {"error": …} if it failed
	Reason   string             // why it was rejected or failed, made safe to print
	CallID   string

	Receipts []Receipt // oldest first
	ArgsSalt string    // if set, the receipts hold a digest of Args; keep it to show what they were
}

// Ended reports whether the task has reached a state that it stays in.
func (t Task) Ended() bool {
	return t.State == agentline.Completed || t.State == agentline.Rejected || t.State == agentline.Failed
}

// states gives each state on the wire the decisions that its last receipt may hold.
var states = map[string]struct {
	state agentline.State
	after []receipts.Decision
}{
	"input-required": {agentline.Waiting, []receipts.Decision{receipts.StepUp}},
	"working":        {agentline.Running, []receipts.Decision{receipts.Allow, receipts.StepUp}},
	"completed":      {agentline.Completed, []receipts.Decision{receipts.Allow}},
	"failed":         {agentline.Failed, []receipts.Decision{receipts.Allow}},
	"rejected":       {agentline.Rejected, []receipts.Decision{receipts.Deny}},
}

type taskSubject struct {
	TaskID     string         `json:"taskId"`
	CallID     string         `json:"callId"`
	Args       jsontext.Value `json:"args"`
	ArgsDigest string         `json:"argsDigest"`
	Outcome    string         `json:"outcome"`
	Follows    bool           `json:"outcomeFollows"`
}

// advance returns task as the line now tells it, once the receipts bear that out.
func (c *Client) advance(ctx context.Context, task Task, answer wireTask) (Task, error) {
	ids := answer.Metadata.Receipts
	switch {
	case answer.ID != task.ID:
		return task, fmt.Errorf("%w: it is about another task", ErrMismatch)
	case len(ids) == 0 || len(ids) > maxReceipts:
		return task, fmt.Errorf("%w: it lists %d of them", ErrMismatch, len(ids))
	case len(ids) < len(task.Receipts) ||
		!slices.EqualFunc(task.Receipts, ids[:len(task.Receipts)], func(r Receipt, id string) bool { return r.Payload.ID == id }):
		return task, fmt.Errorf("%w: it no longer lists one that it gave", ErrMismatch)
	}

	next := Task{
		ID: task.ID, Skill: task.Skill, Args: task.Args, Receipts: slices.Clone(task.Receipts),
		ContextID: answer.ContextID, State: states[answer.Status.State].state, Decision: answer.Metadata.Decision,
		Reason: printable(answer.Metadata.Reason), CallID: answer.Metadata.CallID, ArgsSalt: answer.Metadata.ArgsSalt,
	}
	if len(answer.Artifacts) > 0 && len(answer.Artifacts[0].Parts) > 0 {
		next.Result = answer.Artifacts[0].Parts[0].Data
	}
	for _, id := range ids[len(task.Receipts):] {
		receipt, err := c.Receipt(ctx, id)
		if err != nil {
			return task, err
		}
		next.Receipts = append(next.Receipts, receipt)
	}
	if err := next.match(answer.Status.State, c.tokens.session.Load().ClientID); err != nil {
		return task, fmt.Errorf("%w: %w", ErrMismatch, err)
	}
	next.Tier = next.Receipts[0].Payload.Counterparty.Tier
	return next, nil
}

// match checks that the task's receipts are about this call, and tell its story.
func (t Task) match(wireState, clientID string) error {
	var subject taskSubject
	for i, receipt := range t.Receipts {
		payload := receipt.Payload
		subject = taskSubject{}
		switch {
		case json.Unmarshal(payload.Subject, &subject) != nil || subject.TaskID != t.ID || subject.CallID != t.CallID:
			return errors.New("one is about another task")
		case payload.Action != "agentline."+t.Skill:
			return fmt.Errorf("one is about %.80q", payload.Action)
		case subject.Args != nil && !bytes.Equal(subject.Args, t.Args),
			subject.ArgsDigest != "" && subject.ArgsDigest != canonical.SaltedDigest(t.ArgsSalt, t.Args),
			i == 0 && subject.Args == nil && subject.ArgsDigest == "":
			return errors.New("one does not hold the arguments that were sent")
		case clientID != "" && t.Receipts[0].Payload.Counterparty.Tier == receipts.Verified && payload.Counterparty.ID != oauth.IdentityPrefix+clientID:
			return errors.New("one names another caller")
		case i > 0 && receipt.Proof != nil && t.Receipts[i-1].Proof != nil && receipt.Proof.Position <= t.Receipts[i-1].Proof.Position:
			return errors.New("they are not listed in the order of the log")
		}
	}
	first, last := t.Receipts[0].Payload, t.Receipts[len(t.Receipts)-1].Payload
	switch {
	case first.Decision != t.Decision:
		return fmt.Errorf("the decision is %.20q in one and %.20q in the other", first.Decision, t.Decision)
	case !slices.Contains(states[wireState].after, last.Decision):
		return fmt.Errorf("a task cannot be %.20q after %.20q", wireState, last.Decision)
	case !subject.bearsOut(t.State, t.Receipts[0].Proof != nil):
		return fmt.Errorf("the outcome is %.20q in one and %.20q in the other", cmp.Or(subject.Outcome, "not stated"), wireState)
	}
	return nil
}

// bearsOut reports whether a task whose last receipt has this subject can be in
// state. The contract asks for no outcome, but a line that keeps a log signs every
// failure, and the end of each of a host's skills.
func (s taskSubject) bearsOut(state agentline.State, logged bool) bool {
	switch {
	case s.Outcome == string(agentline.Completed):
		return state == agentline.Completed
	case s.Outcome != "":
		return state == agentline.Failed
	case state == agentline.Failed:
		return !logged
	default:
		return state != agentline.Completed || !s.Follows && s.ArgsDigest == "" // a digest always has an outcome after it
	}
}
