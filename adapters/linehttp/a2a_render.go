package linehttp

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/agentline"
)

type stateName struct {
	state agentline.State
	in    [2]string // by dialect
}

var stateNames = []stateName{
	{agentline.Waiting, [2]string{"input-required", "TASK_STATE_INPUT_REQUIRED"}},
	{agentline.Running, [2]string{"working", "TASK_STATE_WORKING"}},
	{agentline.Completed, [2]string{"completed", "TASK_STATE_COMPLETED"}},
	{agentline.Rejected, [2]string{"rejected", "TASK_STATE_REJECTED"}},
	{agentline.Failed, [2]string{"failed", "TASK_STATE_FAILED"}},
	{agentline.Canceled, [2]string{"rejected", "TASK_STATE_CANCELED"}},
}

type a2aTask struct {
	Kind      string `json:"kind,omitzero"`
	ID        string `json:"id"`
	ContextID string `json:"contextId"`
	Status    struct {
		State     string     `json:"state"`
		Message   a2aMessage `json:"message"`
		Timestamp string     `json:"timestamp"`
	} `json:"status"`
	Artifacts []a2aArtifact `json:"artifacts,omitzero"`
	Metadata  evidence      `json:"metadata"`
}

type a2aMessage struct {
	Kind  string     `json:"kind,omitzero"`
	ID    string     `json:"messageId"`
	Role  string     `json:"role"`
	Parts [1]a2aPart `json:"parts"`
}

type a2aArtifact struct {
	ID    string     `json:"artifactId"`
	Parts [1]a2aPart `json:"parts"`
}

type a2aPart struct {
	Kind string         `json:"kind,omitzero"`
	Text string         `json:"text,omitzero"`
	Data jsontext.Value `json:"data,omitzero"`
}

// say picks the word that the dialect uses.
func (d dialect) say(contract, v1 string) string { return [2]string{contract, v1}[d] }

func (d dialect) render(task agentline.Task) a2aTask {
	rendered := a2aTask{Kind: d.say("task", ""), ID: task.ID, ContextID: task.ContextID, Artifacts: []a2aArtifact{}, Metadata: evidenceOf(task)}
	names := stateNames[slices.IndexFunc(stateNames, func(names stateName) bool { return names.state == task.State })]
	rendered.Status.State = names.in[d]
	rendered.Status.Timestamp = task.UpdatedAt.Format("2006-01-02T15:04:05.000Z")
	rendered.Status.Message = a2aMessage{
		Kind:  d.say("message", ""),
		ID:    task.ID + "-" + string(task.State),
		Role:  d.say("agent", "ROLE_AGENT"),
		Parts: [1]a2aPart{{Kind: d.say("text", ""), Text: describe(task, d.say("tasks/get", "GetTask"))}},
	}
	if task.Result != nil {
		rendered.Artifacts = []a2aArtifact{{ID: task.ID + "-result", Parts: [1]a2aPart{{Kind: d.say("data", ""), Data: task.Result}}}}
	}
	return rendered
}
