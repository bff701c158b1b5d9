package agentline_test

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const owner = "the-owner"

var (
	stranger = agentline.Caller{Address: "192.0.2.1"}
	partner  = agentline.Caller{Identity: agentline.Identity{ID: "key-1", Vendor: "Acme"}, Address: "192.0.2.2"}
	rival    = agentline.Caller{Identity: agentline.Identity{ID: "key-2"}, Address: "192.0.2.2"}
)

// fixture is a line with the built-in skills, on Monday 1 March 2027 at 08:00 UTC.
type fixture struct {
	*agentline.Line
	t      *testing.T
	config agentline.Config
	clock  *clocktest.Clock
}

func newFixture(t *testing.T, config agentline.Config) *fixture {
	t.Helper()
	clock := clocktest.New()
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	if config.Store == nil {
		config.Store = memory.New()
	}
	if config.Builtins == nil {
		config.Builtins = &agentline.Builtins{}
	}
	config.Now = clock.Now
	config.Chain, err = receipts.Open(t.Context(), receipts.Config{Store: config.Store, Key: key, Now: clock.Now})
	require.NoError(t, err)
	return (&fixture{t: t, config: config, clock: clock}).replica()
}

func withSkills(t *testing.T, skills ...agentline.Skill) *fixture {
	return newFixture(t, agentline.Config{Skills: skills})
}

// replica is another process on the same store.
func (f *fixture) replica() *fixture {
	line, err := agentline.New(f.config)
	require.NoError(f.t, err)
	return &fixture{Line: line, t: f.t, config: f.config, clock: f.clock}
}

func ask(caller agentline.Caller, skill, args string) agentline.Request {
	return agentline.Request{Caller: caller, Skill: skill, Args: jsontext.Value(args)}
}

func meetingAt(caller agentline.Caller, start string) agentline.Request {
	return ask(caller, agentline.ProposeMeeting, `{"start":"`+start+`","durationMin":60,"topic":"Plans"}`)
}

func (f *fixture) call(request agentline.Request) agentline.Task {
	f.t.Helper()
	task, err := f.Call(f.t.Context(), request)
	require.NoError(f.t, err)
	return task
}

func (f *fixture) approve(id string) agentline.Task {
	f.t.Helper()
	task, err := f.Approve(f.t.Context(), owner, id, "")
	require.NoError(f.t, err)
	return task
}

func (f *fixture) task(id string) agentline.Task {
	f.t.Helper()
	task, err := f.Task(f.t.Context(), id)
	require.NoError(f.t, err)
	return task
}

func (f *fixture) setDefault(skill string, decision agentline.Decision) {
	f.t.Helper()
	require.NoError(f.t, f.SetMandate(f.t.Context(), owner, agentline.Mandate{skill: {Default: decision}}))
}

func (f *fixture) sweep() {
	f.t.Helper()
	require.NoError(f.t, f.Sweep(f.t.Context()))
}

func (f *fixture) export() []byte {
	f.t.Helper()
	var export bytes.Buffer
	require.NoError(f.t, f.config.Chain.Export(f.t.Context(), &export))
	return export.Bytes()
}

func (f *fixture) receipt(id string) receipts.Payload {
	f.t.Helper()
	signed, err := f.config.Chain.Get(f.t.Context(), id)
	require.NoError(f.t, err)
	var receipt receipts.Receipt
	require.NoError(f.t, json.Unmarshal(signed, &receipt))
	return receipt.Payload
}

func (f *fixture) lastReceipt(task agentline.Task) receipts.Payload {
	return f.receipt(task.Receipts[len(task.Receipts)-1])
}

// records returns everything in the store.
func (f *fixture) records() []storage.Record {
	f.t.Helper()
	all, err := storage.Read(f.t.Context(), f.config.Store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(storage.Range{}) })
	require.NoError(f.t, err)
	return all
}

type refundArgs struct {
	Order string `json:"order"`
	Cents int64  `json:"cents,omitzero"`
}

type refundResult struct {
	Refunded string `json:"refunded"`
}

const refundOne = `{"order":"A-1"}`

// refundSkill calls act, if there is one, and then succeeds.
func refundSkill(decision agentline.Decision, act func(context.Context, agentline.Call) error, options ...agentline.SkillOption) agentline.Skill {
	return agentline.NewSkill("refund", "Refund an order", decision, func(ctx context.Context, call agentline.Call, args refundArgs) (result refundResult, err error) {
		if act != nil {
			err = act(ctx, call)
		}
		return refundResult{args.Order}, err
	}, options...)
}

func counting(runs *atomic.Int32) func(context.Context, agentline.Call) error {
	return func(context.Context, agentline.Call) error {
		runs.Add(1)
		return nil
	}
}

func concurrently(n int, fn func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { fn(i) })
	}
	all.Wait()
}

// outage is a store whose writes fail while it is down.
type outage struct {
	storage.Store
	down atomic.Bool
}

func (o *outage) Update(ctx context.Context, locks []string, fn func(storage.Tx) error) error {
	if o.down.Load() {
		return storage.ErrUnavailable
	}
	return o.Store.Update(ctx, locks, fn)
}
