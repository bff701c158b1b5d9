package alerts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

// maxFolded is how many entries one transaction takes up.
const maxFolded = 200

// queue is one receiver's entries: by lane, and then in the order that they fall due.
type queue struct {
	*Config
	name string
}

func (q queue) prefix() string { return "alerts/" + q.name + "/" }

func (q queue) key(e entry) string {
	return q.prefix() + laneOf(e.Alert).String() + storage.Ordinal(e.Due.UnixMicro()) + "/" + ID(e.Alert)
}

func (q queue) save(tx storage.Tx, e entry) error {
	return storage.SaveUntil(tx, q.key(e), e, e.expiry())
}

// drain sends entries until none may go or one fails, which spares a receiver that is down.
func (q queue) drain(ctx context.Context) error {
	for {
		next, err := q.nextLane(ctx)
		if next == nil || err != nil {
			return err
		}
		e, err := storage.Write(ctx, q.Store, []string{q.prefix()}, func(tx storage.Tx) (*entry, error) { return q.claim(tx, *next) })
		if err != nil {
			return err
		}
		if e == nil {
			continue
		}
		failure := q.send(ctx, e.worded())
		if failure != nil && ctx.Err() == nil {
			q.Logger.WarnContext(ctx, "an alert was not delivered", "attempt", e.Attempts, "error", failure)
		}
		// A shutdown must not forget what was sent.
		recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendLimit)
		err = q.settle(recording, *e, failure)
		cancel()
		if err != nil || failure != nil {
			return err
		}
	}
}

// nextLane finds the first lane that may send now, or nil.
func (q queue) nextLane(ctx context.Context) (*lane, error) {
	next, err := storage.Read(ctx, q.Store, func(r storage.Reader) (*lane, error) {
		for _, l := range lanes {
			if due, _, err := q.ready(r, l, 1); len(due) > 0 || err != nil {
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

// ready lists a lane's first entries that are due, unless its pace leaves no room.
func (q queue) ready(r storage.Reader, l lane, limit int) (due []entry, room int, err error) {
	due, err = storage.LoadRange[entry](r, storage.Range{Prefix: q.prefix() + l.String(), Limit: limit})
	due = slices.DeleteFunc(due, func(e entry) bool { return e.Due.After(q.Now()) })
	if err != nil || len(due) == 0 {
		return nil, 0, err
	}
	if room, err = q.room(r, l); room <= 0 {
		return nil, 0, err
	}
	return due, room, err
}

// claim takes a lane's next entry, by putting it off for the length of a lease. If
// more are due than there is room for, they go as one. With nil, look again.
func (q queue) claim(tx storage.Tx, l lane) (*entry, error) {
	due, room, err := q.ready(tx, l, maxFolded)
	if err != nil {
		return nil, err
	}
	var live []entry
	for _, e := range due {
		if q.Now().Before(e.expiry()) {
			live = append(live, e)
		} else {
			tx.Delete(q.key(e))
		}
	}
	if live == nil {
		return nil, nil
	}
	next := live[0]
	tx.Delete(q.key(next))
	if len(live) > room || len(live) > 1 && next.More > 0 {
		for _, e := range live[1:] {
			tx.Delete(q.key(e))
		}
		next = fold(live)
	}
	if len(due) == maxFolded { // there may be more to fold in
		return nil, q.save(tx, next)
	}
	next.Due, next.Attempts = q.Now().Add(leaseLimit), next.Attempts+1
	if next.Attempts == 1 {
		err = q.spend(tx, l)
	}
	return &next, errors.Join(err, q.save(tx, next))
}

func (q queue) settle(ctx context.Context, claimed entry, failure error) error {
	return q.Store.Update(ctx, []string{q.prefix()}, func(tx storage.Tx) error {
		if _, ours, err := tx.Get(q.key(claimed)); !ours {
			return err
		}
		tx.Delete(q.key(claimed))
		if failure == nil {
			if claimed.Attempts > 1 { // or the end of an outage would be a burst
				return q.spend(tx, laneOf(claimed.Alert))
			}
			return nil
		}
		retry := claimed
		retry.Due, retry.Failure = q.Now().Add(claimed.backOff()), strings.ToValidUTF8(failure.Error(), "?")
		return q.save(tx, retry)
	})
}

func (q queue) send(ctx context.Context, alert agentline.Alert) (err error) {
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
	return q.Receivers[q.name].Notify(ctx, alert)
}
