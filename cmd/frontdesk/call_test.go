package main

import (
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/frontdesktest"
)

const greeting = `{"text":"hi"}`

func lineToCall(t *testing.T) *frontdesktest.Line {
	t.Setenv("FRONTDESK_DATA", t.TempDir())
	return frontdesktest.New(t, frontdesk.Config{
		Builtins: &agentline.Builtins{}, Now: time.Now, Owner: func(*http.Request) (string, bool) { return "", false },
	})
}

func TestCall(t *testing.T) {
	line := lineToCall(t)
	assert.Contains(t, expectRun(t, 0, "pinned its key", "call", line.URL, "leave_message", greeting), `"delivered": true`)
	expectRun(t, 1, "rejected: ", "call", line.URL, "urgent_patch_through", `{"reason":"now"}`)
	expectRun(t, 1, "text is required", "call", line.URL, "leave_message")
	expectRun(t, 1, "invalid JSON at byte", "call", line.URL, "leave_message", `{text:"hi"}`)

	slots := []string{"call", line.URL, "check_availability", `{"durationMin":30}`}
	id := regexp.MustCompile(`task_[\w-]+`).FindString(expectRun(t, 0, `"STEP_UP"`, append(slots, "--no-wait")...))
	_, err := line.Desk.Line.Approve(t.Context(), "ada", id, "")
	require.NoError(t, err)
	expectRun(t, 0, `"slots"`, append(slots, "--task", id)...)
}

func TestCallHoldsALineToWhatItRemembers(t *testing.T) {
	line, impostor := lineToCall(t), frontdesktest.New(t, frontdesk.Config{})
	dir := t.TempDir()
	known, err := knownLineAt(dir, line.URL+"/@desk")
	require.NoError(t, err)
	require.NoError(t, known.savePin(t.Context(), impostor.Declared("").Client))

	call := []string{"call", "--data", dir, line.URL, "leave_message", greeting}
	expectRun(t, 1, "Nothing was sent", call...)
	expectRun(t, 0, "completed", append(call, "--pin", line.Desk.Receipts.Key().String())...)
	expectRun(t, 0, "completed", call...)
	config, err := known.config()
	require.NoError(t, err)
	assert.Contains(t, config.Pin.Checkpoint, "\n2\n")
}

func TestASlowCallKeepsTheLaterCheckpointOfAnother(t *testing.T) {
	line, dir := lineToCall(t), t.TempDir()
	known, err := knownLineAt(dir, line.URL)
	require.NoError(t, err)
	slow := line.Declared("").Client
	expectRun(t, 0, "completed", "call", "--data", dir, line.URL, "leave_message", greeting)
	require.NoError(t, known.savePin(t.Context(), slow))
	config, err := known.config()
	require.NoError(t, err)
	assert.Contains(t, config.Pin.Checkpoint, "\n1\n")
}

func TestCallWithASigningKey(t *testing.T) {
	line, dir := lineToCall(t), t.TempDir()
	key, err := keyfile.LoadOrCreate(dir)
	require.NoError(t, err)
	call := []string{"call", "--signing-key", filepath.Join(dir, "key.pem"), line.URL, "leave_message", greeting}
	expectRun(t, 0, "counted as anonymous", call...)
	_, err = line.Desk.Keys.Trust(t.Context(), "ada", signed.Key{JWK: (&lineclient.Signer{Key: key}).JWK()})
	require.NoError(t, err)
	expectRun(t, 0, `"tier": "verified"`, call...)
}

// consentingOwner reads the terminal, and approves the sign-in link that it sees there.
type consentingOwner struct {
	t    *testing.T
	line *frontdesktest.Line
}

func (o consentingOwner) Write(text []byte) (int, error) {
	if link := regexp.MustCompile(`http://\S+/oauth/authorize\S+`).Find(text); link != nil {
		page := o.open(string(link))
		redirect, err := o.line.Desk.OAuth.Approve(o.t.Context(), "ada", page.Query().Get("req"), "acme")
		require.NoError(o.t, err)
		o.open(redirect)
	}
	return len(text), nil
}

func (o consentingOwner) open(link string) (endedAt *url.URL) {
	response, err := http.Get(link)
	require.NoError(o.t, err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Request.URL
}

func TestCallSignsInOnceAndKeepsTheGrant(t *testing.T) {
	line := lineToCall(t)
	call := []string{"call", line.URL, "leave_message", "-"}
	var out strings.Builder
	require.Zero(t, run(t.Context(), append(call, "--sign-in"), streams{strings.NewReader("\ufeff" + greeting + "\r\n"), &out, consentingOwner{t, line}}))
	assert.Contains(t, out.String(), `"tier": "verified"`)
	for range 2 {
		line.Advance(2 * time.Hour)
		var commands sync.WaitGroup
		for range 6 { // each finds the token expired, and a second refresh with it would revoke the grant
			commands.Go(func() { expectRun(t, 0, `"tier": "verified"`, "call", line.URL, "leave_message", greeting) })
		}
		commands.Wait()
	}
}
