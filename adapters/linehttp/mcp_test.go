package linehttp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
)

var november = []string{"Mcp-Protocol-Version", "2025-11-25"}

// stateless sends a 2026-07-28 request whose params have these members beside _meta.
func (f *fixture) stateless(method, members string, headers ...string) reply {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},
		"io.modelcontextprotocol/clientInfo":{"name":"some-client","version":"1"}}`
	return f.mcp(method, "{"+members+meta+"}", append([]string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method}, headers...)...)
}

func TestInitializeAgreesOnARevision(t *testing.T) {
	f := newFixture(t)
	for asked, agreed := range map[string]string{"": "2025-06-18", "2024-11-05": "2025-06-18", "2025-06-18": "2025-06-18", "2025-11-25": "2025-11-25", "2026-07-28": "2025-11-25"} {
		answer := f.mcp("initialize", `{"protocolVersion":"`+asked+`"}`)
		assert.Equal(t, agreed, answer.text("result.protocolVersion"))
		assert.Equal(t, map[string]any{"tools": map[string]any{}}, answer.at("result.capabilities"))
	}
}

func TestOnlyLaterRevisionsSeeGetTask(t *testing.T) {
	f := newFixture(t)
	assert.Len(t, f.mcp("tools/list", "{}").at("result.tools"), 6)
	assert.Contains(t, f.mcp("tools/list", "{}", november...).Body.String(), `"name":"get_task"`)
	f.mcp("tools/call", tool("get_task", `{"taskId":"task_x"}`)).refused(200, -32602, "unknown skill")
}

func TestEveryOutcomeOfAToolCall(t *testing.T) {
	f := newFixture(t)
	for _, c := range []struct {
		call, caller, state, decision, text string
		isError                             bool
	}{
		{tool("leave_message", `{"text":"hi"}`), "", "completed", "ALLOW", `"delivered":true`, false},
		{tool("request_callback", `{"reason":"hi"}`), "", "completed", "ALLOW", `"delivered":true`, false},
		{tool("check_availability", `{"durationMin":30}`), "a", "completed", "ALLOW", "free/busy only", false},
		{tool("propose_meeting", meeting), "", "working", "STEP_UP", "poll tasks/get on /agentline/a2a", false},
		{tool("urgent_patch_through", `{"reason":"fire"}`), "", "rejected", "DENY", "sign in", true},
		{tool("refund", `{"cents":5}`), "a", "completed", "ALLOW", `{"cents":5}`, false},
		{tool("refund", `{"cents":-5}`), "a", "failed", "ALLOW", "nothing to refund", true},
	} {
		answer := f.mcp("tools/call", c.call, as(c.caller)...)
		assert.Equal(t, c.state, answer.text("result.structuredContent.state"), c.call)
		assert.Equal(t, c.decision, answer.text("result.structuredContent.decision"), c.call)
		assert.Equal(t, c.isError, answer.at("result.isError"), c.call)
		assert.Contains(t, answer.text("result.content.0.text"), c.text)
		assert.Regexp(t, `^rcpt_[\w-]{12}$`, answer.text("result.structuredContent.receipts.0"))
	}
}

func TestBadToolCalls(t *testing.T) {
	f := newFixture(t)
	withMeta := func(meta string) string {
		return `{"name":"leave_message","arguments":{"text":"hi"},"_meta":` + meta + `}`
	}
	for params, cause := range map[string]string{
		`{}`:                              "name is missing",
		`[]`:                              "must not be an array",
		`{"name":"leave_message"}`:        "text is required",
		`{"name":"a","Name":"refund"}`:    `must be spelled "name"`,
		tool("nope", `{}`):                `unknown skill: "nope"`,
		tool("refund", `{"Cents":1}`):     "Additional property Cents",
		tool("refund", `{"cents":1e999}`): "cannot be signed exactly",
		withMeta(`{"agent":"me"}`):        "agent: the value must not be a string",
		withMeta(`{"agent":{"Name":""}}`): `must be spelled "name"`,
		withMeta(`{"agent":{"name":"` + strings.Repeat("n", 81) + `"}}`): "over 80 characters",
		withMeta(`{"upgradeCode":123456}`):                               "six digits",
		withMeta(`{"upgradeCode":"123456"}`):                             "wrong, used or expired",
	} {
		f.mcp("tools/call", params).refused(200, -32602, cause)
	}

	actionable := f.mcp("tools/call", tool("leave_message", `{}`), november...)
	assert.Equal(t, true, actionable.at("result.isError"))
	assert.Equal(t, "invalid arguments: text is required", actionable.text("result.content.0.text"))
	f.mcp("tools/call", tool("nope", `{}`), november...).refused(200, -32602, "unknown skill")
	f.assertNothingStored()
}

func TestGetTaskFollowsAStepUp(t *testing.T) {
	f := newFixture(t)
	id := f.mcp("tools/call", tool("propose_meeting", meeting), november...).text("result.structuredContent.taskId")
	_, err := f.line.Approve(t.Context(), "owner", id, "")
	require.NoError(t, err)
	assert.Equal(t, true, f.mcp("tools/call", tool("get_task", `{"taskId":"`+id+`"}`), november...).at("result.structuredContent.result.confirmed"))
	assert.Equal(t, "task not found", f.mcp("tools/call", tool("get_task", `{"taskId":"task_x"}`), november...).text("result.content.0.text"))
}

func TestTheStatelessRevision(t *testing.T) {
	f := newFixture(t)
	assert.Equal(t, []any{"2026-07-28", "2025-11-25", "2025-06-18"}, f.stateless("server/discover", "").at("result.supportedVersions"))
	list := f.stateless("tools/list", "")
	assert.Equal(t, "complete", list.text("result.resultType"))
	assert.NotZero(t, list.at("result.ttlMs"))

	const call = `"name":"leave_message","arguments":{"text":"hi"},`
	task, err := f.line.Task(t.Context(), f.stateless("tools/call", call, "Mcp-Name", "=?base64?bGVhdmVfbWVzc2FnZQ==?=").text("result.structuredContent.taskId"))
	require.NoError(t, err)
	assert.Equal(t, agentline.Claims{Name: "some-client"}, task.Caller.Claims)

	f.stateless("tools/call", call, "Mcp-Name", "refund").refused(400, -32020, "Mcp-Name")
	f.stateless("tools/list", "", "Mcp-Method", "ping").refused(400, -32020, "Mcp-Method")
	f.stateless("tools/list", "", november...).refused(400, -32020, "Mcp-Protocol-Version")
	f.stateless("ping", "").refused(404, -32601, "ping")
	f.mcp("tools/list", "{}", "Mcp-Protocol-Version", "2026-07-28").refused(400, -32602, "_meta")
	unknown := f.mcp("tools/list", "{}", "Mcp-Protocol-Version", "2099-01-01")
	unknown.refused(400, -32022, "2099-01-01")
	assert.Len(t, unknown.at("error.data.supported"), 3)
}
