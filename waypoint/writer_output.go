package waypoint

import (
	"errors"

	"github.com/frontdesk/frontdesk/storage"
)

func (w *writer) holds(c *conversation) error {
	if c.Writing == nil || c.Writing.Writer != w.id {
		return errReplyEnded
	}
	return nil
}

func (w *writer) written() (node int, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.node, w.text.String()
}

// change stores the text so far, renews the lease and applies edit. With no edit,
// it does not make a message that is not there yet.
func (w *writer) change(edit func(storage.Tx, *conversation, *node) error) error {
	_, text := w.written()
	return w.host.changeConversation(w.ctx, w.principal, w.conversationID, func(tx storage.Tx, c *conversation) (err error) {
		if err := w.holds(c); err != nil {
			return err
		}
		c.Writing.Lease = w.host.after(writerLease)
		var n *node
		switch {
		case c.Writing.Node != 0:
			n, err = c.node(tx, c.Writing.Node)
		case edit == nil:
			return nil
		default:
			n = c.grow(w.host.newMessage(RoleAssistant, StatusWriting))
			c.Writing.Node, n.Prompt = n.Number, c.Served+1
		}
		if err == nil && edit != nil {
			err = edit(tx, c, n)
		}
		if err != nil {
			return err
		}
		if len(text) > len(n.Message.Content) {
			n.Message.Content = text
		}
		return c.saveNode(tx, n)
	})
}

// begin stores and announces the message, the first time that there is something to show.
func (w *writer) begin() error {
	w.starting.Lock()
	defer w.starting.Unlock()
	if number, _ := w.written(); number != 0 {
		return nil
	}
	var begun *node
	if err := w.change(func(_ storage.Tx, _ *conversation, n *node) error { begun = n; return nil }); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.node, w.messageID = begun.Number, begun.Message.ID
	w.publish(0, frameMessageStart{MessageID: w.messageID, Role: RoleAssistant})
	return nil
}

func (w *writer) publish(offset int, body frameBody) {
	w.host.config.Store.Publish(w.ctx, conversationTopic(w.conversationID), newEvent(w.node, offset, body))
}

// reserve counts size bytes against the message's limit. The caller holds mu.
func (w *writer) reserve(size int) error {
	switch {
	case w.ended:
		return errReplyEnded
	case w.size+size > MaxMessageSize:
		return errMessageLimit
	}
	w.size += size
	return nil
}

func (w *writer) say(text string) error {
	if err := w.begin(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.reserve(len(text)); err != nil || text == "" {
		return err
	}
	w.publish(w.text.Len(), frameTextDelta{MessageID: w.messageID, Text: text})
	w.text.WriteString(text)
	return nil
}

// makeRoom readies the message for something of the given size.
func (w *writer) makeRoom(size int) error {
	if err := w.begin(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.reserve(size)
}

// amend adds something of the given size to the message.
func (w *writer) amend(size int, edit func(storage.Tx, *conversation, *node) error) error {
	if err := w.makeRoom(size); err != nil {
		return err
	}
	return w.change(edit)
}

func (w *writer) addBlock(block Block, size int) error {
	if err := w.makeRoom(size); err != nil {
		return err
	}
	return w.host.changeConversation(w.ctx, w.principal, w.conversationID, func(tx storage.Tx, c *conversation) error {
		if err := w.holds(c); err != nil {
			return err
		}
		added, err := w.host.announceBlock(tx, c, w.node, w.messageID, block)
		c.Writing.Loose++
		return errors.Join(err, storage.Save(tx, c.numbered("loose", c.Writing.Loose), added))
	})
}
