package agentline_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/storage"
)

func TestBadArgumentsNameTheirCauseAndStoreNothing(t *testing.T) {
	f := withSkills(t, refundSkill(allow, nil))
	for _, c := range []struct{ skill, args, cause string }{
		{"refund", `{}`, "order is required"},
		{"refund", `{"order":1}`, "order: Invalid type"},
		{"refund", `{"order":"a","Order":"b"}`, "Additional property Order"},
		{"refund", `{"order":"a","order":"b"}`, "duplicate member name"},
		{"refund", `{"order":"\ud800"}`, "surrogate"},
		{"refund", "{\"order\":\"\xff\"}", "invalid UTF-8"},
		{"refund", `{"order":"a","cents":9007199254740993}`, `"/cents" cannot be signed exactly`},
		{"refund", `{"order":"a","cents":1e999999}`, "cannot be signed exactly"},
		{"refund", `{"order":"a","cents":1e-999999}`, "cannot be signed exactly"},
		{"refund", `{"order":"a","cents":1e30}`, "cents is not valid"},
		{"refund", `[]`, "must be an object"},
		{"refund", ``, "empty"},
		{agentline.RequestCallback, `{"reason":"x","urgency":"now"}`, "urgency must be one of"},
		{agentline.ProposeMeeting, `{"start":"2027-03-02","durationMin":30,"topic":"x"}`, "with an offset"},
		{agentline.ProposeMeeting, `{"start":"2027-02-02T10:00:00Z","durationMin":30,"topic":"x"}`, "in the past"},
	} {
		_, err := f.Call(t.Context(), ask(partner, c.skill, c.args))
		require.ErrorIs(t, err, agentline.ErrInvalidArgs, c.cause)
		assert.ErrorContains(t, err, c.cause)
	}
	_, err := f.Call(t.Context(), ask(partner, "nope", `{}`))
	assert.ErrorIs(t, err, agentline.ErrUnknownSkill)
	assert.Empty(t, f.records())

}

func TestReceiptsShowBuiltInArgumentsAndHideAHosts(t *testing.T) {
	f := withSkills(t, refundSkill(allow, nil))
	message := f.call(ask(stranger, agentline.LeaveMessage, `{ "text": "hi", "from": "Zo\u00eb" }`))
	require.Len(t, message.Receipts, 1)
	assert.Equal(t, `{"args":{"from":"Zoë","text":"hi"},"taskId":"`+message.ID+`"}`, string(f.lastReceipt(message).Subject))

	refund := f.call(ask(partner, "refund", `{"order":"secret-order","cents":1.0}`))
	digest := canonical.SaltedDigest(refund.ArgsSalt, []byte(`{"cents":1,"order":"secret-order"}`))
	assert.JSONEq(t, `{"argsDigest":"`+digest+`","outcomeFollows":true,"taskId":"`+refund.ID+`"}`, string(f.receipt(refund.Receipts[0]).Subject))
	assert.Contains(t, string(f.lastReceipt(refund).Subject), `"outcome":"completed"`)
	assert.NotContains(t, string(f.export()), "secret-order")
	assert.NotContains(t, string(f.export()), refund.ArgsSalt)

	open := withSkills(t, refundSkill(allow, nil, agentline.PublicArgs()))
	open.call(ask(partner, "refund", refundOne))
	assert.Contains(t, string(open.export()), `"args":`+refundOne)
}

func TestAnOAuthCallerIsOnlyBelievedAboutItsPrincipal(t *testing.T) {
	caller := agentline.Caller{Identity: agentline.Identity{ID: "oauth:pbk_1"}, Claims: agentline.Claims{Vendor: "v", Name: "n", OnBehalfOf: "p"}}
	task := withSkills(t).call(ask(caller, agentline.LeaveMessage, `{"text":"hi"}`))
	assert.Equal(t, agentline.Claims{OnBehalfOf: "p"}, task.Caller.Claims)
}

func TestWhoMayReadATask(t *testing.T) {
	f := withSkills(t)
	private, anonymous := f.call(meetingAt(partner, "2027-03-02T10:00:00Z")), f.call(meetingAt(stranger, "2027-03-02T10:00:00Z"))
	impostor := agentline.Caller{Claims: agentline.Claims{Name: partner.Identity.ID}, Address: partner.Address}
	for _, caller := range []agentline.Caller{rival, stranger, impostor} {
		_, err := f.TaskFor(t.Context(), caller, private.ID)
		assert.ErrorIs(t, err, agentline.ErrTaskNotFound)
		_, err = f.Cancel(t.Context(), caller, private.ID)
		assert.ErrorIs(t, err, agentline.ErrTaskNotFound)
		_, err = f.TaskFor(t.Context(), caller, anonymous.ID)
		assert.NoError(t, err)
	}
	own, err := f.TaskFor(t.Context(), partner, private.ID)
	require.NoError(t, err)
	assert.Equal(t, private, own)
}

