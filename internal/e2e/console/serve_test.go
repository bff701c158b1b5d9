package console

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/browser"
	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

func submit(t *testing.T, line *harness.Server, path, form string) {
	response := line.Do(http.MethodPost, "/console"+path, form, "Authorization", "Bearer "+line.OwnerToken, "Content-Type", "application/x-www-form-urlencoded")
	require.Equal(t, http.StatusSeeOther, response.Status)
}

func TestAlertsOutliveACrashAndKeepQuietHours(t *testing.T) {
	const secret = "whsec_dGhpcyBzZWNyZXQgaXMgb25seSBhbiBleGFtcGxl"
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	hooks := make(chan string, 10)
	var pushes atomic.Int32
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/hook" {
			assert.NoError(t, verifier.Verify(body, r.Header))
			hooks <- string(body)
			return
		}
		pushes.Add(1)
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer receiver.Close()
	next := func() string {
		select {
		case body := <-hooks:
			return body
		case <-time.After(browser.Patience):
			return "no alert came"
		}
	}
	line := harness.Start(t, harness.Options{
		Args: []string{"--webhook-url", receiver.URL + "/hook", "--ntfy-url", receiver.URL + "/desk"}, Env: []string{"FRONTDESK_WEBHOOK_SECRET=" + secret},
	})

	submit(t, line, "/settings/presence", "start=00:00&end=24:00&zone=UTC")
	call(t, line, "leave_message", `{"text":"while you slept"}`)
	line.Kill()
	line.Restart()
	line.Owner(http.MethodPut, "/mandate", `{"urgent_patch_through":{"default":"STEP_UP"}}`)
	urgent := call(t, line, "urgent_patch_through", `{"reason":"a leak"}`)
	assert.Contains(t, next(), `"type":"alert.urgent"`, "it waits for the owner, who must hear of it")
	assert.Contains(t, string(line.Owner(http.MethodPost, "/tasks/"+urgent.TaskID+"/approve", "").Body), `"ringing":true`)
	assert.Contains(t, next(), "a leak")

	submit(t, line, "/settings/presence", "start=00:00&end=00:00&zone=UTC")
	assert.Contains(t, next(), `"text":"while you slept","url":"`+line.URL+`/console/inbox"`)
	authorizeURL, _ := connect(t, line)
	line.Do(http.MethodGet, authorizeURL[len(line.URL):], "")
	assert.Contains(t, next(), "“Scheduler” asks to sign in")
	assert.Eventually(t, func() bool { return pushes.Load() > 0 }, browser.Patience, 10*time.Millisecond)
	assert.NotContains(t, line.Logs(), "slept")
}

func TestADayOffIsTheOwnersDayAndAnUnreadCalendarIsNotFree(t *testing.T) {
	path := filepath.Join(t.TempDir(), "work.ics")
	require.NoError(t, os.WriteFile(path, []byte("BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART;VALUE=DATE:20990105\nEND:VEVENT\nEND:VCALENDAR\n"), 0o600))
	line := harness.Start(t, harness.Options{Args: []string{"--calendar", path}})
	submit(t, line, "/settings/hours", "day=Monday&day=Tuesday&start=08:00&end=17:00&zone=Asia/Tokyo")
	line.Owner(http.MethodPut, "/mandate", `{"propose_meeting":{"default":"ALLOW"},"check_availability":{"default":"ALLOW"}}`)
	propose := func(day int) string {
		return call(t, line, "propose_meeting", fmt.Sprintf(`{"start":"2099-01-%02dT08:00:00+09:00","durationMin":30,"topic":"x"}`, day)).State
	}
	assert.Equal(t, "failed", propose(5))
	assert.Equal(t, "completed", propose(6))
	assert.NotEmpty(t, call(t, line, "check_availability", `{"durationMin":30}`).Result.Slots)

	require.NoError(t, os.WriteFile(path, []byte("BEGIN:VCALENDAR\n"), 0o600))
	assert.Equal(t, "failed", propose(12))
	assert.Equal(t, "failed", call(t, line, "check_availability", `{"durationMin":30}`).State)
}
