package lineclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/canonical"
)

const (
	firstPoll, slowestPoll = 500 * time.Millisecond, 15 * time.Second

	// longestOutage is how long Wait keeps asking a line that does not answer.
	longestOutage = 5 * time.Minute
)

// Request asks for a skill.
type Request struct {
	Skill string

	// Args is encoded as a JSON object; a jsontext.Value is sent as it is. Nil is {}.
	Args any

	// MessageID makes a request safe to send again after an error: the line
	// answers with the same task. Empty is a random one.
	MessageID   string
	ContextID   string // groups tasks; the line makes one up when it is empty
	UpgradeCode string // binds the task to a voice call
}

// Call is [Client.Send] and then [Client.Wait]. A denial or a skill's failure is
// a task like any other: look at its State.
func (c *Client) Call(ctx context.Context, skill string, args any) (Task, error) {
	task, err := c.Send(ctx, Request{Skill: skill, Args: args})
	if err != nil {
		return task, err
	}
	return c.Wait(ctx, task)
}

// Send makes a request and verifies the receipts of the line's first answer.
//
// If it fails with a task that has an ID, the line took the request and its
// evidence could not be checked. Do not send it again; try [Client.Refresh].
func (c *Client) Send(ctx context.Context, request Request) (Task, error) {
	args, err := canonicalArgs(request.Args)
	if err != nil {
		return Task{}, fmt.Errorf("the arguments: %w", err)
	}
	var params sendParams
	message := &params.Message
	message.Role, message.ID, message.ContextID = "user", cmp.Or(request.MessageID, rand.Text()), request.ContextID
	message.Parts[0].Kind, message.Parts[0].Data.Skill, message.Parts[0].Data.Args = "data", request.Skill, args
	message.Metadata.Agent, message.Metadata.UpgradeCode = c.config.Agent, request.UpgradeCode
	before := c.latest.Load()
	answer, err := rpc(ctx, c, "message/send", params)
	if err != nil {
		return Task{}, err
	}
	sent := Task{ID: answer.ID, Skill: request.Skill, Args: args}
	task, err := c.advance(ctx, sent, answer)
	// Only a repeated MessageID may be answered with a task that the log already held.
	if err == nil && request.MessageID == "" && c.keepsLog() && task.Receipts[0].Proof.Position < before.Size {
		return Task{}, fmt.Errorf("%w: they are those of an earlier call", ErrMismatch)
	}
	return task, err
}

func canonicalArgs(value any) (jsontext.Value, error) {
	if value == nil {
		return jsontext.Value("{}"), nil
	}
	args, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if jsontext.Value(args).Kind() != '{' {
		return nil, errors.New("they must be a JSON object")
	}
	return canonical.Transform(args)
}

// Refresh asks once how a task stands, and verifies its new receipts. It needs
// only the task's ID, Skill and Args, so another process can take a task up. On
// an error it returns the task as it was.
func (c *Client) Refresh(ctx context.Context, task Task) (Task, error) {
	return c.about(ctx, "tasks/get", task)
}

// Cancel withdraws a task that waits for the owner. It comes back rejected.
func (c *Client) Cancel(ctx context.Context, task Task) (Task, error) {
	return c.about(ctx, "tasks/cancel", task)
}

func (c *Client) about(ctx context.Context, method string, task Task) (Task, error) {
	args, err := canonicalArgs(task.Args)
	if err != nil {
		return task, fmt.Errorf("the task's arguments: %w", err)
	}
	task.Args = args
	answer, err := rpc(ctx, c, method, taskParams{task.ID})
	if err != nil {
		return task, err
	}
	return c.advance(ctx, task, answer)
}

// Wait polls a task until it ends or ctx does, and outlasts a restart of the
// line. An owner may take a day. On an error it returns the task as last verified.
func (c *Client) Wait(ctx context.Context, task Task) (Task, error) {
	var outage time.Duration
	for pause := firstPoll; !task.Ended(); pause = min(pause*3/2, slowestPoll) {
		err := c.wire.sleep(ctx, pause)
		if err == nil {
			task, err = c.Refresh(ctx, task)
		}
		switch outage += pause; {
		case err == nil:
			outage = 0
		case ctx.Err() != nil || !mayPass(err) || outage > longestOutage:
			return task, err
		}
	}
	return task, nil
}

type sendParams struct {
	Message struct {
		Role      string `json:"role"`
		ID        string `json:"messageId"`
		ContextID string `json:"contextId,omitzero"`
		Parts     [1]struct {
			Kind string `json:"kind"`
			Data struct {
				Skill string         `json:"skill"`
				Args  jsontext.Value `json:"args"`
			} `json:"data"`
		} `json:"parts"`
		Metadata struct {
			Agent       agentline.Claims `json:"agent,omitzero"`
			UpgradeCode string           `json:"upgradeCode,omitzero"`
		} `json:"metadata"`
	} `json:"message"`
}

type taskParams struct {
	ID string `json:"id"`
}
