package agentline

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// State is where a task stands.
type State string

// A task starts in any state but Canceled, and never leaves the last four.
const (
	Waiting   State = "working" // for the owner; the contract's word
	Running   State = "running"
	Completed State = "completed"
	Rejected  State = "rejected" // by the mandate, the owner or the deadline
	Failed    State = "failed"
	Canceled  State = "canceled" // by its caller
)

func allStates() []State   { return []State{Waiting, Running, Completed, Rejected, Failed, Canceled} }
func finalStates() []State { return []State{Completed, Rejected, Failed, Canceled} }

// Task is one request and what came of it.
type Task struct {
	ID        string         `json:"id"`
	ContextID string         `json:"contextId"`
	Skill     string         `json:"skill"`
	State     State          `json:"state"`
	Caller    Caller         `json:"caller"`
	Args      jsontext.Value `json:"args"`
	Preview   Preview        `json:"preview,omitzero"`
	CallID    string         `json:"callId,omitzero"`

	// Decision is the line's first answer; it stays STEP_UP once the owner decides.
	Decision  Decision `json:"decision"`
	DecidedBy string   `json:"decidedBy,omitzero"` // the owner's identity

	// Reason tells the caller why the task was rejected, failed or canceled.
	Reason string `json:"reason,omitzero"`

	// Result is the skill's answer, or {"error": …} if it failed.
	Result jsontext.Value `json:"result,omitzero"`

	// Receipts lists the ids of the task's receipts, oldest first. ArgsSalt, when
	// set, lets the caller check the digest that stands in them for Args.
	Receipts []string `json:"receipts"`
	ArgsSalt string   `json:"argsSalt,omitzero"`

	CreatedAt time.Time `json:"createdAt"`
	UpdatedAt time.Time `json:"updatedAt"`

	// Deadline is when a waiting task is rejected, or a running one is taken to
	// have crashed.
	Deadline time.Time `json:"deadline,omitzero"`
}

func (t *Task) call() Call {
	return Call{TaskID: t.ID, Skill: t.Skill, Caller: t.Caller, Args: t.Args, CallID: t.CallID, ApprovedBy: t.DecidedBy, Preview: t.Preview}
}

// readableBy holds for a verified task's own caller, and for whoever has the id
// of a declared one.
func (t *Task) readableBy(caller Caller) bool {
	return t.Caller.Tier() == Declared || t.Caller.Identity.ID == caller.Identity.ID
}

func (t *Task) overdue(now time.Time) bool {
	return !t.Deadline.IsZero() && !now.Before(t.Deadline)
}

// end puts the task in a final state.
func (t *Task) end(state State, reason string, result jsontext.Value) {
	t.State, t.Reason, t.Result, t.Deadline = state, reason, result, time.Time{}
}
