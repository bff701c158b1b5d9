// Package frontdesktest runs a line inside a test: in memory, on a loopback
// port, with a clock that stands still. Start with [New].
//
//	line := frontdesktest.New(t, frontdesk.Config{Skills: skills})
//	task := line.Verified("acme").Call("refund", RefundArgs{Order: 1042})
//	task = line.Approve(task)
//
// Callers are real clients, so every task has been through HTTP and has had its
// receipts verified. An unexpected error fails the test.
package frontdesktest

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// Owner is the identity under which the kit approves, denies and trusts keys.
const Owner = "test-owner"

// Line is a running desk. It stops when the test ends.
type Line struct {
	Desk *frontdesk.Desk
	URL  string
	Mux  *http.ServeMux // what is served; add the host's own routes to it

	t       testing.TB
	server  *httptest.Server
	clock   *clocktest.Clock
	callers sync.Map // by task id
}

// New starts a line. It sets config's Origin and Now. Where they are unset, it
// supplies a store, a key and a logger, and turns the rate limits off. The clock
// starts at config.Now, or else at 08:00 UTC on Monday, 1 March 2027.
func New(t testing.TB, config frontdesk.Config) *Line {
	t.Helper()
	l := &Line{t: t, Mux: http.NewServeMux(), clock: clocktest.New()}
	l.server = httptest.NewServer(l.Mux)
	t.Cleanup(l.server.Close)
	l.URL = l.server.URL
	if config.Now != nil {
		l.clock = clocktest.At(config.Now())
	}
	config.Origin, config.Now = l.URL, l.Now
	if config.Store == nil {
		config.Store = memory.New()
	}
	config.Key = cmp.Or(config.Key, newKey(t))
	config.Logger = cmp.Or(config.Logger, slog.New(slog.NewTextHandler(t.Output(), nil)))
	config.AgentRate, config.PublicRate = cmp.Or(config.AgentRate, frontdesk.Unlimited), cmp.Or(config.PublicRate, frontdesk.Unlimited)

	var err error
	l.Desk, err = frontdesk.New(config)
	check(t, err)
	check(t, l.Desk.Mount(l.Mux))
	return l
}

// Now is the line's time.
func (l *Line) Now() time.Time { return l.clock.Now() }

// Advance moves the clock on, and does the background work that has come due.
func (l *Line) Advance(d time.Duration) {
	l.t.Helper()
	l.clock.Advance(d)
	check(l.t, l.Desk.Sweep(l.t.Context()))
}

// Approve is the owner's yes. It returns the task as its caller then sees it.
func (l *Line) Approve(task lineclient.Task) lineclient.Task {
	l.t.Helper()
	_, err := l.Desk.Line.Approve(l.t.Context(), Owner, task.ID, "")
	check(l.t, err)
	return l.Refresh(task)
}

// Deny is the owner's no. It returns the task as its caller then sees it.
func (l *Line) Deny(task lineclient.Task, reason string) lineclient.Task {
	l.t.Helper()
	_, err := l.Desk.Line.Deny(l.t.Context(), Owner, task.ID, reason)
	check(l.t, err)
	return l.Refresh(task)
}

// Refresh returns a task from [Caller.Call] as its caller now sees it.
func (l *Line) Refresh(task lineclient.Task) lineclient.Task {
	l.t.Helper()
	caller, known := l.callers.Load(task.ID)
	if !known {
		l.t.Fatalf("frontdesktest: task %q did not come from Caller.Call", task.ID)
	}
	task, err := caller.(*Caller).Client.Refresh(l.t.Context(), task)
	check(l.t, err)
	return task
}

// Caller is an agent that has dialled the line.
type Caller struct {
	// Client returns errors instead of failing the test.
	Client *lineclient.Client

	line *Line
}

// Declared returns an anonymous caller that claims to be from vendor.
func (l *Line) Declared(vendor string) *Caller {
	l.t.Helper()
	return l.Dial(lineclient.Config{Agent: agentline.Claims{Vendor: vendor, Name: "test agent"}})
}

// Verified returns a caller with a new key, which the owner trusts as vendor's.
func (l *Line) Verified(vendor string) *Caller {
	l.t.Helper()
	signer := &lineclient.Signer{Key: newKey(l.t)}
	_, err := l.Desk.Keys.Trust(l.t.Context(), Owner, signed.Key{JWK: signer.JWK(), Vendor: vendor})
	check(l.t, err)
	return l.Dial(lineclient.Config{Signer: signer})
}

// Dial returns a caller with a config of the test's own, on the line's clock.
func (l *Line) Dial(config lineclient.Config) *Caller {
	l.t.Helper()
	config.Now, config.Transport = l.Now, cmp.Or(config.Transport, l.server.Client().Transport)
	if config.Sleep == nil {
		config.Sleep = func(ctx context.Context, _ time.Duration) error {
			time.Sleep(time.Millisecond) // for whichever goroutine plays the owner
			return ctx.Err()
		}
	}
	client, err := lineclient.Dial(l.t.Context(), l.URL, config)
	check(l.t, err)
	return &Caller{Client: client, line: l}
}

// Call asks for a skill and returns the line's first answer, without waiting for the owner.
func (c *Caller) Call(skill string, args any) lineclient.Task {
	t := c.line.t
	t.Helper()
	task, err := c.Client.Send(t.Context(), lineclient.Request{Skill: skill, Args: args})
	check(t, err)
	c.line.callers.Store(task.ID, c)
	return task
}

func newKey(t testing.TB) *receipts.Key {
	key, err := receipts.GenerateKey(nil)
	check(t, err)
	return key
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("frontdesktest: %v", err)
	}
}
