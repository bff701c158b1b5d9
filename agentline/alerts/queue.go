package alerts

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	firstRetry = 5 * time.Second
	lastRetry  = 15 * time.Minute
)

// ID is the same for every delivery of one alert, so that a receiver can drop repeats.
func ID(alert agentline.Alert) string {
	return "msg_" + storage.Digest(string(alert.Kind), alert.Ref, alert.Summary)[:27]
}

// entry is an alert on its way to one receiver.
type entry struct {
	Alert    agentline.Alert `json:"alert"`
	Due      time.Time       `json:"due"`
	Attempts int             `json:"attempts,omitzero"`
	Failure  string          `json:"failure,omitzero"`
}

// expiry is when the alert is no longer worth sending.
func (e entry) expiry() time.Time {
	switch e.Alert.Kind {
	case agentline.AlertConsent:
		return e.Alert.At.Add(10 * time.Minute) // as the request does
	case agentline.AlertMessage:
		return e.Alert.At.Add(72 * time.Hour)
	default:
		return e.Alert.At.Add(agentline.MaxWait)
	}
}

func (e entry) backOff() time.Duration { return min(firstRetry<<min(e.Attempts-1, 10), lastRetry) }

// queue is one receiver's entries, in the order that they fall due. Urgent ones
// have a lane of their own, so that neither a backlog nor quiet hours hold them.
type queue struct {
	*Config
	name string
}

const urgentLane, ordinaryLane = "urgent/", "ordinary/"

func (q queue) prefix() string { return "alerts/" + q.name + "/" }

func (q queue) key(e entry) string {
	lane := ordinaryLane
	if e.Alert.Kind == agentline.AlertUrgent {
		lane = urgentLane
	}
	return q.prefix() + lane + storage.Ordinal(e.Due.UnixMicro()) + "/" + ID(e.Alert)
}

func (q queue) save(tx storage.Tx, e entry) error {
	return storage.SaveUntil(tx, q.key(e), e, e.expiry())
}

// drain sends entries until none is due or one fails, which spares a receiver that is down.
func (q queue) drain(ctx context.Context) error {
	for {
		e, err := q.claim(ctx)
		if e == nil || err != nil {
			return err
		}
		var failure error
		if q.Now().Before(e.expiry()) {
			failure = q.send(ctx, e.Alert)
		}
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

// claim takes the next entry that is due, by putting it off for the length of a lease.
func (q queue) claim(ctx context.Context) (*entry, error) {
	for _, lane := range []string{urgentLane, ordinaryLane} {
		due, err := storage.Read(ctx, q.Store, func(r storage.Reader) (*entry, error) { return q.firstDue(r, lane) })
		if err != nil {
			return nil, err
		}
		if due == nil {
			continue
		}
		if lane == ordinaryLane && q.Quiet != nil {
			hours, err := q.Quiet(ctx)
			if _, quiet := hours.Until(q.Now()); quiet || err != nil {
				return nil, err
			}
		}
		return storage.Write(ctx, q.Store, []string{q.prefix()}, func(tx storage.Tx) (*entry, error) {
			e, err := q.firstDue(tx, lane)
			if e == nil {
				return nil, err
			}
			tx.Delete(q.key(*e))
			e.Due, e.Attempts = q.Now().Add(leaseLimit), e.Attempts+1
			return e, q.save(tx, *e)
		})
	}
	return nil, nil
}

func (q queue) firstDue(r storage.Reader, lane string) (*entry, error) {
	first, err := storage.LoadRange[entry](r, storage.Range{Prefix: q.prefix() + lane, Limit: 1})
	if err != nil || len(first) == 0 || first[0].Due.After(q.Now()) {
		return nil, err
	}
	return &first[0], nil
}

func (q queue) settle(ctx context.Context, claimed entry, failure error) error {
	return q.Store.Update(ctx, []string{q.prefix()}, func(tx storage.Tx) error {
		if _, ours, err := tx.Get(q.key(claimed)); !ours {
			return err
		}
		tx.Delete(q.key(claimed))
		if failure == nil {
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
