package linehttp

import (
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
	"github.com/frontdesk/frontdesk/internal/strictjson"
)

const (
	codeTaskNotFound      = -32001
	codeTaskNotCancelable = -32002
)

// evidence is what both protocols tell a caller about a task beside its state.
type evidence struct {
	Decision agentline.Decision `json:"decision"`
	Receipts []string           `json:"receipts"`
	Reason   string             `json:"reason,omitzero"`
	CallID   string             `json:"callId,omitzero"`
	ArgsSalt string             `json:"argsSalt,omitzero"`
}

func evidenceOf(task agentline.Task) evidence {
	return evidence{task.Decision, task.Receipts, task.Reason, task.CallID, task.ArgsSalt}
}

// describe words a task for a model or a person, with poll saying how to follow it.
func describe(task agentline.Task, poll string) string {
	switch task.State {
	case agentline.Waiting:
		return "Waiting for the owner to decide, until " + task.Deadline.Format(time.RFC3339) + ". Do not send it again; poll " + poll + " for " + task.ID + "."
	case agentline.Running:
		return "Running. Do not send it again; poll " + poll + " for " + task.ID + "."
	case agentline.Completed:
		return "Completed: " + string(task.Result)
	case agentline.Failed:
		return "Failed: " + string(task.Result)
	default:
		return "Not done: " + task.Reason + "."
	}
}

// declare reads the two members that AgentLine adds to a message into request.
func declare(request *agentline.Request, agent, upgradeCode jsontext.Value) *jsonrpc.Error {
	if agent != nil {
		if err := strictjson.Unmarshal(agent, &request.Caller.Claims); err != nil {
			return jsonrpc.Errorf(jsonrpc.InvalidParams, "invalid params: agent: %v", err)
		}
	}
	if upgradeCode != nil && strictjson.Unmarshal(upgradeCode, &request.UpgradeCode) != nil {
		return jsonrpc.Errorf(jsonrpc.InvalidParams, "invalid params: upgradeCode must be a string of six digits")
	}
	return nil
}

// failure is the one mapping from the line's errors to JSON-RPC's.
func (h *handler) failure(x exchange, err error) *jsonrpc.Error {
	switch {
	case errors.Is(err, agentline.ErrUnknownSkill), errors.Is(err, agentline.ErrInvalidArgs), errors.Is(err, agentline.ErrInvalidRequest):
		return jsonrpc.Errorf(jsonrpc.InvalidParams, "%v", err)
	case errors.Is(err, agentline.ErrTaskNotFound):
		return jsonrpc.Errorf(codeTaskNotFound, "%v", err)
	case errors.Is(err, agentline.ErrAlreadyDecided):
		return jsonrpc.Errorf(codeTaskNotCancelable, "%v", err)
	case errors.Is(err, agentline.ErrTooManyGuesses):
		httpx.RetryAfter(x.w, time.Minute)
		_, code := x.refusalCodes(x)
		return jsonrpc.Errorf(code, "%v", err).WithStatus(http.StatusTooManyRequests)
	}
	fault.Log(h.Logger, x.r, "an agent's request failed", err)
	status, message := fault.Describe(x.w, err)
	return jsonrpc.Errorf(jsonrpc.InternalError, "%s", message).WithStatus(status)
}
