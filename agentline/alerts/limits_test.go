package alerts_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func TestTheLimitOnHowLongAPersonsAlertWaits(t *testing.T) {
	for kind, limit := range map[agentline.AlertKind]time.Duration{
		agentline.AlertConsent: 10 * time.Minute, agentline.AlertWaiting: 24 * time.Hour, agentline.AlertUrgent: 24 * time.Hour, agentline.AlertMessage: 72 * time.Hour,
	} {
		for wait, sent := range map[time.Duration]int{limit - 1: 1, limit: 0} {
			f := setUp(t, nil)
			f.queue(kind, "a")
			f.sweepAfter(wait)
			assert.Len(t, f.phone.got, sent, "%s after %s", kind, wait)
		}
	}
}

func TestTheLimitOnAPersonsPace(t *testing.T) {
	for tier, pause := range map[agentline.Tier]time.Duration{agentline.Verified: time.Minute, agentline.Declared: 5 * time.Minute} {
		f := setUp(t, nil)
		for _, ref := range []string{"a", "b", "c", "d"} {
			f.queueFrom(tier, agentline.AlertMessage, ref)
			f.sweepAfter(0)
		}
		f.sweepAfter(pause - time.Second)
		assert.Equal(t, []string{"a", "b", "c"}, f.phone.got)
		f.sweepAfter(time.Second)
		assert.Len(t, f.phone.got, 4)
	}
}

func TestTheLimitOnBackingOff(t *testing.T) {
	f := setUp(t, nil)
	f.phone.off = true
	f.queue(agentline.AlertMessage, "a")
	for range 20 {
		f.sweepAfter(15 * time.Minute)
	}
	f.sweepAfter(15*time.Minute - 1)
	assert.Equal(t, 20, f.phone.attempts)
}

func TestTheLimitOnOneAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for wait, want := range map[time.Duration]error{10*time.Second - 1: nil, 10*time.Second + 1: context.DeadlineExceeded} {
			outbox, err := alerts.New(alerts.Config{Store: memory.New(), Receivers: map[string]agentline.Notifier{
				"slow": notifier(func(ctx context.Context, _ agentline.Alert) error { time.Sleep(wait); return ctx.Err() }),
			}})
			require.NoError(t, err)
			assert.ErrorIs(t, outbox.Notify(t.Context(), agentline.Alert{}), want)
		}
	})
}

func TestTheLimitOnAReceiversName(t *testing.T) {
	named := func(length int) error {
		_, err := alerts.New(alerts.Config{Store: memory.New(), Receivers: map[string]agentline.Notifier{strings.Repeat("a", length): hanging}})
		return err
	}
	assert.NoError(t, named(64))
	assert.ErrorContains(t, named(65), "up to 64")
}
