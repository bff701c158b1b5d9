package waypoint

import (
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/strictjson"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// Reply is something that a client posts to a conversation: one of the types whose
// names begin with Reply. Get one from [ParseReply].
type Reply interface {
	replyID() string
	complete() bool // has every required member
}

// ClientReply holds the id under which a reply is applied once.
type ClientReply struct {
	ClientReplyID string `json:"clientReplyId"`
}

func (c ClientReply) replyID() string { return c.ClientReplyID }

type (
	// ReplyMessage is a user's message. It goes to [Session.Post].
	ReplyMessage struct {
		ClientReply
		ClientMessageID string         `json:"clientMessageId"`
		Content         string         `json:"content"`
		Extensions      jsontext.Value `json:"extensions,omitzero"`
	}

	// ReplyConfirm confirms a plan.
	ReplyConfirm struct {
		ClientReply
		PlanID            string `json:"planId"`
		Digest            string `json:"digest,omitzero"`
		ConfirmationToken string `json:"confirmationToken"`

		loose bool // has a shape that a protected plan refuses
	}

	// ReplyDecline turns down a legacy plan.
	ReplyDecline struct {
		ClientReply
		PlanID string `json:"planId"`
	}

	// ReplyAction answers [Buttons].
	ReplyAction struct {
		ClientReply
		BlockID  string `json:"blockId"`
		ActionID string `json:"actionId"`
	}

	// ReplyForm answers a [Form] or a [Choice].
	ReplyForm struct {
		ClientReply
		BlockID string `json:"blockId"`
		Values  Values `json:"values"`
	}

	// ReplyToolResult answers a [FrameToolCall].
	ReplyToolResult struct {
		ClientReply
		CallID  string         `json:"callId"`
		Result  jsontext.Value `json:"result"`
		Problem *Problem       `json:"problem,omitzero"`
	}

	// ReplyPlanValues answers one or more of [FramePlanningRead].
	ReplyPlanValues struct {
		ClientReply
		PlanID string       `json:"planId"`
		Steps  []StepValues `json:"steps"`
	}

	// StepValues is what the client read for one step of a draft.
	StepValues struct {
		StepID string `json:"stepId"`
		Rows
	}

	// ReplyFormFill asks for drafts of a form's fields.
	ReplyFormFill struct {
		ClientReply
		Request FormFillRequest `json:"request"`
	}

	// ReplyStop stops a reply that is being written.
	ReplyStop struct {
		ClientReply
		MessageID    string `json:"messageId"`
		VersionIndex *int   `json:"versionIndex,omitzero"`
	}

	// unreadable is refused only once its conversation is known to exist.
	unreadable struct {
		ClientReply
		cause error
	}
)

// Accepted is the answer to a [Reply].
type Accepted struct {
	ID         string                        `json:"id"`
	Acceptance *recovery.ExecutionAcceptance `json:"acceptance,omitzero"` // for the client that is to run a protected plan
}

func (r ReplyMessage) complete() bool    { return filled(r.ClientMessageID, r.Content) }
func (r ReplyConfirm) complete() bool    { return r.PlanID != "" }
func (r ReplyDecline) complete() bool    { return filled(r.ClientReplyID, r.PlanID) }
func (r ReplyAction) complete() bool     { return filled(r.ClientReplyID, r.BlockID, r.ActionID) }
func (r ReplyForm) complete() bool       { return filled(r.ClientReplyID, r.BlockID) && r.Values != nil }
func (r ReplyToolResult) complete() bool { return filled(r.ClientReplyID, r.CallID, string(r.Result)) }
func (r ReplyPlanValues) complete() bool { return filled(r.ClientReplyID, r.PlanID) && r.Steps != nil }
func (r ReplyFormFill) complete() bool   { return filled(r.ClientReplyID, r.Request.RequestID) }
func (unreadable) complete() bool        { return false }

func (r ReplyStop) complete() bool {
	return filled(r.ClientReplyID, r.MessageID) && (r.VersionIndex == nil || *r.VersionIndex > 0)
}

var replyKinds = map[string]func([]byte) (Reply, error){
	"message":     parseReply[ReplyMessage],
	"confirm":     parseConfirm,
	"decline":     parseReply[ReplyDecline],
	"action":      parseReply[ReplyAction],
	"form":        parseReply[ReplyForm],
	"tool-result": parseReply[ReplyToolResult],
	"plan.values": parseReply[ReplyPlanValues],
	"form-fill":   parseFormFill,
	"stop":        parseReply[ReplyStop],
}

// ParseReply reads the body of a reply. A bad one yields a Reply that
// [Session.Reply] refuses, at the point in its checks where the protocol says to.
func ParseReply(body []byte) Reply {
	var head struct {
		Kind string `json:"kind"`
	}
	if err := strictjson.Unmarshal(body, &head); err != nil {
		return unreadable{cause: err}
	}
	parse, known := replyKinds[head.Kind]
	if !known {
		return unreadable{cause: need(false, "the kind of reply is unknown")}
	}
	reply, err := parse(body)
	if err != nil {
		return unreadable{cause: err}
	}
	return reply
}

func parseReply[R Reply](body []byte) (Reply, error) {
	var reply R
	err := strictjson.Unmarshal(body, &reply)
	return reply, err
}

func parseFormFill(body []byte) (Reply, error) {
	var closed struct {
		Kind     string `json:"kind"`
		Protocol string `json:"protocol"`
		ReplyFormFill
	}
	err := strictjson.Unmarshal(body, &closed, json.RejectUnknownMembers(true))
	return closed.ReplyFormFill, err
}

var protocolPattern = regexp.MustCompile(`^[0-9]{1,3}\.[0-9]{1,3}$`)

// parseConfirm takes a member of the wrong type as absent, because a token that
// is not a string has a refusal of its own.
func parseConfirm(body []byte) (Reply, error) {
	var members Values
	err := json.Unmarshal(body, &members)
	take := func(name string) string {
		content, _ := text(members[name])
		delete(members, name)
		return content
	}
	take("kind")
	reply := ReplyConfirm{
		ClientReply: ClientReply{take("clientReplyId")},
		PlanID:      take("planId"), Digest: take("digest"), ConfirmationToken: take("confirmationToken"),
	}
	reply.loose = !protocolPattern.MatchString(take("protocol")) || len(members) > 0
	return reply, err
}
