package waypoint

import (
	"github.com/go-json-experiment/json/jsontext"
)

// frameBody is one event on a conversation's stream, without its frameHead.
type frameBody interface{ frameType() string }

type (
	// frameMessageStart adds a message, or empties one that is being written again.
	frameMessageStart struct {
		MessageID string `json:"messageId"`
		Role      Role   `json:"role"`
	}

	// frameTextDelta appends to a message.
	frameTextDelta struct {
		MessageID string `json:"messageId"`
		Text      string `json:"text"`
	}

	// frameBlock announces a block that was added to a message.
	frameBlock struct {
		MessageID string `json:"messageId"`
		Block     Block  `json:"block"`
	}

	// framePlan announces a new or changed plan, as plan.draft or plan.final.
	framePlan struct {
		MessageID string `json:"messageId"`
		Plan      Plan   `json:"plan"`
	}

	// framePlanStep announces a step's outcome.
	framePlanStep struct {
		PlanID  string  `json:"planId"`
		Outcome Outcome `json:"outcome"`
	}

	// frameToolCall asks for a replyToolResult.
	frameToolCall struct {
		Call toolCall `json:"call"`
	}

	// framePlanningRead asks for a replyPlanValues.
	framePlanningRead struct {
		PlanID   string       `json:"planId"`
		StepID   string       `json:"stepId"`
		Template ReadTemplate `json:"template"`
	}

	// frameMessageEnd ends a message.
	frameMessageEnd struct {
		MessageID string `json:"messageId"`
		Status    Status `json:"status"`
	}

	// frameStale prompts a read.
	frameStale struct {
		Reads []string `json:"reads"`
	}

	// frameProblem shows the user a problem.
	frameProblem struct {
		Problem Problem `json:"problem"`
	}
)

func (frameMessageStart) frameType() string { return "message.start" }
func (frameTextDelta) frameType() string    { return "text.delta" }
func (frameBlock) frameType() string        { return "block" }
func (framePlanStep) frameType() string     { return "plan.step" }
func (frameToolCall) frameType() string     { return "tool.call" }
func (framePlanningRead) frameType() string { return "planning-read" }
func (frameMessageEnd) frameType() string   { return "message.end" }
func (frameStale) frameType() string        { return "stale" }
func (frameProblem) frameType() string      { return "problem" }

func (f framePlan) frameType() string {
	if f.Plan.Draft != nil {
		return "plan.draft"
	}
	return "plan.final"
}

var (
	staleConversation = frameStale{Reads: []string{"conversation"}}
	stalePlans        = frameStale{Reads: []string{"plans"}}
)

type frameHead struct {
	Type     string `json:"type"`
	Protocol string `json:"protocol"`
	Sequence int64  `json:"sequence"`
}

// encodedFrame is a body that a stream passes on without reading it.
type encodedFrame struct {
	jsontext.Value
	kind string
}

func (f encodedFrame) frameType() string { return f.kind }

// toolCall asks the client to make one of the manifest's reads.
type toolCall struct {
	ID        string            `json:"id"`
	Operation string            `json:"operation"`
	Method    string            `json:"method"`
	Path      string            `json:"path"`
	Query     map[string]string `json:"query,omitzero"`
	Label     string            `json:"label,omitzero"`
}
