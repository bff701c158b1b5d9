package waypoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	writerLease     = 45 * time.Second
	checkpointEvery = time.Second     // how much of a reply's text a crash can lose
	assistantGrace  = 5 * time.Second // for an assistant to notice that its context has ended
)

var (
	errReplyEnded   = errors.New("waypoint: the reply has ended")
	errMessageLimit = fmt.Errorf("waypoint: a message holds at most %d bytes", MaxMessageSize)
)

// writer is one reply in the making. Its text reaches streams from memory, and the
// store only at checkpoints.
type writer struct {
	host                      *Host
	ctx                       context.Context
	id                        string
	principal, conversationID string

	starting sync.Mutex // held while the message is first stored
	lostText atomic.Bool

	mu        sync.Mutex
	node      int // zero until begin
	messageID string
	text      strings.Builder
	size      int
	ended     bool
}

// serveConversation writes the reply that is waiting, or fails one whose writer is gone.
func (h *Host) serveConversation(ctx context.Context, principal, id string) error {
	replyCtx, cancel := context.WithTimeout(ctx, h.config.ReplyTimeout)
	defer cancel()
	w := &writer{host: h, ctx: replyCtx, id: h.newID("w"), principal: principal, conversationID: id}
	requests := h.config.Store.Subscribe(replyCtx, writerTopic(id))

	var work func() error
	err := h.changeConversation(ctx, principal, id, func(tx storage.Tx, c *conversation) (err error) {
		work = nil
		switch {
		case c.Writing == nil || c.Writing.Lease > h.now():
			return errNothingToDo
		case c.Writing.Writer != "" || h.config.Assistant == nil:
			return c.endReply(tx, StatusFailed, "")
		}
		c.Writing.Writer, c.Writing.Lease, c.ReplyStatus = w.id, h.after(writerLease), ""
		work, err = w.prepare(tx, c)
		return err
	})
	if err != nil || work == nil {
		return err
	}

	done, returned := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(returned)
		done <- contain(work)
	}()
	err = w.finish(ctx, w.supervise(requests, done))
	cancel()
	select {
	case <-returned:
	case <-time.After(assistantGrace):
	}
	return err
}

// prepare returns the call of the assistant that answers the next prompt.
func (w *writer) prepare(r storage.Reader, c *conversation) (func() error, error) {
	p, err := mustLoad[prompt](r, c.numbered("prompt", c.Served+1))
	if err != nil {
		return nil, err
	}
	if p.Form != nil {
		return func() error { return w.fillForm(w.ctx, *c.Subject, *p.Form) }, nil
	}
	turn := &Turn{Principal: w.principal, ConversationID: c.ID, Extensions: p.Extensions, Answer: p.Answer, writer: w, prompt: p}
	if p.Node != 0 {
		n, err := c.node(r, p.Node)
		if err != nil {
			return nil, err
		}
		turn.Text, turn.ClientMessageID = n.Message.Content, n.Message.ClientMessageID
	}
	return func() error { return w.host.config.Assistant.Reply(w.ctx, turn) }, nil
}

// supervise keeps the lease and serves readers until the reply ends, and says why it did.
func (w *writer) supervise(requests <-chan []byte, done <-chan error) error {
	checkpoints := time.NewTicker(checkpointEvery)
	defer checkpoints.Stop()
	saved, renewed := 0, w.host.now()
	for {
		var err error
		select {
		case err := <-done:
			// Only whole text counts as completed, whatever the assistant returned.
			return cmp.Or(err, w.ctx.Err(), need(!w.lostText.Load(), "some of the text could not be added"))
		case <-w.ctx.Done():
			return w.ctx.Err()
		case message := <-requests:
			var request writerRequest
			if json.Unmarshal(message, &request) == nil && request.Text {
				w.shareText(request.From)
			} else {
				err = w.host.readConversation(w.ctx, w.principal, w.conversationID, func(_ storage.Reader, c *conversation) error { return w.holds(c) })
			}
		case <-checkpoints.C:
			if _, text := w.written(); len(text) > saved || w.host.after(-writerLease/3) >= renewed {
				if err = w.change(nil); err == nil {
					saved, renewed = len(text), w.host.now()
				}
			}
		}
		if errors.Is(err, errReplyEnded) || errors.Is(err, ErrNotFound) {
			return errReplyEnded
		}
		w.host.logFault(w.ctx, "saving a reply", err)
	}
}

// finish stores how the reply ended. ctx is Run's, which may have ended too.
func (w *writer) finish(ctx context.Context, cause error) error {
	w.mu.Lock()
	w.ended = true
	w.mu.Unlock()
	if errors.Is(cause, errReplyEnded) {
		return nil
	}
	status, shutdown := StatusCompleted, cause != nil && ctx.Err() != nil
	problem, shown := errors.AsType[*Problem](cause)
	switch {
	case shutdown, shown && problem.Code == CodeUnavailable:
		status = StatusUnavailable
	case cause != nil:
		status = StatusFailed
	}
	if !shown {
		w.host.logFault(ctx, "the assistant", cause)
	}
	_, text := w.written()
	ctx, cancel := detach(ctx)
	defer cancel()
	return w.host.changeConversation(ctx, w.principal, w.conversationID, func(tx storage.Tx, c *conversation) error {
		switch {
		case w.holds(c) != nil:
			return errNothingToDo
		case shutdown && c.Writing.Node == 0:
			c.Writing = &reply{} // nothing was shown, so another replica can start over
			return nil
		case shown:
			announce(tx, c.ID, frameProblem{*problem})
		}
		return c.endReply(tx, status, text)
	})
}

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
