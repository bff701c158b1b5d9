package lineclient_test

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// resign serves a changed manifest under the line's own signature.
func (w *world) resign(change func(*dmi.Manifest)) {
	w.tamper = func(r *http.Request, answer *httptest.ResponseRecorder) {
		if r.URL.Path != dmi.ManifestPath {
			return
		}
		var manifest dmi.Manifest
		require.NoError(w.t, json.Unmarshal(answer.Body.Bytes(), &manifest))
		signatures := manifest.Signatures
		manifest.Signatures = nil
		change(&manifest)
		message, err := canonical.Marshal(manifest)
		require.NoError(w.t, err)
		signatures[0].Signature, err = w.config.Key.Sign(r.Context(), message)
		require.NoError(w.t, err)
		manifest.Signatures = signatures
		answer.Body.Reset()
		require.NoError(w.t, json.MarshalWrite(answer.Body, manifest))
	}
}

func TestEditedDocumentsAndReceiptsAreCaught(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{dmi.ManifestPath, dmi.CardPath} {
		w.rewrite(path, "Ship an order", "Ship any order")
		_, err := w.tryDial(lineclient.Config{})
		assert.ErrorIs(t, err, dmi.ErrBadSignature, path)
	}

	w.rewrite("/receipts/", "hello", "adieu")
	task, err := w.dial(lineclient.Config{}).Call(t.Context(), "leave_message", hello)
	assert.ErrorIs(t, err, receipts.ErrBadSignature)
	assert.NotEmpty(t, task.ID, "the caller learns that the request was taken")
	assert.Empty(t, task.State, "but nothing unverified")

	w.rewrite("/proof", `"position":1`, `"position":0`)
	_, err = w.dial(lineclient.Config{}).Call(t.Context(), "leave_message", hello)
	assert.ErrorIs(t, err, receipts.ErrNotIncluded)
}

func TestAnAnswerMustAgreeWithItsReceipts(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{})
	waiting, message, shipped, failed := w.send(client, "propose_meeting", meeting), w.send(client, "leave_message", hello),
		w.send(client, "ship", order{7}), w.send(client, "ship", order{0})
	failedInPublic := w.send(client, "post", order{0})
	id := func(task lineclient.Task, i int) string { return task.Receipts[i].Payload.ID }
	asked := func(task lineclient.Task, skill string, args jsontext.Value) lineclient.Task {
		return lineclient.Task{ID: task.ID, Skill: skill, Args: args}
	}
	anew := func(task lineclient.Task) lineclient.Task { return asked(task, task.Skill, task.Args) }

	for _, lie := range []struct {
		cause  string
		task   lineclient.Task
		oldNew []string
	}{
		{"cannot be", waiting, []string{"input-required", "completed"}},
		{"the decision is", message, []string{"ALLOW", "STEP_UP"}},
		{"the outcome is", failed, []string{`"state":"failed"`, `"state":"completed"`}},
		{"the outcome is", failed, []string{`"state":"failed"`, `"state":"working"`}},
		{"not stated", anew(failed), []string{`"state":"failed"`, `"state":"completed"`, `,"` + id(failed, 1) + `"`, ""}},
		{"not stated", anew(failedInPublic), []string{`"state":"failed"`, `"state":"completed"`, `,"` + id(failedInPublic, 1) + `"`, ""}},
		{"not stated", anew(shipped), []string{`"state":"completed"`, `"state":"failed"`, `,"` + id(shipped, 1) + `"`, ""}},
		{"not stated", message, []string{`"state":"completed"`, `"state":"failed"`}},
		{"another task", anew(message), []string{id(message, 0), id(waiting, 0)}},
		{"another task", message, []string{message.ID, waiting.ID}},
		{"lists 0", anew(message), []string{`"` + id(message, 0) + `"`, ""}},
		{"no longer lists", failed, []string{`,"` + id(failed, 1) + `"`, ""}},
		{"order of the log", anew(shipped), []string{id(shipped, 0), id(shipped, 1), id(shipped, 1), id(shipped, 0)}},
		{"is about", asked(message, "request_callback", hello), nil},
		{"the arguments", asked(message, "leave_message", []byte(`{"text":"other"}`)), nil},
		{"the arguments", asked(shipped, "ship", []byte(`{"id":8}`)), nil},
	} {
		w.rewrite(dmi.A2APath, lie.oldNew...)
		_, err := client.Refresh(t.Context(), lie.task)
		assert.ErrorIs(t, err, lineclient.ErrMismatch, lie.cause)
		assert.ErrorContains(t, err, lie.cause)
	}
}

