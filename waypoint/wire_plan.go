package waypoint

import (
	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// PlanState is where a plan stands.
type PlanState string

// The states of a plan.
const (
	Proposed             PlanState = "proposed"
	AwaitingConfirmation PlanState = "awaiting-confirmation"
	Running              PlanState = "running"
	Undoing              PlanState = "undoing"
	Completed            PlanState = "completed"
	Submitted            PlanState = "submitted"
	Undone               PlanState = "undone"
	NeedsAttention       PlanState = "needs-attention"
	Cancelled            PlanState = "cancelled"
)

// PlanRecord is all that a client is told about a plan.
type PlanRecord struct {
	Protocol     string              `json:"protocol"`
	ID           string              `json:"id"`
	State        PlanState           `json:"state"`
	Plan         Plan                `json:"plan"`
	Outcomes     []Outcome           `json:"outcomes"`
	UndoPlanID   string              `json:"undoPlanId,omitzero"`
	Reason       string              `json:"reason,omitzero"`
	Stage        Stage               `json:"stage,omitzero"`    // only on a confirmed timed plan; not part of the protocol
	Recovery     *recovery.View      `json:"recovery,omitzero"` // only on a protected plan
	Confirmation *ConfirmationRecord `json:"confirmation,omitzero"`
}

// Plan is the work itself. Exactly one field is set.
type Plan struct {
	Draft *ImmediateDraft
	Final *ImmediatePlan
	Timed *TimedPlan
}

// ImmediateDraft is a plan whose rows the client has yet to read.
type ImmediateDraft struct {
	ID    string `json:"id"`
	Steps []Step `json:"steps"`
}

// ImmediatePlan is a plan frozen into exact requests.
type ImmediatePlan struct {
	ID          string `json:"id"`
	Digest      string `json:"digest"`
	Steps       []Step `json:"steps"`
	StepUpCount int    `json:"stepUpCount"`
}

// TimedPlan sets values for a while. Its times are RFC 3339, and one may be nil.
type TimedPlan struct {
	ID     string            `json:"id"`
	Values map[string]Values `json:"values"` // by row
	Start  *string           `json:"start"`
	End    *string           `json:"end"`
}

type planTag struct {
	Kind  string `json:"kind"`
	Stage string `json:"stage,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (p Plan) MarshalJSON() ([]byte, error) {
	switch {
	case p.Draft != nil:
		return joinObjects(planTag{"immediate", "draft"}, p.Draft)
	case p.Final != nil:
		return joinObjects(planTag{"immediate", "final"}, p.Final)
	case p.Timed != nil:
		return joinObjects(planTag{Kind: "timed"}, p.Timed)
	}
	return null, nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Plan) UnmarshalJSON(data []byte) error {
	var tag planTag
	if err := json.Unmarshal(data, &tag); err != nil {
		return err
	}
	*p = Plan{}
	switch {
	case tag.Kind == "timed":
		return json.Unmarshal(data, &p.Timed)
	case tag.Stage == "draft":
		return json.Unmarshal(data, &p.Draft)
	default:
		return json.Unmarshal(data, &p.Final)
	}
}

// Step is one request of a plan. A draft's has PlanningRead; a final plan's has
// Request, Before and After. On a bulk step, each field's value there is an object by row.
type Step struct {
	ID           string            `json:"id"`
	Operation    string            `json:"operation"`
	Resource     string            `json:"resource"`
	Rows         []string          `json:"rows"`
	Fields       []string          `json:"fields"`
	View         string            `json:"view"`
	Tier         Tier              `json:"tier"`
	Undo         string            `json:"undo"`
	StepUp       bool              `json:"stepUp"`
	Request      *CanonicalRequest `json:"request,omitzero"`
	Before       Values            `json:"before,omitzero"`
	After        Values            `json:"after,omitzero"`
	PlanningRead *ReadTemplate     `json:"planningRead,omitzero"`
}

// CanonicalRequest is a frozen HTTP request.
type CanonicalRequest struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Body    string            `json:"body"`
	Headers map[string]string `json:"headers"`
	Digest  string            `json:"digest"`
}

// ReadTemplate is the read that finds a step's present values.
type ReadTemplate struct {
	Method string   `json:"method"`
	Path   string   `json:"path"`
	Rows   []string `json:"rows"`
	Fields []string `json:"fields"`
}

// Rows is the present values and versions of some rows, each by row id. A version
// goes into If-Match as it is, so for an ETag it includes the quotes.
type Rows struct {
	Values   map[string]Values `json:"rows"`
	Versions map[string]string `json:"versions"`
}

// Outcome is what the business API answered to a step.
type Outcome struct {
	StepID     string `json:"stepId"`
	Status     int    `json:"status"`
	Attributed bool   `json:"attributed"`
	Version    string `json:"version,omitzero"` // the row's, after the step
	Reason     string `json:"reason,omitzero"`  // why it failed
	Retryable  bool   `json:"retryable,omitzero"`
}

// ConfirmationRecord is the host's own wording of what a plan will do, with the
// single-use token that confirms it.
type ConfirmationRecord struct {
	Token             string                `json:"token"`
	ExpiresAt         string                `json:"expiresAt"` // RFC 3339
	PlanID            string                `json:"planId"`
	ConversationID    string                `json:"conversationId"`
	Revision          int64                 `json:"revision"`
	Heading           string                `json:"heading"`
	Items             []ConfirmationItem    `json:"items"`
	Schedule          *ConfirmationSchedule `json:"schedule,omitzero"`
	Irreversible      bool                  `json:"irreversible"`
	Undo              string                `json:"undo"`
	VerificationCount int                   `json:"verificationCount"`
	ActionLabel       string                `json:"actionLabel,omitzero"`
}

// ConfirmationItem is one field of one row, or an action that has no fields.
type ConfirmationItem struct {
	Label  string `json:"label"`
	Before string `json:"before,omitzero"`
	After  string `json:"after,omitzero"`
	Note   string `json:"note,omitzero"`
}

// ConfirmationSchedule is a timed plan's window, in RFC 3339 and in words.
type ConfirmationSchedule struct {
	Start     *string `json:"start"`
	End       *string `json:"end"`
	StartText string  `json:"startText"`
	EndText   string  `json:"endText"`
}

// Stage is how far a confirmed timed plan has come. Its state stays [Submitted].
type Stage string

// The stages, in order.
const (
	StageWaiting   Stage = "waiting"
	StageApplying  Stage = "applying"
	StageInForce   Stage = "in-force"
	StageRestoring Stage = "restoring"
	StageOver      Stage = "over"
)
