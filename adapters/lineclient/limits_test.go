package lineclient_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
)

func TestTheLimitsOnOneAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		client := w.dial(lineclient.Config{})
		for over, want := range []error{nil, context.DeadlineExceeded} {
			w.tamper = func(*http.Request, *httptest.ResponseRecorder) { time.Sleep(time.Minute - 1 + 2*time.Duration(over)) }
			_, err := client.Checkpoint(t.Context())
			assert.ErrorIs(t, err, want)
		}
		for over, want := range []error{nil, lineclient.ErrTooLarge} {
			w.tamper = func(_ *http.Request, answer *httptest.ResponseRecorder) {
				answer.Body.WriteString(strings.Repeat(" ", 8<<20+over-answer.Body.Len()))
			}
			_, err := client.Checkpoint(t.Context())
			assert.ErrorIs(t, err, want)
		}
	})
}

func TestTheLimitsOnRetryAfter(t *testing.T) {
	for _, c := range []struct {
		refusals, seconds int
		passes            bool
	}{{4, 120, true}, {5, 120, false}, {1, 121, false}} {
		w := newWorld(t)
		client, left := w.dial(lineclient.Config{}), c.refusals
		w.tamper = func(_ *http.Request, answer *httptest.ResponseRecorder) {
			if left--; left >= 0 {
				answer.Code = http.StatusTooManyRequests
				answer.Header().Set("Retry-After", fmt.Sprint(c.seconds))
			}
		}
		_, err := client.Checkpoint(t.Context())
		require.Equal(t, c.passes, err == nil, c)
		if refused, ok := errors.AsType[*lineclient.Error](err); !c.passes {
			require.True(t, ok, err)
			assert.Equal(t, time.Duration(c.seconds)*time.Second, refused.RetryAfter)
		}
	}
}

func TestTheLimitOnAnOutage(t *testing.T) {
	for outage, passes := range map[time.Duration]bool{5 * time.Minute: true, 5*time.Minute + 15*time.Second: false} {
		w := newWorld(t)
		client := w.dial(lineclient.Config{})
		task := w.send(client, "propose_meeting", meeting)
		_, err := client.Cancel(t.Context(), task)
		require.NoError(t, err)
		back := w.clock.Now().Add(outage)
		w.tamper = func(_ *http.Request, answer *httptest.ResponseRecorder) {
			if w.clock.Now().Before(back) {
				answer.Code = http.StatusBadGateway
			}
		}
		if task, err = client.Wait(t.Context(), task); passes {
			assert.Equal(t, agentline.Rejected, task.State, err)
		} else {
			assert.ErrorContains(t, err, "502")
		}
	}
}

func TestTheLimitOnATasksReceipts(t *testing.T) {
	w := newWorld(t)
	client := w.dial(lineclient.Config{})
	task := w.send(client, "propose_meeting", meeting)
	listed := `"` + task.Receipts[0].Payload.ID + `"`
	for count, cause := range map[int]string{32: "not listed in the order", 33: "it lists 33"} { // at 32, all are fetched and compared
		w.rewrite(dmi.A2APath, `"receipts":[`+listed, `"receipts":[`+listed+strings.Repeat(","+listed, count-1))
		_, err := client.Refresh(t.Context(), task)
		assert.ErrorContains(t, err, cause)
	}
}
