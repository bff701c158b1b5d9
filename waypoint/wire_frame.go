package waypoint

import (
	"fmt"

	"github.com/go-json-experiment/json"
)

// Frame is one event on a conversation's stream.
type Frame struct {
	Protocol string
	Sequence int64
	Body     FrameBody
}

// FrameBody is one of the types whose names begin with Frame.
type FrameBody interface{ frameType() string }

type (
	// FrameMessageStart adds a message, or empties one that is being written again.
	FrameMessageStart struct {
		MessageID string `json:"messageId"`
		Role      Role   `json:"role"`
	}

	// FrameTextDelta appends to a message.
	FrameTextDelta struct {
		MessageID string `json:"messageId"`
		Text      string `json:"text"`
	}

	// FrameBlock announces a block that was added to a message.
	FrameBlock struct {
		MessageID string `json:"messageId"`
		Block     Block  `json:"block"`
	}

	// FramePlan announces a new or changed plan, as plan.draft or plan.final.
	FramePlan struct {
		MessageID string `json:"messageId"`
		Plan      Plan   `json:"plan"`
	}

	// FramePlanStep announces a step's outcome.
	FramePlanStep struct {
		PlanID  string  `json:"planId"`
		Outcome Outcome `json:"outcome"`
	}

	// FrameToolCall asks for a [ReplyToolResult].
	FrameToolCall struct {
		Call ToolCall `json:"call"`
	}

	// FramePlanningRead asks for a [ReplyPlanValues].
	FramePlanningRead struct {
		PlanID   string       `json:"planId"`
		StepID   string       `json:"stepId"`
		Template ReadTemplate `json:"template"`
	}

	// FrameMessageEnd ends a message.
	FrameMessageEnd struct {
		MessageID string `json:"messageId"`
		Status    Status `json:"status"`
	}

	// FrameStale prompts a read.
	FrameStale struct {
		Reads []string `json:"reads"`
	}

	// FrameProblem shows the user a problem.
	FrameProblem struct {
		Problem Problem `json:"problem"`
	}
)

func (FrameMessageStart) frameType() string { return "message.start" }
func (FrameTextDelta) frameType() string    { return "text.delta" }
func (FrameBlock) frameType() string        { return "block" }
func (FramePlanStep) frameType() string     { return "plan.step" }
func (FrameToolCall) frameType() string     { return "tool.call" }
func (FramePlanningRead) frameType() string { return "planning-read" }
func (FrameMessageEnd) frameType() string   { return "message.end" }
func (FrameStale) frameType() string        { return "stale" }
func (FrameProblem) frameType() string      { return "problem" }

func (f FramePlan) frameType() string {
	if f.Plan.Draft != nil {
		return "plan.draft"
	}
	return "plan.final"
}

var frameBodies = map[string]func([]byte) (FrameBody, error){
	"message.start": decodeAs[FrameMessageStart, FrameBody],
	"text.delta":    decodeAs[FrameTextDelta, FrameBody],
	"block":         decodeAs[FrameBlock, FrameBody],
	"plan.draft":    decodeAs[FramePlan, FrameBody],
	"plan.final":    decodeAs[FramePlan, FrameBody],
	"plan.step":     decodeAs[FramePlanStep, FrameBody],
	"tool.call":     decodeAs[FrameToolCall, FrameBody],
	"planning-read": decodeAs[FramePlanningRead, FrameBody],
	"message.end":   decodeAs[FrameMessageEnd, FrameBody],
	"stale":         decodeAs[FrameStale, FrameBody],
	"problem":       decodeAs[FrameProblem, FrameBody],
}

var (
	staleConversation = FrameStale{Reads: []string{"conversation"}}
	stalePlans        = FrameStale{Reads: []string{"plans"}}
)

type frameHead struct {
	Type     string `json:"type"`
	Protocol string `json:"protocol"`
	Sequence int64  `json:"sequence"`
}

// MarshalJSON implements json.Marshaler.
func (f Frame) MarshalJSON() ([]byte, error) {
	return joinObjects(frameHead{f.Body.frameType(), f.Protocol, f.Sequence}, f.Body)
}

// UnmarshalJSON implements json.Unmarshaler.
func (f *Frame) UnmarshalJSON(data []byte) (err error) {
	var head frameHead
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	decode, known := frameBodies[head.Type]
	if !known {
		return fmt.Errorf("unknown frame type %q", head.Type)
	}
	f.Protocol, f.Sequence = head.Protocol, head.Sequence
	f.Body, err = decode(data)
	return err
}
