package waypoint

import (
	"context"
	"errors"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

var errMessageVersion = refused("message-version")

// Edit gives a user's message a new version, which the assistant answers afresh.
func (s Session) Edit(ctx context.Context, conversationID, messageID string, command MessageCommand) (Accepted, error) {
	screen := func() error {
		if command.Content == "" {
			return invalidRequest("an edit needs content")
		}
		return s.screen(ctx, conversationID, ReplyMessage{ClientMessageID: command.ClientReplyID, Content: command.Content})
	}
	return s.switchVersion(ctx, conversationID, messageID, "edit", command, screen, func(tx storage.Tx, c *conversation, shown *node, versions []*node) error {
		n, err := s.addVersion(c, RoleUser, shown, versions)
		if err != nil {
			return err
		}
		n.Message.Content, n.Message.ClientMessageID = command.Content, shown.Message.ClientMessageID
		return errors.Join(c.saveNode(tx, n), s.ask(tx, c, prompt{Node: n.Number}))
	})
}

// Regenerate has the assistant write a new version of one of its replies.
func (s Session) Regenerate(ctx context.Context, conversationID, messageID string, command MessageCommand) (Accepted, error) {
	return s.switchVersion(ctx, conversationID, messageID, "regenerate", command, nil, func(tx storage.Tx, c *conversation, shown *node, versions []*node) error {
		if shown.Prompt == 0 || s.host.config.Assistant == nil {
			return errMessageVersion.because("only a reply that the assistant wrote can be written again")
		}
		n, err := s.addVersion(c, RoleAssistant, shown, versions)
		if err != nil {
			return err
		}
		again, err := mustLoad[prompt](tx, c.numbered("prompt", shown.Prompt))
		if err != nil {
			return err
		}
		n.Message.Status, n.Prompt, c.Writing = StatusWriting, shown.Prompt, &reply{Node: n.Number}
		return errors.Join(c.saveNode(tx, n), s.ask(tx, c, *again))
	})
}

// Select shows another version of a message, with the messages that followed it.
func (s Session) Select(ctx context.Context, conversationID, messageID string, command MessageCommand) (Accepted, error) {
	return s.switchVersion(ctx, conversationID, messageID, "select", command, nil, func(_ storage.Tx, c *conversation, _ *node, versions []*node) error {
		if command.Index < 1 || command.Index > len(versions) {
			return errMessageVersion.because("the message has no such version")
		}
		c.Tip = versions[command.Index-1].Tip
		return nil
	})
}

func (s Session) addVersion(c *conversation, role Role, shown *node, versions []*node) (*node, error) {
	if shown.Message.Role != role {
		return nil, errMessageVersion.because("only your own message can be edited")
	}
	if err := s.host.checkRoom(c); err != nil {
		return nil, err
	}
	c.Tip, c.Branched = shown.Parent, true
	return c.grow(Message{ID: shown.Message.ID, Role: role, CreatedAt: s.host.now(), VersionIndex: len(versions) + 1}), nil
}

// switchVersion leaves the branch below a message, stopping what is being written
// there and dropping what waits, and then lets change pick the next one.
func (s Session) switchVersion(ctx context.Context, conversationID, messageID, verb string, command MessageCommand, check func() error,
	change func(tx storage.Tx, c *conversation, shown *node, versions []*node) error,
) (Accepted, error) {
	return s.command(ctx, conversationID, messageID, verb, command, func() (effect, error) {
		live, err := s.host.liveReply(ctx, s.principal, conversationID)
		if err == nil && check != nil {
			err = check()
		}
		return effect{apply: func(tx storage.Tx, c *conversation) error {
			if c.Writing != nil {
				var written string
				if live != nil && live.Number == c.Writing.Node {
					written = live.Message.Content
				}
				if err := c.endReply(tx, StatusStopped, written); err != nil {
					return err
				}
			}
			nodes, err := c.tree(tx)
			if err != nil {
				return err
			}
			shown, err := c.shown(nodes, messageID)
			if err != nil {
				return err
			}
			shown.Tip, c.Served, c.ReplyStatus = c.Tip, c.Prompts, ""
			announce(tx, c.ID, staleConversation)
			return errors.Join(c.saveNode(tx, shown), change(tx, c, shown, nodes.versions(messageID)))
		}}, err
	})
}

// shown returns the version of a message that is on the selected branch.
func (c *conversation) shown(nodes tree, messageID string) (*node, error) {
	branch := nodes.branch(c.Tip)
	i := slices.IndexFunc(branch, func(n *node) bool { return n.Message.ID == messageID })
	switch {
	case nodes.versions(messageID) == nil:
		return nil, ErrNotFound
	case i < 0 || c.Mode == modeFormFill:
		return nil, errMessageVersion.because("the message is not on show, or belongs to a form")
	}
	return branch[i], nil
}

// Rate passes the user's opinion of a reply to the application.
func (s Session) Rate(ctx context.Context, conversationID, messageID string, command MessageCommand) (Accepted, error) {
	return s.command(ctx, conversationID, messageID, "feedback", command, func() (effect, error) {
		c, nodes, err := s.host.readTree(ctx, s.principal, conversationID)
		if err != nil {
			return effect{}, err
		}
		shown, err := c.shown(nodes, messageID)
		switch {
		case err != nil:
		case command.Rating != "positive" && command.Rating != "negative":
			err = invalidRequest("a rating is positive or negative")
		case shown.Message.Role != RoleAssistant || shown.Message.Status == StatusWriting:
			err = errMessageVersion.because("only a finished reply can be rated")
		case s.host.config.Feedback != nil:
			rating := Rating{command.ClientReplyID, s.principal, conversationID, shown.Message, command.Rating == "positive"}
			err = applicationError("Feedback", s.host.config.Feedback(ctx, rating))
		}
		return effect{apply: func(storage.Tx, *conversation) error { return nil }}, err
	})
}

func (s Session) command(ctx context.Context, conversationID, messageID, verb string, command MessageCommand, prepare func() (effect, error)) (Accepted, error) {
	return s.once(ctx, conversationID, command.ClientReplyID, storage.Digest(verb, messageID, fingerprint("MessageCommand", command)), func() (effect, error) {
		if command.ClientReplyID == "" {
			return effect{}, invalidRequest("a clientReplyId is required")
		}
		return prepare()
	})
}
