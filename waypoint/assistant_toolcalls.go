package waypoint

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

const toolTimeout = 30 * time.Second

// toolResult is a call's record. Once answered, it has a Result unless the client refused.
type toolResult struct {
	Operation string         `json:"operation"`
	Answered  bool           `json:"answered,omitzero"`
	Result    jsontext.Value `json:"result,omitzero"`
}

func callTopic(callID string) string { return "waypoint/call/" + callID }

// readThroughClient has the user's browser make a read, and waits for its answer.
func (w *writer) readThroughClient(ctx context.Context, o Operation, query map[string]string) (jsontext.Value, error) {
	h := w.host
	call := toolCall{ID: h.newID("call"), Operation: o.ID, Method: o.Method, Path: o.Path, Query: query, Label: clip(o.Title, 200)}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answered := h.config.Store.Subscribe(ctx, callTopic(call.ID))
	deadline := h.after(toolTimeout)
	err := w.amend(0, func(tx storage.Tx, c *conversation, _ *node) error {
		c.Writing.Calls = append(c.Writing.Calls, call)
		announce(tx, c.ID, frameToolCall{call})
		return storage.Save(tx, c.named("call", call.ID), toolResult{Operation: o.ID})
	})

	var result *toolResult
	for done := false; err == nil && !done; {
		if err = pause(ctx, answered); err == nil {
			err = h.readConversation(w.ctx, w.principal, w.conversationID, func(r storage.Reader, c *conversation) (err error) {
				result, err = mustLoad[toolResult](r, c.named("call", call.ID))
				done = result.Answered || h.now() >= deadline
				return err
			})
		}
	}
	// The result was stored only to cross replicas.
	err = errors.Join(err, w.change(func(tx storage.Tx, c *conversation, _ *node) error {
		return c.closeCall(tx, call.ID, toolResult{Answered: true})
	}))
	switch {
	case err != nil:
		return nil, err
	case result.Result == nil:
		return nil, errInvalidRead.because("the user's client did not make the read")
	}
	return result.Result, nil
}

func (c *conversation) closeCall(tx storage.Tx, id string, result toolResult) error {
	if c.Writing != nil {
		c.Writing.Calls = slices.DeleteFunc(c.Writing.Calls, func(call toolCall) bool { return call.ID == id })
	}
	return storage.Save(tx, c.named("call", id), result)
}

func (h *Host) takeToolResult(reply replyToolResult) effect {
	return effect{apply: func(tx storage.Tx, c *conversation) error {
		call, found, err := storage.Load[toolResult](tx, c.named("call", reply.CallID))
		switch {
		case err != nil, call.Answered:
			return err
		case !found:
			return refused("call").because("the conversation has no such tool call")
		}
		call.Answered = true
		if reply.Problem == nil && c.Writing != nil {
			if call.Result, err = h.operations[call.Operation].project(reply.Result); err != nil {
				return err
			}
		}
		tx.Publish(callTopic(reply.CallID), []byte("answered"))
		return c.closeCall(tx, reply.CallID, call)
	}}
}
