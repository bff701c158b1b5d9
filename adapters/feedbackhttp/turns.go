package feedbackhttp

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"

	"github.com/frontdesk/frontdesk/adapters/internal/feedbackreply"
	"github.com/frontdesk/frontdesk/feedback"
)

// An exchange with a large body or answer takes turns with the others, so that a
// crowd of them cannot exhaust memory. A turn is only for the server's own work:
// what comes from a client, or goes to one, waits in a spool meanwhile.

const (
	largeBudget = 8 << 20 // bytes of bodies and records being worked on; a larger one goes alone
	maxLarge    = 128     // exchanges at once, which bounds the spools
	queueLimit  = 2 * time.Minute

	// smallBudget is for the reports of small bodies, until they are stored. It has
	// room for a thousand ordinary ones.
	smallBudget = 2 << 20
)

var errCrowded = feedback.Errorf(feedbackreply.Unavailable, "too many large requests are under way; try again shortly")

// turn is the state of a large exchange.
type turn struct {
	joined bool
	spool  *spool // nil if no file could be made, and the turn must cover the transfers too
	share  int64  // of the budget
}

// join counts the exchange among the large ones, and holds back its answer.
func (x *exchange) join() error {
	if x.joined {
		return nil
	}
	if x.large.Add(1) > maxLarge {
		x.large.Add(-1)
		return errCrowded
	}
	x.joined = true
	var err error
	if x.spool, err = newSpool(x.w, &x.disk); err != nil {
		x.report(err)
	} else {
		x.w = x.spool
	}
	return nil
}

// await returns once the exchange may hold a body or records of that size.
func (x *exchange) await(size int) error {
	share := int64(min(size, largeBudget))
	if size == 0 {
		x.collect()
	}
	if share <= x.share {
		return nil
	}
	if err := x.join(); err != nil {
		return err
	}
	x.endTurn() // two that each waited for more would wait for ever
	x.extendTimeouts()
	patience, cancel := context.WithTimeout(x.r.Context(), queueLimit)
	defer cancel()
	if x.budget.Acquire(patience, share) != nil {
		return errCrowded
	}
	x.share = share
	return nil
}

func (x *exchange) endTurn() {
	if x.share > 0 {
		x.collect()
		x.budget.Release(x.share)
		x.share = 0
	}
}

// collect frees the garbage of large work before more is made: left to itself, the
// collector lets the heap double first. A host whose own heap would make that cost
// more than the work did is left alone.
func (h *Handler) collect() {
	const worthCollecting = 16 << 20
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(heap)
	if allocated := heap[0].Value.Uint64(); allocated > h.collectedAt.Load()+max(worthCollecting, heap[1].Value.Uint64()) {
		h.collectedAt.Store(allocated)
		runtime.GC()
	}
}

// leave ends the turn, and only then sends the answer.
func (x *exchange) leave() {
	if !x.joined {
		return
	}
	defer x.large.Add(-1)
	if x.endTurn(); x.spool == nil {
		return
	}
	defer x.spool.file.discard()
	_ = x.spool.send() // fails only when nobody is left to tell
}