func TestAnEarlierCallsAnswerIsCaught(t *testing.T) {
	w := newWorld(t)
	var first string
	w.tamper = func(r *http.Request, answer *httptest.ResponseRecorder) {
		if r.URL.Path == dmi.A2APath {
			first = cmp.Or(first, answer.Body.String())
			setBody(answer, first)
		}
	}
	w.send(w.dial(lineclient.Config{}), "leave_message", hello)
	_, err := w.dial(lineclient.Config{}).Call(t.Context(), "leave_message", hello)
	assert.ErrorIs(t, err, lineclient.ErrMismatch)
}

func TestTwoCallersWhoCompareCheckpointsCatchTwoLogs(t *testing.T) {
	w := newWorld(t)
	restore, one, other := w.backup(), w.dial(lineclient.Config{}), w.dial(lineclient.Config{})
	w.send(one, "leave_message", hello)
	require.NoError(t, w.dial(lineclient.Config{}).Witness(t.Context(), one.Pin().Checkpoint))
	restore()
	w.send(other, "leave_message", hello)
	assert.ErrorIs(t, other.Witness(t.Context(), one.Pin().Checkpoint), receipts.ErrFork)
}

func TestARetiredKeysCheckpointIsNotTakenAsFresh(t *testing.T) {
	w := newWorld(t)
	stale := w.dial(lineclient.Config{}).Pin().Checkpoint
	w.config.Key = newKey(t)
	_, err := w.desk.Receipts.Rotate(t.Context(), w.config.Key)
	require.NoError(t, err)
	w.restart()
	w.rewrite("/checkpoint", w.dial(lineclient.Config{}).Pin().Checkpoint, stale)
	_, err = w.tryDial(lineclient.Config{})
	assert.ErrorIs(t, err, receipts.ErrRetiredKey)
}

func TestACutTailAndAForkAreCaught(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{})
	w.send(client, "leave_message", hello)
	restore := w.backup()
	dropped := w.send(client, "leave_message", hello)

	restore()
	_, err := w.tryDial(lineclient.Config{Pin: client.Pin()})
	assert.ErrorIs(t, err, receipts.ErrShortened)
	_, err = client.Receipt(t.Context(), dropped.Receipts[0].Payload.ID)
	assert.ErrorContains(t, err, "no such receipt")
	for range 2 { // at the same size, then a larger one
		_, err = client.Call(t.Context(), "leave_message", hello)
		assert.ErrorIs(t, err, receipts.ErrFork)
	}
	_, err = w.tryDial(lineclient.Config{Pin: client.Pin()})
	assert.ErrorIs(t, err, receipts.ErrFork)
}

func TestASwappedOrLostKeyIsCaught(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{})
	w.send(client, "leave_message", hello)
	pin := client.Pin()

	w.config.Key = newKey(t)
	_, err := receipts.ReplaceLostKey(t.Context(), receipts.Config{Store: w.config.Store, Key: w.config.Key, Now: w.clock.Now})
	require.NoError(t, err)
	w.restart()
	_, err = w.tryDial(lineclient.Config{Pin: pin})
	assert.ErrorIs(t, err, receipts.ErrBreak)
	_, err = client.Call(t.Context(), "leave_message", hello)
	assert.ErrorIs(t, err, receipts.ErrBreak)
	w.dial(lineclient.Config{Pin: lineclient.Pin{KeyID: w.config.Key.Public().KeyID, Checkpoint: pin.Checkpoint}})

	w.config.Key, w.config.Store = newKey(t), memory.New()
	w.restart()
	_, err = w.tryDial(lineclient.Config{Pin: pin})
	assert.ErrorIs(t, err, receipts.ErrUnknownKey)
	_, err = client.Call(t.Context(), "leave_message", hello)
	assert.ErrorIs(t, err, receipts.ErrUnknownKey)
}

