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

// endReply ends the reply in progress. written is its text, if the caller has more
// of it than the store does.
func (c *conversation) endReply(tx storage.Tx, status Status, written string) error {
	ended := c.Writing
	defer func() { c.Writing = nil }() // only once its loose blocks are in its node
	c.Served++
	tx.Publish(writerTopic(c.ID), Value(writerRequest{}))
	if ended.Node == 0 {
		if status == StatusFailed || status == StatusUnavailable {
			c.ReplyStatus = status
			announce(tx, c.ID, staleConversation)
		}
		return nil
	}
	n, err := c.node(tx, ended.Node)
	if err != nil {
		return err
	}
	n.Message.Status = status
	if len(written) > len(n.Message.Content) {
		n.Message.Content = written
	}
	tx.Publish(textTopic(c.ID), Value(liveText{Node: n.Number, Ended: true}))
	tx.Publish(conversationTopic(c.ID), newEvent(n.Number, 0, frameMessageEnd{n.Message.ID, status}))
	return c.saveNode(tx, n)
}
