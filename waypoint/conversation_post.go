package waypoint

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

// Post stores a user's message and has the assistant answer it. A repeated
// ClientMessageID returns the message that was stored first.
func (s Session) Post(ctx context.Context, conversationID string, message ReplyMessage) (Message, error) {
	var stored *node
	look := func(r storage.Reader, c *conversation) error {
		stored = nil
		if c.Mode == modeFormFill {
			return errFormReply
		}
		if !message.complete() {
			return invalidRequest("a message needs a clientMessageId and content")
		}
		number, found, err := storage.Load[int](r, c.named("sent", message.ClientMessageID))
		switch {
		case err != nil:
		case found:
			stored, err = c.node(r, number)
		default:
			err = s.host.checkRoom(c)
		}
		return err
	}
	var err error
	if s.host.config.Screen != nil {
		// A repeat must get its first answer, whatever Screen would say now.
		if err = s.host.readConversation(ctx, s.principal, conversationID, look); err == nil && stored == nil {
			err = s.screen(ctx, conversationID, message)
		}
	}
	if err == nil && stored == nil {
		err = s.host.changeConversation(ctx, s.principal, conversationID, func(tx storage.Tx, c *conversation) (err error) {
			if err := look(tx, c); err != nil || stored != nil {
				return err
			}
			stored, err = s.addUserMessage(tx, c, message)
			return err
		})
	}
	if err != nil {
		return Message{}, err
	}
	return stored.Message, nil
}

func (s Session) screen(ctx context.Context, conversationID string, message ReplyMessage) error {
	if s.host.config.Screen == nil {
		return nil
	}
	incoming := Incoming{s.principal, conversationID, message.ClientMessageID, message.Content, message.Extensions}
	return applicationError("Screen", s.host.config.Screen(ctx, incoming))
}

func (s Session) addUserMessage(tx storage.Tx, c *conversation, message ReplyMessage) (*node, error) {
	n := c.grow(s.host.newMessage(RoleUser, ""))
	n.Message.Content, n.Message.ClientMessageID = message.Content, message.ClientMessageID
	tx.Put(c.named("sent", message.ClientMessageID), Value(n.Number))
	announce(tx, c.ID, staleConversation)
	if err := c.saveNode(tx, n); err != nil {
		return nil, err
	}
	return n, s.ask(tx, c, prompt{Node: n.Number, Extensions: message.Extensions})
}

// prompt is something that the assistant is to answer.
type prompt struct {
	Node       int              `json:"node,omitzero"` // the user's message
	Extensions jsontext.Value   `json:"extensions,omitzero"`
	Answer     *CardAnswer      `json:"answer,omitzero"`
	Form       *FormFillRequest `json:"form,omitzero"`
	Agreed     []Capability     `json:"agreed,omitempty"`
}

// ask queues a prompt for the assistant.
func (s Session) ask(tx storage.Tx, c *conversation, p prompt) error {
	if s.host.config.Assistant == nil {
		return nil
	}
	c.Prompts++
	c.ReplyStatus, p.Agreed = "", s.agreement.Capabilities
	c.Bytes += len(Value(p))
	return storage.Save(tx, c.numbered("prompt", c.Prompts), p)
}
