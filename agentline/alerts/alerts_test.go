package alerts_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

type notifier func(context.Context, agentline.Alert) error

func (n notifier) Notify(ctx context.Context, alert agentline.Alert) error { return n(ctx, alert) }

func Example() {
	store := memory.New()
	outbox, _ := alerts.New(alerts.Config{Store: store, Receivers: map[string]agentline.Notifier{
		"screen": notifier(func(_ context.Context, alert agentline.Alert) error {
			_, err := fmt.Println(alert.From, alert.Summary)
			return err
		}),
	}})
	_ = store.Update(context.Background(), nil, func(tx storage.Tx) error {
		return outbox.Queue(tx, agentline.Alert{Kind: agentline.AlertWaiting, From: "An agent", Summary: "asks for refund", At: time.Now()})
	})
	_ = outbox.Sweep(context.Background())
	// Output: An agent asks for refund
}

// phone records the refs of what it is sent.
type phone struct {
	mu       sync.Mutex
	off      bool
	attempts int
	got      []string
	last     agentline.Alert
}

func (p *phone) Notify(_ context.Context, alert agentline.Alert) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.attempts++; p.off {
		return errors.New("switched off")
	}
	p.got, p.last = append(p.got, alert.Ref), alert
	return nil
}

var hanging = notifier(func(ctx context.Context, _ agentline.Alert) error { <-ctx.Done(); return ctx.Err() })

type fixture struct {
	*alerts.Outbox
	t      *testing.T
	config alerts.Config
	clock  *clocktest.Clock
	phone  *phone
	quiet  agentline.QuietHours
}

func setUp(t *testing.T, other agentline.Notifier) *fixture {
	f := &fixture{t: t, clock: clocktest.New(), phone: &phone{}}
	f.config = alerts.Config{
		Store: memory.New(), Now: f.clock.Now, Receivers: map[string]agentline.Notifier{"phone": f.phone},
		Quiet: func(context.Context) (agentline.QuietHours, error) { return f.quiet, nil },
	}
	if other != nil {
		f.config.Receivers["other"] = other
	}
	f.Outbox = f.replica()
	return f
}

func (f *fixture) replica() *alerts.Outbox {
	outbox, err := alerts.New(f.config)
	require.NoError(f.t, err)
	return outbox
}

func (f *fixture) queue(kind agentline.AlertKind, ref string) {
	f.queueFrom(agentline.Declared, kind, ref)
}

func (f *fixture) queueFrom(tier agentline.Tier, kind agentline.AlertKind, ref string) {
	f.clock.Advance(time.Microsecond)
	require.NoError(f.t, f.config.Store.Update(f.t.Context(), nil, func(tx storage.Tx) error {
		return f.Queue(tx, agentline.Alert{Kind: kind, Tier: tier, Ref: ref, Summary: "called", At: f.clock.Now()})
	}))
}

func (f *fixture) sweepAfter(wait time.Duration) {
	f.clock.Advance(wait)
	require.NoError(f.t, f.Sweep(f.t.Context()))
}

func TestAFailedDeliveryBacksOffAndArrivesOnce(t *testing.T) {
	f := setUp(t, nil)
	f.phone.off = true
	f.queue(agentline.AlertMessage, "a")
	for range 36 { // tries at 1, 6, 16 and 36 seconds
		f.sweepAfter(time.Second)
	}
	assert.Equal(t, 4, f.phone.attempts)
	status, err := f.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []alerts.Status{{Receiver: "phone", Pending: 1, Failure: "phone: switched off"}}, status)

	f.phone.off = false
	f.sweepAfter(time.Minute)
	f.sweepAfter(time.Hour)
	assert.Equal(t, []string{"a"}, f.phone.got)
}

func TestQuietHoursHoldAllButUrgentCalls(t *testing.T) {
	f := setUp(t, nil)
	f.quiet = agentline.QuietHours{Start: 22 * 60, End: 9 * 60}
	for _, kind := range []agentline.AlertKind{agentline.AlertMessage, agentline.AlertConsent, agentline.AlertWaiting, agentline.AlertUrgent} {
		f.queue(kind, string(kind))
	}
	f.sweepAfter(0)
	assert.Equal(t, []string{"urgent"}, f.phone.got)
	f.sweepAfter(time.Hour)
	assert.Equal(t, []string{"urgent", "waiting", "message"}, f.phone.got, "the consent request has expired by now")
}

