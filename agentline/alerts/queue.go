package alerts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

// maxBatch is how many entries one transaction takes up.
const maxBatch = 200

// queue is one receiver's entries: by lane, and then in the order that they fall due.
type queue struct {
	*Config
	name    string
	program Program // nil for a person
}

func (q queue) prefix() string { return "alerts/" + q.name + "/" }

func (q queue) key(e entry) string {
	return q.prefix() + laneOf(e.Alert).String() + storage.Ordinal(e.Due.UnixMicro()) + "/" + ID(e.Alert)
}

func (q queue) save(tx storage.Tx, e entry) error {
	if q.program != nil { // the store must not drop one uncounted
		return storage.Save(tx, q.key(e), e)
	}
	return storage.SaveUntil(tx, q.key(e), e, e.expiry())
}

// drain sends entries until none may go. A failure ends its lane's turn, which
// spares a receiver that is down and lets no refused kind hold up the others.
func (q queue) drain(ctx context.Context) error {
	open, take := slices.Clone(lanes), q.claimPaced
	if q.program != nil {
		take = q.claimEach
	}
	for {
		next, err := q.nextLane(ctx, open)
		if next == nil || err != nil {
			return err
		}
		claimed, err := storage.Write(ctx, q.Store, []string{q.prefix()}, func(tx storage.Tx) (claim, error) { return take(tx, *next) })
		if err != nil {
			return err
		}
		if claimed.givenUp > 0 {
			q.Logger.ErrorContext(ctx, "alerts were given up after 72 hours", "receiver", q.name, "count", claimed.givenUp)
		}
		if claimed.entry == nil {
			continue
		}
		failure := q.send(ctx, *claimed.entry)
		if failure != nil && ctx.Err() == nil {
			q.Logger.WarnContext(ctx, "an alert was not delivered", "attempt", claimed.entry.Attempts, "error", failure)
			open = slices.DeleteFunc(open, func(l lane) bool { return l == *next })
		}
		// A shutdown must not forget what was sent.
		recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendLimit)
		err = q.settle(recording, *claimed.entry, failure)
		cancel()
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
}

// nextLane finds the first of the open lanes that may send now, or nil.
func (q queue) nextLane(ctx context.Context, open []lane) (*lane, error) {
	next, err := storage.Read(ctx, q.Store, func(r storage.Reader) (*lane, error) {
		for _, l := range open {
			if ready, err := q.ready(r, l); ready || err != nil {
				return &l, err
			}
		}
		return nil, nil
	})
	if err != nil || next == nil || next.kind == agentline.AlertUrgent || q.Quiet == nil {
		return next, err
	}
	hours, err := q.Quiet(ctx)
	if _, quiet := hours.Until(q.Now()); quiet {
		return nil, err
	}
	return next, err
}

func (q queue) ready(r storage.Reader, l lane) (bool, error) {
	if l == missedLane && q.program == nil {
		return false, nil
	}
	due, err := q.due(r, l, 1)
	if err != nil || len(due) == 0 || q.program != nil {
		return len(due) > 0, err
	}
	room, err := q.room(r, l)
	return room > 0, err
}

// due lists a lane's first entries, as far as their time has come.
func (q queue) due(r storage.Reader, l lane, limit int) ([]entry, error) {
	entries, err := storage.LoadRange[entry](r, storage.Range{Prefix: q.prefix() + l.String(), Limit: limit})
	return slices.DeleteFunc(entries, func(e entry) bool { return e.Due.After(q.Now()) }), err
}

// claim is what came of asking a lane for its next entry. With none, ask again.
type claim struct {
	entry   *entry
	givenUp int
}

// lease puts an entry off, so that no other replica sends it meanwhile.
func (q queue) lease(tx storage.Tx, e entry) (claim, error) {
	e.Due, e.Attempts = q.Now().Add(leaseLimit), e.Attempts+1
	return claim{entry: &e}, q.save(tx, e)
}

func (q queue) settle(ctx context.Context, claimed entry, failure error) error {
	return q.Store.Update(ctx, []string{q.prefix()}, func(tx storage.Tx) error {
		if _, ours, err := tx.Get(q.key(claimed)); !ours {
			return err
		}
		tx.Delete(q.key(claimed))
		if failure == nil {
			if claimed.Attempts > 1 && q.program == nil { // or the end of an outage would be a burst
				return q.spend(tx, laneOf(claimed.Alert))
			}
			return nil
		}
		retry := claimed
		retry.Due, retry.Failure = q.Now().Add(claimed.backOff()), strings.ToValidUTF8(failure.Error(), "?")
		return q.save(tx, retry)
	})
}

func (q queue) send(ctx context.Context, e entry) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sendLimit)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", q.name, err)
		}
	}()
	if e.Missed != nil {
		return q.program.NotifyMissed(ctx, *e.Missed)
	}
	return q.Receivers[q.name].Notify(ctx, e.worded())
}
