package lineclient_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/receipts"
)

func TestACallComesBackWithEvidenceThatOthersCanCheck(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{Agent: agentline.Claims{Vendor: "acme", Name: "bot"}})
	task, err := client.Call(t.Context(), "leave_message", hello)
	require.NoError(t, err)
	assert.Equal(t, agentline.Completed, task.State)
	assert.Contains(t, string(task.Result), `"delivered":true`)
	signed, _, err := receipts.VerifyInclusion(task.Receipts[0].Bytes, *task.Receipts[0].Proof, client.Keys())
	require.NoError(t, err)
	assert.Equal(t, "acme/bot", signed.Payload.Counterparty.ID)

	shipped, failed := w.send(client, "ship", order{7}), w.send(client, "ship", order{0})
	assert.Equal(t, agentline.Completed, shipped.State)
	assert.NotEmpty(t, shipped.ArgsSalt)
	assert.Equal(t, agentline.Failed, failed.State)
	assert.Equal(t, "no such order", failed.Reason)
	assert.Equal(t, agentline.Rejected, w.send(client, "urgent_patch_through", map[string]string{"reason": "now"}).State)
}

func TestWaitOutlastsTheOwnerAndAnOutage(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{})
	task := w.send(client, "propose_meeting", meeting)
	w.onWait = func() {
		switch len(w.pauses) {
		case 3:
			w.tamper = func(_ *http.Request, answer *httptest.ResponseRecorder) { answer.Code = http.StatusBadGateway }
		case 6:
			w.tamper = nil
		case 20:
			_, err := w.desk.Line.Approve(t.Context(), "ada", task.ID, "")
			require.NoError(t, err)
		}
	}
	ended, err := client.Wait(t.Context(), task)
	require.NoError(t, err)
	assert.Equal(t, agentline.Completed, ended.State)
	assert.Equal(t, receipts.ByOwner("ada"), ended.Receipts[1].Payload.Actor)
	assert.Equal(t, 15*time.Second, w.pauses[19])
	assert.Equal(t, 1, w.count("/receipts/"+task.Receipts[0].Payload.ID), "a receipt is fetched once")
}

func TestAWaitCanBeLeftTakenUpAndCancelled(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.onWait = cancel
	task, err := w.dial(lineclient.Config{}).Call(ctx, "propose_meeting", meeting)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, agentline.Waiting, task.State)

	later := w.dial(lineclient.Config{})
	w.tamper = func(_ *http.Request, answer *httptest.ResponseRecorder) { answer.Code = http.StatusBadGateway }
	_, err = later.Wait(t.Context(), task)
	assert.ErrorContains(t, err, "502", "an outage is not waited out for ever")

	w.tamper = nil
	task, err = later.Cancel(t.Context(), lineclient.Task{ID: task.ID, Skill: "propose_meeting", Args: meeting})
	require.NoError(t, err)
	assert.Equal(t, agentline.Rejected, task.State)
}

func TestRetryAfterIsHonoured(t *testing.T) {
	w := newWorld(t)
	w.config.AgentRate = 2
	w.restart()
	client := w.dial(lineclient.Config{})
	for range 3 {
		w.send(client, "leave_message", hello)
	}
	assert.Len(t, w.pauses, 1)
	assert.Equal(t, 4, w.count(dmi.A2APath))

	for header, want := range map[string]int{"3600": 1, w.clock.Now().Add(time.Minute).Format(http.TimeFormat): 5, "": 1} {
		w.requests = nil
		w.tamper = func(_ *http.Request, answer *httptest.ResponseRecorder) {
			answer.Code = http.StatusServiceUnavailable
			answer.Header().Set("Retry-After", header)
		}
		_, err := client.Checkpoint(t.Context())
		assert.ErrorContains(t, err, "503")
		assert.Len(t, w.requests, want, header)
	}
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{})
	for cause, args := range map[string]string{"JSON object": `[1]`, "signed exactly": `{"id":9007199254740993}`, "duplicate": `{"id":1,"id":2}`} {
		_, err := client.Call(t.Context(), "ship", jsontext.Value(args))
		assert.ErrorContains(t, err, cause)
	}
	assert.Zero(t, w.count(dmi.A2APath))

	w.rewrite(dmi.A2APath, "unknown", `\u001b[2Junknown`)
	_, err := client.Call(t.Context(), "dance", nil)
	refused, ok := errors.AsType[*lineclient.Error](err)
	require.True(t, ok, err)
	assert.Equal(t, -32602, refused.Code)
	assert.Contains(t, refused.Message, "[2Junknown skill")
	assert.NotContains(t, err.Error(), "\x1b")

	_, err = lineclient.Dial(t.Context(), "shop.example", lineclient.Config{Transport: w})
	assert.ErrorContains(t, err, "such as https://")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	w := newWorld(t)
	w.tamper = func(_ *http.Request, answer *httptest.ResponseRecorder) {
		answer.Code = http.StatusTemporaryRedirect
		answer.Header().Set("Location", "https://other.example/")
	}
	_, err := w.tryDial(lineclient.Config{})
	assert.ErrorContains(t, err, "not followed")
}

func TestConcurrentCallsFollowARotation(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{})
	first := w.send(client, "leave_message", hello)
	pin, next := client.Pin(), newKey(t)
	var callers sync.WaitGroup
	for i := range 16 {
		callers.Go(func() {
			if i == 8 {
				_, err := w.desk.Receipts.Rotate(t.Context(), next)
				assert.NoError(t, err)
			}
			_, err := client.Call(t.Context(), "leave_message", hello)
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.Equal(t, next.Public().KeyID, client.Pin().KeyID)

	later := w.dial(lineclient.Config{Pin: pin})
	assert.Equal(t, client.Pin(), later.Pin())
	_, err := later.Receipt(t.Context(), first.Receipts[0].Payload.ID)
	assert.NoError(t, err)
}

func BenchmarkVerifiedCall(b *testing.B) {
	w := newWorld(b)
	client := w.dial(lineclient.Config{})
	for b.Loop() {
		w.send(client, "leave_message", hello)
	}
}
