package waypoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/frontdesk/frontdesk/internal/ids"
)

// Host keeps conversations and plans. Any number of replicas may share a store.
type Host struct {
	config       Config
	operations   map[string]Operation
	capabilities []Capability

	streamsMu sync.Mutex
	streams   map[string]int // open ones, by principal
}

// New checks config and returns a host. Nothing is answered, run or expired until
// [Host.Run] is called.
func New(config Config) (*Host, error) {
	config.StepTimeout = cmp.Or(config.StepTimeout, DefaultStepTimeout)
	config.ReplyTimeout = cmp.Or(config.ReplyTimeout, DefaultReplyTimeout)
	config.Limits = config.Limits.withDefaults()
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Manifest = slices.Clone(config.Manifest)
	h := &Host{config: config, operations: map[string]Operation{}, streams: map[string]int{}}
	for i := range config.Manifest {
		o := &config.Manifest[i]
		o.Title, o.View, o.Undo = cmp.Or(o.Title, o.ID), cmp.Or(o.View, "/"), cmp.Or(o.Undo, UndoNone)
		h.operations[o.ID] = *o
	}
	if err := errors.Join(h.checkConfig(), h.checkFlows()); err != nil {
		return nil, fmt.Errorf("waypoint: %w", err)
	}
	h.capabilities = h.possibleCapabilities()
	return h, nil
}

func (h *Host) checkConfig() error {
	c := &h.config
	problems := []error{
		need(c.Store != nil, "a Store is required"),
		need(c.Permit != nil || len(c.Manifest) == 0, "a Manifest needs Permit"),
		need(c.Send != nil || !c.RunOnServer, "RunOnServer needs Send"),
		need(len(h.operations) == len(c.Manifest), "two operations have one ID"),
		need(c.StepTimeout > 0 && c.ReplyTimeout > 0 && c.Limits.positive(), "a limit or timeout is negative"),
	}
	for _, o := range c.Manifest {
		_, readable := h.planningRead(o.Resource)
		err := errors.Join(o.check(h.operations), o.checkSecrecy(c.Manifest),
			need(!o.StepUp || c.VerifyStepUp != nil, "StepUp needs VerifyStepUp"),
			need(!o.Writes() || o.Kind == KindCreate || readable || c.Rows != nil, "its resource needs Rows or a planning read"))
		if err != nil {
			problems = append(problems, fmt.Errorf("operation %q: %w", o.ID, err))
		}
	}
	return errors.Join(problems...)
}

// Manifest returns the operations, with their defaults filled in.
func (h *Host) Manifest() []Operation { return slices.Clone(h.config.Manifest) }

func (h *Host) planningRead(resource string) (Operation, bool) {
	for _, o := range h.config.Manifest {
		if o.Kind == KindPlanningRead && o.Resource == resource {
			return o, true
		}
	}
	return Operation{}, false
}

// permit checks that the user may use each operation, and that it still exists.
func (h *Host) permit(ctx context.Context, principal string, operations ...string) error {
	granted := map[string]bool{}
	for _, id := range operations {
		o, known := h.operations[id]
		if !known {
			return ErrPermission
		}
		if granted[o.Permission] {
			continue
		}
		ok, err := h.config.Permit(ctx, principal, o.Permission)
		if err != nil {
			return applicationError("Permit", err)
		}
		if !ok {
			return ErrPermission
		}
		granted[o.Permission] = true
	}
	return nil
}

// now is in Unix milliseconds, as every stored time is.
func (h *Host) now() int64 { return h.config.Now().UnixMilli() }

func (h *Host) after(d time.Duration) int64 { return h.now() + d.Milliseconds() }

// idLength characters hold 132 random bits, and never a dot.
const idLength = 22

func (h *Host) newID(prefix string) string { return ids.New(h.config.Rand, prefix+"_", idLength) }

// logFault records an error that nobody is waiting for.
func (h *Host) logFault(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		h.config.Logger.ErrorContext(ctx, "waypoint: "+doing+" failed", "error", err)
	}
}

// contain turns a panic in the application's code into an error.
func contain(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return call()
}