func TestNoURLIsFollowedOffTheOrigin(t *testing.T) {
	const elsewhere = "https://other.example/x"
	for name, change := range map[string]func(*dmi.Manifest){
		"line":        func(m *dmi.Manifest) { m.Resource.Line = elsewhere },
		"checkpoint":  func(m *dmi.Manifest) { m.Evidence.Receipts.Checkpoint = elsewhere },
		"inclusion":   func(m *dmi.Manifest) { m.Evidence.Receipts.InclusionProof = "http://shop.example/receipts/{id}/proof" },
		"consistency": func(m *dmi.Manifest) { m.Evidence.Receipts.ConsistencyProof = "https://shop.example@other.example/" },
		"endpoint":    func(m *dmi.Manifest) { m.Paths = []dmi.ExecutionPath{{ID: "a2a", URL: "https://shop.example:444/"}} },
	} {
		w := newWorld(t)
		w.send(w.dial(lineclient.Config{}), "leave_message", hello)
		w.resign(change)
		client, err := w.tryDial(lineclient.Config{})
		if err == nil {
			_, err = client.Call(t.Context(), "leave_message", hello)
		}
		assert.ErrorIs(t, err, lineclient.ErrOffOrigin, name)
	}

	w := newWorld(t)
	w.rewrite("oauth-authorization-server", home+"/oauth/token", elsewhere)
	assert.ErrorIs(t, w.dial(lineclient.Config{}).SignIn(t.Context(), callback, w.consent), lineclient.ErrOffOrigin)
}

func TestALineWithNoLogWorksUnlessItOnceHadOne(t *testing.T) {
	w := newWorld(t)
	pin := w.dial(lineclient.Config{}).Pin()
	w.resign(func(m *dmi.Manifest) { m.Evidence.Receipts.Checkpoint = "" })
	task := w.send(w.dial(lineclient.Config{}), "leave_message", hello)
	assert.Equal(t, agentline.Completed, task.State)
	assert.Nil(t, task.Receipts[0].Proof)

	_, err := w.tryDial(lineclient.Config{Pin: pin})
	assert.ErrorContains(t, err, "publishes no checkpoints")
}

func TestAStrangerCannotPoseAsAnEarlierKey(t *testing.T) {
	w, stranger := newWorld(t), newWorld(t)
	id := stranger.send(stranger.dial(lineclient.Config{}), "leave_message", hello).Receipts[0].Payload.ID
	_, err := stranger.desk.Receipts.Rotate(t.Context(), w.config.Key) // which takes only the public half
	require.NoError(t, err)
	w.resign(func(m *dmi.Manifest) { m.Evidence.Receipts.Checkpoint = "" })
	noLog := w.tamper
	w.tamper = func(r *http.Request, answer *httptest.ResponseRecorder) {
		if noLog(r, answer); r.URL.Path == dmi.KeysPath || r.URL.Path == "/receipts/"+id {
			*answer = *httptest.NewRecorder()
			stranger.mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, r.URL.String(), nil))
		}
	}
	_, err = w.dial(lineclient.Config{Pin: lineclient.Pin{KeyID: w.config.Key.String()}}).Receipt(t.Context(), id)
	assert.ErrorIs(t, err, receipts.ErrUnknownKey)
}

// Whatever a line answers about a waiting task, the client takes no other state for it.
func FuzzAnswer(f *testing.F) {
	w := newWorld(f)
	client := w.dial(lineclient.Config{})
	task := w.send(client, "propose_meeting", meeting)
	honest := `{"result":{"id":"TASK","status":{"state":"input-required"},"metadata":{"decision":"STEP_UP","receipts":["RECEIPT"]}}}`
	f.Add(honest)
	f.Add(`{"error":{"code":1,"message":"no"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		w.t = t
		w.tamper = func(r *http.Request, answer *httptest.ResponseRecorder) {
			if r.URL.Path == dmi.A2APath {
				setBody(answer, strings.NewReplacer("TASK", task.ID, "RECEIPT", task.Receipts[0].Payload.ID).Replace(body))
			}
		}
		got, err := client.Refresh(t.Context(), task)
		assert.False(t, got.Ended())
		if body == honest {
			assert.NoError(t, err)
		}
	})
}
