package linehttp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
)

var v1 = []string{"A2A-Version", "1.0"}

const meetingPart = `{"data":{"skill":"propose_meeting","args":` + meeting + `}}`

func message(parts string) string { return `{"message":{"parts":[` + parts + `]}}` }

func named(id string) string { return `{"id":"` + id + `"}` }

func TestTheDialectRule(t *testing.T) {
	f := newFixture(t)
	hello := message(`{"text":"hi"}`)
	for name, answer := range map[string]reply{
		"a slash":              f.a2a("message/send", hello),
		"a slash, despite 1.0": f.a2a("message/send", hello, v1...),
		"the contract's alias": f.a2a("SendMessage", `{"message":{"role":"user","parts":[{"kind":"text","text":"hi"}]}}`),
	} {
		assert.Equal(t, "completed", answer.text("result.status.state"), name)
		assert.Equal(t, true, answer.at("result.artifacts.0.parts.0.data.delivered"), name)
	}
	for name, answer := range map[string]reply{
		"the header": f.a2a("SendMessage", hello, v1...),
		"the query":  f.post(dmi.A2APath+"?A2A-Version=1.0", rpc("SendMessage", hello)),
		"the role":   f.a2a("SendMessage", `{"message":{"role":"ROLE_USER","parts":[{"text":"hi"}]}}`),
	} {
		assert.Equal(t, "TASK_STATE_COMPLETED", answer.text("result.task.status.state"), name)
		assert.Equal(t, "ROLE_AGENT", answer.text("result.task.status.message.role"), name)
		assert.NotContains(t, answer.Body.String(), `"kind"`, name)
	}
	f.a2a("SendMessage", hello, "A2A-Version", "2.0").refused(200, -32009, `"2.0"`)
}

func TestTextPartsBecomeAMessage(t *testing.T) {
	f := newFixture(t)
	issued, err := f.line.IssueUpgradeCode(t.Context(), "owner", "call-7")
	require.NoError(t, err)
	params := `{"message":{"messageId":"m","contextId":"talk","parts":[{"text":"one"},{"text":"two"}],
		"metadata":{"agent":{"vendor":"v","name":"n"},"upgradeCode":"` + issued.Code + `"}}}`
	answer := f.a2a("message/send", params)
	assert.Equal(t, []string{"talk", "call-7"}, []string{answer.text("result.contextId"), answer.text("result.metadata.callId")})
	assert.Equal(t, answer.Body.String(), f.a2a("message/send", params).Body.String(), "a repeat gives the same task")

	task, err := f.line.Task(t.Context(), answer.text("result.id"))
	require.NoError(t, err)
	assert.JSONEq(t, `{"text":"one\ntwo"}`, string(task.Args))
	assert.Equal(t, agentline.Claims{Vendor: "v", Name: "n"}, task.Caller.Claims)
}

func TestAWaitingTaskIsPolledAndNeverActsTwice(t *testing.T) {
	f := newFixture(t)
	waiting := f.a2a("message/send", message(`{"text":"please"},`+meetingPart))
	id := waiting.text("result.id")
	assert.Equal(t, "input-required", waiting.text("result.status.state"))
	assert.Contains(t, waiting.text("result.status.message.parts.0.text"), "poll")
	followUp := `{"message":{"taskId":"` + id + `","parts":[` + meetingPart + `]}}`
	assert.Equal(t, waiting.Body.String(), f.a2a("message/send", followUp).Body.String())

	_, err := f.line.Approve(t.Context(), "owner", id, "")
	require.NoError(t, err)
	assert.Equal(t, true, f.a2a("tasks/get", named(id)).at("result.artifacts.0.parts.0.data.confirmed"))
	assert.Equal(t, "TASK_STATE_COMPLETED", f.a2a("GetTask", named(id), v1...).text("result.status.state"))
	f.a2a("message/send", followUp).refused(200, -32004, "has ended")
	f.a2a("CancelTask", named(id), v1...).refused(200, -32002, "it is completed")
}

func TestCancelAndList(t *testing.T) {
	f := newFixture(t)
	mine := append(as("a"), v1...)
	id := f.a2a("SendMessage", message(meetingPart), mine...).text("result.task.id")
	f.a2a("SendMessage", message(`{"text":"hi"}`), mine...)
	assert.Equal(t, "TASK_STATE_CANCELED", f.a2a("CancelTask", named(id), mine...).text("result.status.state"))
	assert.Equal(t, "rejected", f.a2a("tasks/get", named(id), as("a")...).text("result.status.state"))

	first := f.a2a("ListTasks", `{"pageSize":1}`, mine...)
	assert.EqualValues(t, 2, first.at("result.totalSize"))
	assert.Nil(t, first.at("result.tasks.0.artifacts"))
	assert.Equal(t, id, f.a2a("ListTasks", `{"pageToken":"`+first.text("result.nextPageToken")+`"}`, mine...).text("result.tasks.0.id"))
	assert.Equal(t, id, f.a2a("ListTasks", `{"status":"TASK_STATE_CANCELED"}`, mine...).text("result.tasks.0.id"))
	for _, caller := range []string{"", "b"} {
		assert.Equal(t, []any{}, f.a2a("ListTasks", `{}`, append(as(caller), v1...)...).at("result.tasks"))
	}
}

func TestBadA2ARequests(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		method, params string
		code           int
		cause          string
	}{
		{"message/send", `{}`, -32602, "parts is missing"},
		{"message/send", message(`{"data":{"args":{}}}`), -32602, `{"skill"`},
		{"message/send", message(`{"data":{"skill":"nope"}}`), -32602, "unknown skill"},
		{"message/send", message(`{"data":{"skill":"refund","Skill":"x"}}`), -32602, `must be spelled "skill"`},
		{"message/send", message(meetingPart + "," + meetingPart), -32602, "only one skill"},
		{"message/send", message(`{"text":""}`), -32602, "text: String length"},
		{"message/send", `{"message":{"role":"agent","parts":[{"text":"hi"}]}}`, -32602, "role"},
		{"message/send", message(`{"text":"see this"},{"url":"https://files.example/a.pdf"}`), -32005, "only text parts"},
		{"message/send", `{"configuration":{"pushNotificationConfig":{}}}`, -32003, "push"},
		{"tasks/get", `{}`, -32602, "id is missing"},
		{"tasks/get", named("task_x"), -32001, "task not found"},
		{"SendStreamingMessage", `{}`, -32004, "stream"},
		{"GetExtendedAgentCard", `{}`, -32004, "extended card"},
		{"ListTaskPushNotificationConfigs", `{}`, -32003, "push"},
	} {
		f.a2a(c.method, c.params).refused(200, c.code, c.cause)
	}
	assert.Equal(t, "TASK_NOT_FOUND", f.a2a("GetTask", named("task_x"), v1...).text("error.data.0.reason"))
	f.post(dmi.A2APath, "hello", "Content-Type", "text/plain", "A2A-Version", "1.0").refused(415, -32005, "Content-Type")
	f.assertNothingStored()
}

func TestListingAStateThatNoTaskReachesGivesAnEmptyPage(t *testing.T) {
	f := newFixture(t)
	f.mcp("tools/call", tool("propose_meeting", meeting), as("a")...)
	assert.Equal(t, []any{}, f.a2a("ListTasks", `{"status":"TASK_STATE_SUBMITTED"}`, as("a")...).at("result.tasks"))
}
