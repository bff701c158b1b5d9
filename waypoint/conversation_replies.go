package waypoint

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/storage"
)

var errFormReply = malformed("form-reply")

// effect is the part of applying a reply that runs in its transaction.
type effect struct {
	locks []string
	apply func(storage.Tx, *conversation) error
}

// Reply applies the JSON body of anything but a message. Each is applied once per
// clientReplyId, except that a confirm is judged afresh every time.
func (s Session) Reply(ctx context.Context, conversationID string, body []byte) (Accepted, error) {
	reply, content, unreadable := parseReply(body)
	summary, err := s.Summary(ctx, conversationID)
	confirm, confirms := reply.(replyConfirm)
	if confirms && errors.Is(err, ErrNotFound) {
		// Somebody else's plan is forbidden here, as it is on every other route.
		if p, planErr := s.host.readPlan(ctx, confirm.PlanID, noSteps); planErr == nil && p.Conversation != "" && p.Conversation == conversationID {
			err = ErrPermission
		}
	}
	if err != nil {
		return Accepted{}, err
	}
	_, fills := reply.(replyFormFill)
	switch {
	case unreadable != nil:
		return Accepted{}, invalidRequest("%v", unreadable)
	case fills != (summary.Mode == modeFormFill):
		return Accepted{}, errFormReply
	case !reply.complete():
		return Accepted{}, invalidRequest("the reply lacks a required member")
	case confirms:
		return s.confirm(ctx, conversationID, confirm)
	}

	return s.once(ctx, conversationID, reply.replyID(), content, func() (effect, error) {
		switch r := reply.(type) {
		case replyAction:
			return s.answerCard(CardAnswer{Kind: "action", ClientReplyID: r.ClientReplyID, BlockID: r.BlockID, ActionID: r.ActionID}), nil
		case replyForm:
			return s.answerCard(CardAnswer{Kind: "form", ClientReplyID: r.ClientReplyID, BlockID: r.BlockID, Values: r.Values}), nil
		case replyToolResult:
			return s.host.takeToolResult(r), nil
		case replyPlanValues:
			return s.takeValues(ctx, conversationID, r)
		case replyFormFill:
			return s.requestFormFill(ctx, summary, r.Request)
		case replyStop:
			return s.stopReply(ctx, conversationID, r)
		default:
			return s.decline(ctx, r.(replyDecline)), nil
		}
	})
}

// fingerprint is equal for requests that are equal as JSON values. It is stored, so a
// label never changes.
func fingerprint[T any](label string, request T) string {
	return storage.Digest("waypoint."+label, string(normalised(Value(request))))
}

// once applies the effect that prepare returns, unless id was applied before.
// Refusals are not remembered.
func (s Session) once(ctx context.Context, conversationID, id, body string, prepare func() (effect, error)) (Accepted, error) {
	var repeat bool
	look := func(r storage.Reader, c *conversation) error {
		first, found, err := r.Get(c.named("reply", id))
		switch repeat = found; {
		case err != nil:
			return err
		case !found:
			return s.host.checkRoomForReply(c)
		case string(first) != body:
			return refused(id)
		}
		return nil
	}
	if err := s.host.readConversation(ctx, s.principal, conversationID, look); err != nil || repeat {
		return Accepted{ID: id}, err
	}
	change, refusal := prepare()
	return Accepted{ID: id}, s.host.changeConversation(ctx, s.principal, conversationID, func(tx storage.Tx, c *conversation) error {
		// What prepare saw may be the work of a twin that was applied meanwhile.
		if err := look(tx, c); err != nil || repeat {
			return err
		}
		if refusal != nil {
			return refusal
		}
		c.Replies++
		tx.Put(c.named("reply", id), []byte(body))
		return change.apply(tx, c)
	}, change.locks...)
}

func (s Session) stopReply(ctx context.Context, conversationID string, stop replyStop) (effect, error) {
	if !s.host.has(CapReplyStop) {
		return effect{}, refused("reply-stop")
	}
	live, err := s.host.liveReply(ctx, s.principal, conversationID)
	if err != nil {
		return effect{}, err
	}
	if live == nil || live.Message.ID != stop.MessageID {
		_, nodes, err := s.host.readTree(ctx, s.principal, conversationID)
		if versions := nodes.versions(stop.MessageID); err == nil && (versions == nil || versions[0].Message.Role != RoleAssistant) {
			err = refused("message").because("the conversation has no such reply")
		}
		return effect{apply: func(storage.Tx, *conversation) error { return nil }}, err
	}
	return effect{apply: func(tx storage.Tx, c *conversation) error {
		otherVersion := stop.VersionIndex != nil && *stop.VersionIndex != max(live.Message.VersionIndex, 1)
		if otherVersion || c.Writing == nil || c.Writing.Node != live.Number {
			return nil
		}
		return c.endReply(tx, StatusStopped, live.Message.Content)
	}}, nil
}
