package agentline

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

type taskSubject struct {
	TaskID     string         `json:"taskId"`
	CallID     string         `json:"callId,omitzero"`
	Args       jsontext.Value `json:"args,omitzero"`
	ArgsDigest string         `json:"argsDigest,omitzero"`
	ending
}

// ending is what a receipt says of its skill's run. An ALLOW that says nothing
// committed together with the skill's success.
type ending struct {
	Outcome string `json:"outcome,omitzero"`
	Follows bool   `json:"outcomeFollows,omitzero"` // in a later receipt, which the line then cannot keep back
}

// draft prepares a receipt about a task.
func (l *Line) draft(task *record, actor receipts.Actor, verdict Verdict, ends ending) (receipts.Draft, error) {
	subject := taskSubject{TaskID: task.ID, CallID: task.CallID, Args: task.Args, ending: ends}
	if task.ArgsSalt != "" {
		subject.Args, subject.ArgsDigest = nil, canonical.SaltedDigest(task.ArgsSalt, task.Args)
	}
	encoded, err := json.Marshal(&subject)
	if err != nil {
		return receipts.Draft{}, err
	}
	return l.config.Chain.Prepare(receipts.Entry{
		Actor:        actor,
		Counterparty: receipts.Counterparty{ID: task.Caller.Label(), Kind: "agent", Tier: task.Caller.Tier()},
		Action:       "agentline." + task.Skill,
		Decision:     verdict.Decision,
		Subject:      encoded,
		Reasons:      []string{verdict.Reason},
	})
}

// attach appends a receipt to the chain and lists it on the task.
func (l *Line) attach(ctx context.Context, tx storage.Tx, task *record, draft receipts.Draft) error {
	position, err := l.config.Chain.Append(ctx, tx, draft)
	if len(task.Receipts) == 0 {
		task.Position = position
	}
	task.Receipts = append(task.Receipts, draft.ID)
	return err
}

// attest is draft and attach together, for everything off the hot path.
func (l *Line) attest(ctx context.Context, tx storage.Tx, task *record, actor receipts.Actor, verdict Verdict, ends ending) error {
	draft, err := l.draft(task, actor, verdict, ends)
	if err != nil {
		return err
	}
	return l.attach(ctx, tx, task, draft)
}

// attestChange leaves the receipt for something that the owner changed.
func attestChange[Subject any](ctx context.Context, l *Line, tx storage.Tx, owner, action string, subject Subject) error {
	encoded, err := json.Marshal(&subject)
	if err != nil {
		return err
	}
	_, err = l.config.Chain.Record(ctx, tx, receipts.Entry{
		Actor: receipts.ByOwner(owner), Action: action, Decision: Allow, Subject: encoded,
		Reasons: []string{"changed by the owner"},
	})
	return err
}
