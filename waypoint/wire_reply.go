package waypoint

import (
	"errors"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/strictjson"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// anyReply is something that a client posts to a conversation's replies route.
type anyReply interface {
	replyID() string
	complete() bool // has every required member
}

// clientReply holds the id under which a reply is applied once.
type clientReply struct {
	ClientReplyID string `json:"clientReplyId"`
}

func (c clientReply) replyID() string { return c.ClientReplyID }

type (
	// replyConfirm confirms a plan.
	replyConfirm struct {
		clientReply
		PlanID            string `json:"planId"`
		Digest            string `json:"digest,omitzero"`
		ConfirmationToken string `json:"confirmationToken"`

		loose bool // has a shape that a protected plan refuses
	}

	// replyDecline turns down a legacy plan.
	replyDecline struct {
		clientReply
		PlanID string `json:"planId"`
	}

	// replyAction answers [Buttons].
	replyAction struct {
		clientReply
		BlockID  string `json:"blockId"`
		ActionID string `json:"actionId"`
	}

	// replyForm answers a [Form] or a [Choice].
	replyForm struct {
		clientReply
		BlockID string `json:"blockId"`
		Values  Values `json:"values"`
	}

	// replyToolResult answers a frameToolCall.
	replyToolResult struct {
		clientReply
		CallID  string         `json:"callId"`
		Result  jsontext.Value `json:"result"`
		Problem *Problem       `json:"problem,omitzero"`
	}

	// replyPlanValues answers one or more of framePlanningRead.
	replyPlanValues struct {
		clientReply
		PlanID string       `json:"planId"`
		Steps  []stepValues `json:"steps"`
	}

	// stepValues is what the client read for one step of a draft.
	stepValues struct {
		StepID string `json:"stepId"`
		Rows
	}

	// replyFormFill asks for drafts of a form's fields.
	replyFormFill struct {
		clientReply
		Request FormFillRequest `json:"request"`
	}

	// replyStop stops a reply that is being written.
	replyStop struct {
		clientReply
		MessageID    string `json:"messageId"`
		VersionIndex *int   `json:"versionIndex,omitzero"`
	}
)

// ReplyMessage is a user's message. It goes to [Session.Post].
type ReplyMessage struct {
	ClientMessageID string         `json:"clientMessageId"`
	Content         string         `json:"content"`
	Extensions      jsontext.Value `json:"extensions,omitzero"`
}

// Accepted is the answer to a reply or a [MessageCommand].
type Accepted struct {
	ID         string                        `json:"id"`
	Acceptance *recovery.ExecutionAcceptance `json:"acceptance,omitzero"` // for the client that is to run a protected plan
}

func (r ReplyMessage) complete() bool    { return filled(r.ClientMessageID, r.Content) }
func (r replyConfirm) complete() bool    { return r.PlanID != "" }
func (r replyDecline) complete() bool    { return filled(r.ClientReplyID, r.PlanID) }
func (r replyAction) complete() bool     { return filled(r.ClientReplyID, r.BlockID, r.ActionID) }
func (r replyForm) complete() bool       { return filled(r.ClientReplyID, r.BlockID) && r.Values != nil }
func (r replyToolResult) complete() bool { return filled(r.ClientReplyID, r.CallID, string(r.Result)) }
func (r replyPlanValues) complete() bool { return filled(r.ClientReplyID, r.PlanID) && r.Steps != nil }
func (r replyFormFill) complete() bool   { return filled(r.ClientReplyID, r.Request.RequestID) }

func (r replyStop) complete() bool {
	return filled(r.ClientReplyID, r.MessageID) && (r.VersionIndex == nil || *r.VersionIndex > 0)
}

// replyKinds has each kind's parser, and the label of its stored fingerprints.
var replyKinds = map[string]struct {
	parse func([]byte) (anyReply, error)
	label string
}{
	"action":    {parseAs[replyAction], "ReplyAction"},
	"decline":   {parseAs[replyDecline], "ReplyDecline"},
	"form":      {parseAs[replyForm], "ReplyForm"},
	"form-fill": {parseFormFill, "ReplyFormFill"},
	"stop":      {parseAs[replyStop], "ReplyStop"},

	// A confirm is judged afresh, and every open tab sends the other two under one id.
	"confirm":     {parse: parseConfirm},
	"plan.values": {parse: parseAs[replyPlanValues]},
	"tool-result": {parse: parseAs[replyToolResult]},
}

// parseReply also returns what a repeat of the reply must match, which may be nothing.
func parseReply(body []byte) (reply anyReply, content string, err error) {
	var head struct {
		Kind string `json:"kind"`
	}
	if err := strictjson.Unmarshal(body, &head); err != nil {
		return nil, "", err
	}
	kind, known := replyKinds[head.Kind]
	if !known {
		return nil, "", errors.New("the kind of reply is unknown; a message goes to the messages route")
	}
	if reply, err = kind.parse(body); err == nil && kind.label != "" {
		content = fingerprint(kind.label, reply)
	}
	return reply, content, err
}

func parseAs[R anyReply](body []byte) (anyReply, error) {
	var reply R
	err := strictjson.Unmarshal(body, &reply)
	return reply, err
}

func parseFormFill(body []byte) (anyReply, error) {
	var closed struct {
		Kind     string `json:"kind"`
		Protocol string `json:"protocol"`
		replyFormFill
	}
	err := strictjson.Unmarshal(body, &closed, json.RejectUnknownMembers(true))
	return closed.replyFormFill, err
}

var protocolPattern = regexp.MustCompile(`^[0-9]{1,3}\.[0-9]{1,3}$`)

// parseConfirm takes a member of the wrong type as absent, because a token that
// is not a string has a refusal of its own.
func parseConfirm(body []byte) (anyReply, error) {
	var members Values
	err := json.Unmarshal(body, &members)
	take := func(name string) string {
		content, _ := text(members[name])
		delete(members, name)
		return content
	}
	take("kind")
	reply := replyConfirm{
		clientReply: clientReply{take("clientReplyId")},
		PlanID:      take("planId"), Digest: take("digest"), ConfirmationToken: take("confirmationToken"),
	}
	reply.loose = !protocolPattern.MatchString(take("protocol")) || len(members) > 0
	return reply, err
}