func TestAFloodIsAFewAlertsAndHoldsUpNoVerifiedCaller(t *testing.T) {
	f := setUp(t, nil)
	for i := range 100 {
		f.queue(agentline.AlertMessage, fmt.Sprint(i))
		f.sweepAfter(time.Second)
	}
	f.queueFrom(agentline.Verified, agentline.AlertMessage, "partner")
	f.queue(agentline.AlertWaiting, "request")
	f.sweepAfter(0)
	assert.Equal(t, []string{"0", "1", "2", "request", "partner"}, f.phone.got)

	f.sweepAfter(5 * time.Minute)
	f.sweepAfter(time.Hour)
	assert.Equal(t, []string{"99"}, f.phone.got[5:])
	assert.Equal(t, "called (and 96 more like it)", f.phone.last.Summary)
}

func TestQuietHoursEndInOneAlertOfEachKind(t *testing.T) {
	for _, held := range []int{4, 199, 200, 201, 1000} {
		f := setUp(t, nil)
		f.quiet = agentline.QuietHours{Start: 22 * 60, End: 9 * 60}
		for i := range held {
			f.queue(agentline.AlertMessage, fmt.Sprint(i+1))
		}
		f.sweepAfter(0)
		f.sweepAfter(time.Hour)
		f.sweepAfter(time.Hour)
		assert.Equal(t, []string{fmt.Sprint(held)}, f.phone.got)
		assert.Equal(t, fmt.Sprintf("called (and %d more like it)", held-1), f.phone.last.Summary)
	}
}

func TestAFloodSparesAReceiverThatIsDownAndIsCountedWhenItIsBack(t *testing.T) {
	f := setUp(t, nil)
	f.phone.off = true
	for i := range 600 {
		f.queue(agentline.AlertMessage, fmt.Sprint(i))
		f.sweepAfter(time.Second)
	}
	assert.Less(t, f.phone.attempts, 10)
	f.phone.off = false
	f.sweepAfter(time.Hour)
	assert.Equal(t, []string{"599"}, f.phone.got)
	assert.Equal(t, "called (and 599 more like it)", f.phone.last.Summary)
}

func TestReplicasSendEachAlertOnce(t *testing.T) {
	f := setUp(t, nil)
	var want []string
	for range 50 {
		for range 3 {
			want = append(want, fmt.Sprint(len(want)))
			f.queue(agentline.AlertWaiting, want[len(want)-1])
		}
		var all sync.WaitGroup
		for range 4 {
			replica := f.replica()
			all.Go(func() { assert.NoError(t, replica.Sweep(t.Context())) })
		}
		all.Wait()
		f.clock.Advance(time.Hour)
	}
	assert.ElementsMatch(t, want, f.phone.got)
}

func TestAnotherReplicaTakesOverFromOneThatStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t, nil)
		f.queue(agentline.AlertWaiting, "a")
		f.config.Receivers = map[string]agentline.Notifier{"phone": hanging}
		var stalled sync.WaitGroup
		stalled.Go(func() { assert.NoError(t, f.replica().Sweep(t.Context())) })
		synctest.Wait()
		f.sweepAfter(time.Second)
		assert.Empty(t, f.phone.got)
		f.sweepAfter(time.Minute)
		stalled.Wait()
		f.sweepAfter(time.Hour)
		assert.Equal(t, []string{"a"}, f.phone.got)
	})
}

func TestADeadReceiverHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := setUp(t, hanging)
		go f.Run(t.Context())
		for _, ref := range []string{"a", "b"} {
			f.queue(agentline.AlertWaiting, ref)
			synctest.Wait()
		}
		assert.Equal(t, []string{"a", "b"}, f.phone.got)
	})
}

func TestAnUrgentCallRingsOnlyIfAReceiverTookIt(t *testing.T) {
	second := &phone{off: true}
	f := setUp(t, second)
	ring := func(ref string) error {
		return f.Notify(t.Context(), agentline.Alert{Kind: agentline.AlertUrgent, Ref: ref, At: f.clock.Now()})
	}
	require.NoError(t, ring("taken"))
	f.phone.off = true
	require.ErrorContains(t, ring("missed"), "switched off")

	f.phone.off, second.off = false, false
	f.sweepAfter(time.Minute)
	assert.Equal(t, []string{"taken"}, f.phone.got)
	assert.Equal(t, []string{"taken"}, second.got)
}

func TestAReceiverThatPanicsHasOnlyFailed(t *testing.T) {
	f := setUp(t, notifier(func(context.Context, agentline.Alert) error { panic("oops") }))
	f.queue(agentline.AlertMessage, "a")
	f.sweepAfter(0)
	status, err := f.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []alerts.Status{{Receiver: "other", Pending: 1, Failure: "other: panic: oops"}, {Receiver: "phone"}}, status)
}
