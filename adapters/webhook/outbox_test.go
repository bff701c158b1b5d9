package webhook_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/webhook"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// program is a webhook's receiver behind an outbox with the default settings.
type program struct {
	t       *testing.T
	store   storage.Store
	clock   *clocktest.Clock
	outbox  *alerts.Outbox
	refuses func(webhook.Event) bool
	got     []webhook.Event
}

func newProgram(t *testing.T) *program {
	p := &program{t: t, store: memory.New(), clock: clocktest.New()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event webhook.Event
		assert.NoError(t, json.UnmarshalRead(r.Body, &event))
		if p.refuses != nil && p.refuses(event) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		p.got = append(p.got, event)
	}))
	t.Cleanup(server.Close)
	notifier, err := webhook.New(webhook.Config{URL: server.URL, Secret: secret})
	require.NoError(t, err)
	p.outbox, err = alerts.New(alerts.Config{Store: p.store, Now: p.clock.Now, Receivers: map[string]agentline.Notifier{"webhook": notifier}})
	require.NoError(t, err)
	return p
}

func everything(webhook.Event) bool { return true }

func (p *program) queue(kind agentline.AlertKind, count int) (refs []string) {
	for i := range count {
		p.clock.Advance(time.Microsecond)
		refs = append(refs, fmt.Sprint(kind, i))
		require.NoError(p.t, p.store.Update(p.t.Context(), nil, func(tx storage.Tx) error {
			return p.outbox.Queue(tx, agentline.Alert{Kind: kind, Ref: refs[i], At: p.clock.Now()})
		}))
	}
	return refs
}

func (p *program) sweepAfter(wait time.Duration) (refs []string) {
	p.clock.Advance(wait)
	p.got = nil
	require.NoError(p.t, p.store.DeleteExpired(p.t.Context(), p.clock.Now()))
	require.NoError(p.t, p.outbox.Sweep(p.t.Context()))
	for _, event := range p.got {
		refs = append(refs, event.Data.Ref)
	}
	return refs
}

func TestEveryAlertOfAFloodArrivesInOrder(t *testing.T) {
	p := newProgram(t)
	want := p.queue(agentline.AlertMessage, 250)
	assert.Equal(t, want, p.sweepAfter(0))
	assert.Empty(t, p.sweepAfter(time.Hour))
}

func TestARefusedKindHoldsUpNoOther(t *testing.T) {
	p := newProgram(t)
	p.refuses = func(event webhook.Event) bool { return event.Type == "alert.waiting" }
	p.queue(agentline.AlertWaiting, 10)
	want := p.queue(agentline.AlertMessage, 2)
	assert.Equal(t, want, p.sweepAfter(0))
}

func TestAlertsOfAnyKindWaitOutAnOutageUpToTheLimit(t *testing.T) {
	p := newProgram(t)
	p.refuses = everything
	want := p.queue(agentline.AlertConsent, 5)
	p.sweepAfter(0)
	p.refuses = nil
	assert.ElementsMatch(t, want, p.sweepAfter(72*time.Hour-time.Second))
}

func TestAlertsPastTheLimitAreCountedHoweverLongTheOutage(t *testing.T) {
	p := newProgram(t)
	p.refuses = everything
	first := p.clock.Now().Add(time.Microsecond)
	p.queue(agentline.AlertMessage, 450)
	p.sweepAfter(72 * time.Hour)
	p.queue(agentline.AlertConsent, 1)
	last := p.clock.Now()
	p.sweepAfter(72 * time.Hour)
	status, err := p.outbox.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, status[0].Pending, "only the count is kept")

	p.refuses = nil
	p.sweepAfter(365 * 24 * time.Hour)
	require.Len(t, p.got, 1)
	assert.Equal(t, "alert.missed", p.got[0].Type)
	assert.Equal(t, alerts.Missed{Count: 451, First: first, Last: last}, p.got[0].Data.Missed)
	assert.Empty(t, p.sweepAfter(time.Hour))
}
