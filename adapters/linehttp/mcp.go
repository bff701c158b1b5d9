package linehttp

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/buildinfo"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
	"github.com/frontdesk/frontdesk/internal/mcp"
	"github.com/frontdesk/frontdesk/internal/strictjson"
)

const getTaskTool = "get_task"

// toolSet lists the skills and then get_task, which the contract's revision may not see.
type toolSet []mcp.Tool

func newToolSet(skills []agentline.SkillInfo) (tools toolSet) {
	for _, skill := range skills {
		tools = append(tools, mcp.Tool{
			Name: skill.ID, Title: skill.Title, Description: skill.Description, InputSchema: skill.InputSchema,
			Annotations: mcp.Annotations{ReadOnly: skill.ReadOnly, Destructive: !skill.ReadOnly && !skill.Builtin},
		})
	}
	return append(tools, mcp.Tool{
		Name: getTaskTool, Title: "Check on a request",
		Description: "See whether the owner has decided a request that is waiting, and what came of it.",
		InputSchema: jsontext.Value(`{"type":"object","properties":{"taskId":{"type":"string"}},"required":["taskId"]}`),
		Annotations: mcp.Annotations{ReadOnly: true},
	})
}

func (t toolSet) seenAt(revision mcp.Revision) []mcp.Tool {
	if revision < mcp.November2025 {
		return slices.Clip(t[:len(t)-1])
	}
	return t
}

func (h *handler) mcp() *protocol {
	server := mcp.Server{
		Info:         mcp.Implementation{Name: "frontdesk", Title: h.Name, Version: buildinfo.Version},
		Instructions: "The line of " + h.Name + ". The owner's mandate allows each request, denies it, or holds it for the owner to decide, and every decision has a signed receipt.",
		Tools:        newToolSet(h.Line.Skills()).seenAt,
	}
	return &protocol{
		path: dmi.MCPPath, metadataPath: dmi.MCPResourcePath,
		refusalCodes: func(x exchange) (int, int) {
			if mcp.HeaderRevision(x.r.Header) >= mcp.July2026 {
				return codeUnauthorizedLater, codeRateLimitedLater
			}
			return codeUnauthorized, codeRateLimited
		},
		readsOnly:  func(jsonrpc.Request) bool { return false },
		refuseBody: func(*http.Request) *jsonrpc.Error { return nil },
		answer: func(x exchange) jsonrpc.Response {
			forCaller := server
			forCaller.Call = func(call mcp.Call) (mcp.Result, *jsonrpc.Error) { return h.callTool(x, call) }
			response, _ := forCaller.Answer(x.r.Header, x.request)
			return response
		},
	}
}

func (h *handler) callTool(x exchange, call mcp.Call) (mcp.Result, *jsonrpc.Error) {
	request := agentline.Request{Caller: x.caller, Skill: call.Name, Args: call.Arguments}
	if call.Meta.Agent == nil {
		request.Caller.Claims.Name = fmt.Sprintf("%.80s", call.Meta.Client.Name)
	}
	if failure := declare(&request, call.Meta.Agent, call.Meta.UpgradeCode); failure != nil {
		return mcp.Result{}, failure
	}

	// From 2025-11-25 a model can poll, and gets mistakes as results that it can act on.
	later := call.Revision >= mcp.November2025
	var task agentline.Task
	var err error
	if later && call.Name == getTaskTool {
		task, err = h.polledTask(x, call.Arguments)
	} else {
		task, err = h.Line.Call(x.r.Context(), request)
	}
	switch {
	case later && (errors.Is(err, agentline.ErrInvalidArgs) || errors.Is(err, agentline.ErrTaskNotFound)):
		return mcp.Result{Text: err.Error(), IsError: true}, nil
	case err != nil:
		return mcp.Result{}, h.failure(x, err)
	case later:
		return toolResult(task, "the "+getTaskTool+" tool"), nil
	default:
		return toolResult(task, "tasks/get on "+dmi.A2APath), nil
	}
}

func (h *handler) polledTask(x exchange, arguments jsontext.Value) (agentline.Task, error) {
	var args struct {
		TaskID string `json:"taskId"`
	}
	if err := strictjson.Unmarshal(arguments, &args); err != nil || args.TaskID == "" {
		return agentline.Task{}, fmt.Errorf("%w: taskId must be the id of a task", agentline.ErrInvalidArgs)
	}
	return h.Line.TaskFor(x.r.Context(), x.caller, args.TaskID)
}

type toolOutcome struct {
	TaskID string          `json:"taskId"`
	State  agentline.State `json:"state"`
	Result jsontext.Value  `json:"result"`
	evidence
}

func toolResult(task agentline.Task, poll string) mcp.Result {
	state := task.State
	switch state {
	case agentline.Running:
		state = agentline.Waiting // "working" to a caller either way
	case agentline.Canceled:
		state = agentline.Rejected
	}
	return mcp.Result{
		Text:       describe(task, poll),
		Structured: &toolOutcome{TaskID: task.ID, State: state, Result: task.Result, evidence: evidenceOf(task)},
		IsError:    state == agentline.Rejected || state == agentline.Failed,
	}
}