func TestARepeatedMessageIsOneTask(t *testing.T) {
	var runs atomic.Int32
	f := withSkills(t, refundSkill(allow, counting(&runs), agentline.OpenToAnonymous(allow)))
	first := ask(stranger, "refund", refundOne)
	first.MessageID = "m\x00" + strings.Repeat("1", 10_000)
	ids := make([]string, 16)
	concurrently(len(ids), func(i int) { ids[i] = f.call(first).ID })
	for _, id := range ids {
		assert.Equal(t, ids[0], id)
	}
	assert.EqualValues(t, 1, runs.Load())

	for name, change := range map[string]func(*agentline.Request){
		"id":      func(r *agentline.Request) { r.MessageID = "other" },
		"no id":   func(r *agentline.Request) { r.MessageID = "" },
		"content": func(r *agentline.Request) { r.Args = jsontext.Value(`{"order":"B"}`) },
		"address": func(r *agentline.Request) { r.Caller.Address = "192.0.2.9" },
		"label":   func(r *agentline.Request) { r.Caller.Claims.Name = "other" },
		"tier":    func(r *agentline.Request) { r.Caller.Identity = partner.Identity },
	} {
		other := first
		change(&other)
		assert.NotEqual(t, ids[0], f.call(other).ID, name)
	}
}

func TestOnlyAVerifiedCallersIdenticalCallJoinsAWaitingTask(t *testing.T) {
	f := withSkills(t)
	const start = "2027-03-09T10:00:00Z"
	first := f.call(meetingAt(partner, start))
	assert.Equal(t, first.ID, f.call(meetingAt(partner, start)).ID)
	assert.NotEqual(t, first.ID, f.call(meetingAt(rival, start)).ID)
	assert.NotEqual(t, f.call(meetingAt(stranger, start)).ID, f.call(meetingAt(stranger, start)).ID)

	f.clock.Advance(agentline.MaxWait)
	again := f.call(meetingAt(partner, start))
	assert.NotEqual(t, first.ID, again.ID)
	assert.Equal(t, agentline.Waiting, again.State)
}

func TestListsAreNewestFirstAndPaged(t *testing.T) {
	f := withSkills(t)
	var newestFirst []string
	for i := range 7 {
		request := ask(partner, agentline.LeaveMessage, `{"text":"hi"}`)
		if i%2 == 1 {
			request = meetingAt(partner, fmt.Sprintf("2027-03-1%dT10:00:00Z", i))
		}
		newestFirst = append([]string{f.call(request).ID}, newestFirst...)
	}
	collect := func(list func(storage.PageRequest) (storage.Page[agentline.Task], error)) (ids []string) {
		for request := (storage.PageRequest{Limit: 2}); ; {
			page, err := list(request)
			require.NoError(t, err)
			for _, task := range page.Items {
				ids = append(ids, task.ID)
			}
			if request.Cursor = page.Next; page.Next == "" {
				return ids
			}
		}
	}
	inState := func(state agentline.State) []string {
		return collect(func(p storage.PageRequest) (storage.Page[agentline.Task], error) {
			return f.Tasks(t.Context(), state, p)
		})
	}
	own := func(caller agentline.Caller, filter agentline.TaskFilter, total int) []string {
		return collect(func(p storage.PageRequest) (storage.Page[agentline.Task], error) {
			page, counted, err := f.TasksFor(t.Context(), caller, filter, p)
			assert.Equal(t, total, counted)
			return page, err
		})
	}
	waiting := []string{newestFirst[1], newestFirst[3], newestFirst[5]}
	assert.Equal(t, newestFirst, inState(""))
	assert.Equal(t, waiting, inState(agentline.Waiting))
	assert.Equal(t, newestFirst, own(partner, agentline.TaskFilter{}, 7))
	assert.Equal(t, waiting, own(partner, agentline.TaskFilter{State: agentline.Waiting}, 3))
	assert.Empty(t, own(partner, agentline.TaskFilter{UpdatedSince: f.clock.Now().Add(time.Second)}, 0))
	assert.Empty(t, own(rival, agentline.TaskFilter{}, 0))
	assert.Empty(t, own(stranger, agentline.TaskFilter{}, 0))
	_, err := f.Tasks(t.Context(), "pending", storage.PageRequest{})
	assert.ErrorIs(t, err, agentline.ErrInvalidRequest)
}

func TestRetentionDeletesOnlyWhatTheOwnerChose(t *testing.T) {
	f := withSkills(t)
	request := ask(partner, agentline.LeaveMessage, `{"text":"hi"}`)
	request.MessageID = "m"
	old := f.call(request)
	f.clock.Advance(400 * 24 * time.Hour)
	f.sweep()
	f.task(old.ID)

	recent := f.call(ask(partner, agentline.LeaveMessage, `{"text":"new"}`))
	require.NoError(t, f.SetRetention(t.Context(), owner, agentline.Retention{TaskDays: 30, MessageDays: 30}))
	f.sweep()
	f.task(recent.ID)
	f.lastReceipt(old)
	for _, record := range f.records() {
		if !strings.HasPrefix(record.Key, "receipts/") {
			assert.NotContains(t, record.Key+string(record.Value), old.ID)
		}
	}
	assert.ErrorIs(t, f.SetRetention(t.Context(), owner, agentline.Retention{TaskDays: -1}), agentline.ErrInvalidRequest)
}

func TestSchemaFaultsAreBriefAndSayWhatIsWanted(t *testing.T) {
	f := withSkills(t)
	_, err := f.Call(t.Context(), meetingAt(stranger, "2030-01-15T14:00:00"))
	assert.EqualError(t, err, "invalid arguments: start must be a date and time with an offset, such as 2030-01-15T14:00:00Z")
	_, err = f.Call(t.Context(), ask(stranger, agentline.LeaveMessage, `{"text":"hi","`+strings.Repeat("k", 60_000)+`":0}`))
	require.ErrorContains(t, err, "Additional property kkk")
	assert.Less(t, len(err.Error()), 400)
}
