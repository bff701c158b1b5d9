package waypoint

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

const toolTimeout = 30 * time.Second

var errInvalidRead = &Problem{Code: CodeInvalidRead, ID: "read"}

// Operations returns the part of the manifest that a user may use.
func (h *Host) Operations(ctx context.Context, principal string) ([]Operation, error) {
	var permitted []Operation
	verdicts := map[string]error{}
	for _, o := range h.config.Manifest {
		err, asked := verdicts[o.Permission]
		if !asked {
			err = h.permit(ctx, principal, o.ID)
			verdicts[o.Permission] = err
		}
		if err == nil {
			permitted = append(permitted, o)
		} else if !errors.Is(err, ErrPermission) {
			return nil, err
		}
	}
	return permitted, nil
}

// Read makes one of the manifest's reads on the server, as a user, and returns only
// the low fields of the object or objects that it answers.
func (h *Host) Read(ctx context.Context, principal, operation string, query map[string]string) (jsontext.Value, error) {
	o, err := h.checkRead(ctx, principal, operation, query)
	if err != nil {
		return nil, err
	}
	if h.config.Send == nil {
		return nil, errInvalidRead.because("this host makes no reads of its own")
	}
	target := o.Path
	if len(query) > 0 {
		filters := url.Values{}
		for name, value := range query {
			filters.Set(name, value)
		}
		target += "?" + filters.Encode()
	}
	response, err := h.send(ctx, principal, Request{Method: o.Method, Path: target})
	switch {
	case err != nil:
		return nil, applicationError("Send", err)
	case response.Status/100 != 2:
		return nil, errInvalidRead.because("%s answered with status %d", o.ID, response.Status)
	}
	return o.project(response.Body)
}

func (h *Host) send(ctx context.Context, principal string, request Request) (response Response, err error) {
	ctx, cancel := context.WithTimeout(ctx, h.config.StepTimeout)
	defer cancel()
	err = contain(func() (err error) {
		response, err = h.config.Send(ctx, principal, request)
		return err
	})
	return response, err
}

func (h *Host) checkRead(ctx context.Context, principal, operation string, query map[string]string) (Operation, error) {
	o := h.operations[operation]
	if o.Kind != KindRead {
		return o, errInvalidRead.because("the manifest has no read %q", clip(operation, 100))
	}
	for _, name := range sortedKeys(query) {
		if o.Fields[name] != Low || !slices.Contains(o.Filterable, name) {
			return o, errInvalidRead.because("%s cannot be filtered by %q", o.ID, clip(name, 100))
		}
		if query[name] == "" {
			return o, errInvalidRead.because("the filter %q is empty", name)
		}
	}
	return o, h.permit(ctx, principal, o.ID)
}

// project keeps the members that an assistant may see.
func (o Operation) project(result jsontext.Value) (jsontext.Value, error) {
	visible := func(item jsontext.Value) Values {
		var members Values
		_ = json.Unmarshal(item, &members) // anything but an object has no members
		maps.DeleteFunc(members, func(name string, _ jsontext.Value) bool {
			return o.Fields[name] != Low || !slices.Contains(o.Returns, name)
		})
		return members
	}
	if !result.IsValid() {
		return nil, errInvalidRead.because("%s did not answer with JSON", o.ID)
	}
	var items []jsontext.Value
	if result.Kind() != '[' || json.Unmarshal(result, &items) != nil {
		return Value(visible(result)), nil
	}
	rows := make([]Values, len(items))
	for i, item := range items {
		rows[i] = visible(item)
	}
	return Value(rows), nil
}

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
