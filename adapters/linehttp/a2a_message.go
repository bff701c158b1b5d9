package linehttp

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
)

type sendParams struct {
	Message struct {
		ID        string         `json:"messageId"`
		ContextID string         `json:"contextId"`
		TaskID    string         `json:"taskId"`
		Role      string         `json:"role"`
		Parts     []incomingPart `json:"parts"`
		Metadata  struct {
			Agent       jsontext.Value `json:"agent"`
			UpgradeCode jsontext.Value `json:"upgradeCode"`
		} `json:"metadata"`
	} `json:"message"`
	Configuration struct {
		Push   *struct{} `json:"pushNotificationConfig"`
		PushV1 *struct{} `json:"taskPushNotificationConfig"`
	} `json:"configuration"`
}

// incomingPart is told apart by its members, since only some clients send a kind.
type incomingPart struct {
	Text *string `json:"text"`
	Data *struct {
		Skill string         `json:"skill"`
		Args  jsontext.Value `json:"args"`
	} `json:"data"`
}

func (h *handler) sendMessage(x exchange, d dialect) (any, *jsonrpc.Error) {
	params, failure := jsonrpc.Params[sendParams](x.request)
	if failure != nil {
		return nil, failure
	}
	var task agentline.Task
	var err error
	switch message := params.Message; {
	case params.Configuration.Push != nil || params.Configuration.PushV1 != nil:
		return nil, errNoPush()
	case message.Role != "" && message.Role != "user" && message.Role != "ROLE_USER":
		return nil, invalidParams("message.role must be the user's")
	case message.TaskID != "":
		// A waiting task invites a reply, but only the owner can move it on.
		task, err = h.Line.TaskFor(x.r.Context(), x.caller, message.TaskID)
		if err == nil && task.State != agentline.Waiting && task.State != agentline.Running {
			return nil, jsonrpc.Errorf(codeUnsupported, "the task has ended and takes no more messages; get the task to see how")
		}
	default:
		request := agentline.Request{Caller: x.caller, MessageID: message.ID, ContextID: message.ContextID}
		if failure := declare(&request, message.Metadata.Agent, message.Metadata.UpgradeCode); failure != nil {
			return nil, failure
		}
		if request.Skill, request.Args, failure = skillOf(message.Parts); failure != nil {
			return nil, failure
		}
		task, err = h.Line.Call(x.r.Context(), request)
	}
	if err != nil {
		return nil, h.failure(x, err)
	}
	if d == v1Dialect {
		return &struct {
			Task a2aTask `json:"task"`
		}{d.render(task)}, nil
	}
	return new(d.render(task)), nil
}

// skillOf reads a message as its one data part or, with none, as a message to leave.
func skillOf(parts []incomingPart) (skill string, args jsontext.Value, failure *jsonrpc.Error) {
	var texts []string
	for _, part := range parts {
		switch {
		case part.Data == nil && part.Text == nil:
			return "", nil, jsonrpc.Errorf(codeUnusableContent, "only text parts and a data part are understood")
		case part.Data == nil:
			texts = append(texts, *part.Text)
		case part.Data.Skill == "":
			return "", nil, invalidParams(`a data part must be {"skill": …, "args": {…}}`)
		case skill != "":
			return "", nil, invalidParams("a message may ask for only one skill")
		default:
			skill, args = part.Data.Skill, part.Data.Args
		}
	}
	switch {
	case len(parts) == 0:
		return "", nil, invalidParams("message.parts is missing or empty")
	case skill == "":
		args, _ = json.Marshal(map[string]string{"text": strings.Join(texts, "\n")}) // decoded strings always encode
		return agentline.LeaveMessage, args, nil
	case args == nil:
		return skill, jsontext.Value("{}"), nil
	}
	return skill, args, nil
}

func invalidParams(cause string) *jsonrpc.Error {
	return jsonrpc.Errorf(jsonrpc.InvalidParams, "invalid params: %s", cause)
}
