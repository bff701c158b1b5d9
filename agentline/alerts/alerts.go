// Package alerts gets word to a line's owner. An alert is stored in the
// transaction of whatever caused it and delivered afterwards, at least once, so a
// crash loses none and a dead receiver slows no caller. A flood reaches a person as
// a few alerts that each count the rest, and a [Program] one by one.
//
// Start with [New]. Set [Outbox.Queue] as the line's OnAlert and the outbox as
// its Notifier, and start [Outbox.Run].
package alerts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	topic      = "alerts"
	pollPause  = 2 * time.Second
	ringGrace  = time.Second // that slower receivers get once one has taken an urgent call
	sendLimit  = 10 * time.Second
	leaseLimit = 6 * sendLimit // after which a replica is taken to have died while sending
)

var receiverName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// Config sets up an [Outbox].
type Config struct {
	Store storage.Store

	// Receivers are each taken for a person, unless they are a [Program]. A receiver's
	// name is that of its queue, so it should stay the same between restarts and replicas.
	Receivers map[string]agentline.Notifier

	// Quiet reads the owner's quiet hours, which hold back all but urgent alerts. Nil is none.
	Quiet func(context.Context) (agentline.QuietHours, error)

	Now    func() time.Time // nil is time.Now
	Logger *slog.Logger     // nil discards
}

// Outbox holds alerts until they are delivered. Any number of replicas may share its store.
type Outbox struct {
	config Config
	queues []queue
}

// New checks config and returns an outbox.
func New(config Config) (*Outbox, error) {
	if config.Store == nil || len(config.Receivers) == 0 {
		return nil, errors.New("alerts: a Store and a receiver are required")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	o := &Outbox{config: config}
	for _, name := range slices.Sorted(maps.Keys(config.Receivers)) {
		if !receiverName.MatchString(name) || config.Receivers[name] == nil {
			return nil, fmt.Errorf("alerts: receiver %.80q must not be nil, and needs a name of up to 64 letters, digits, dots and dashes", name)
		}
		program, _ := config.Receivers[name].(Program)
		o.queues = append(o.queues, queue{Config: &o.config, name: name, program: program})
	}
	return o, nil
}

// Queue stores an alert for every receiver, as part of tx.
func (o *Outbox) Queue(tx storage.Tx, alert agentline.Alert) error {
	return enqueue(tx, o.queues, alert)
}

func enqueue(tx storage.Tx, queues []queue, alert agentline.Alert) error {
	for _, q := range queues {
		if err := q.save(tx, entry{Alert: alert, Due: q.Now()}); err != nil {
			return err
		}
	}
	tx.Publish(topic, nil)
	return nil
}

// Notify sends an alert at once, whatever the hour, and fails unless a receiver
// took it. If one did, the others get it later.
func (o *Outbox) Notify(ctx context.Context, alert agentline.Alert) error {
	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	failures := o.each(func(q queue) error {
		err := q.send(sending, entry{Alert: alert})
		if err == nil {
			time.AfterFunc(ringGrace, cancel)
		}
		return err
	})
	var missed []queue
	for i, err := range failures {
		if err != nil {
			missed = append(missed, o.queues[i])
		}
	}
	switch len(missed) {
	case 0:
		return nil
	case len(o.queues):
		return errors.Join(failures...)
	}
	// The call has rung, so the others must hear of it even if its caller has gone.
	storing, stop := context.WithTimeout(context.WithoutCancel(ctx), sendLimit)
	defer stop()
	if err := o.config.Store.Update(storing, nil, func(tx storage.Tx) error { return enqueue(tx, missed, alert) }); err != nil {
		o.config.Logger.ErrorContext(ctx, "an urgent alert reached only some receivers", "error", err)
	}
	return nil
}

// Sweep delivers what is due, once. A receiver's failure is logged and tried
// again later; only the store's is returned.
func (o *Outbox) Sweep(ctx context.Context) error {
	return errors.Join(o.each(func(q queue) error { return q.drain(ctx) })...)
}

// Run delivers alerts as they come, until ctx ends. No receiver waits for another.
func (o *Outbox) Run(ctx context.Context) {
	o.each(func(q queue) error {
		queued := o.config.Store.Subscribe(ctx, topic)
		for failing := false; ctx.Err() == nil; {
			err := q.drain(ctx)
			if err != nil && !failing && ctx.Err() == nil { // once for each outage
				o.config.Logger.ErrorContext(ctx, "alerts could not be read", "receiver", q.name, "error", err)
			}
			failing = err != nil
			select {
			case <-queued:
			case <-time.After(pollPause):
			}
		}
		return nil
	})
}

// each calls do for all queues at once, and waits.
func (o *Outbox) each(do func(queue) error) []error {
	results := make([]error, len(o.queues))
	var all sync.WaitGroup
	for i, q := range o.queues {
		all.Go(func() { results[i] = do(q) })
	}
	all.Wait()
	return results
}

// Status is how delivery to one receiver is going.
type Status struct {
	Receiver string
	Pending  int    // at least this many: a long backlog is not counted to its end
	Failure  string // why a pending alert has not arrived; empty if none has failed
}

// Status reports on each receiver.
func (o *Outbox) Status(ctx context.Context) ([]Status, error) {
	return storage.Read(ctx, o.config.Store, func(r storage.Reader) (all []Status, err error) {
		for _, q := range o.queues {
			pending, err := storage.LoadRange[entry](r, storage.Range{Prefix: q.prefix(), Limit: 1000})
			if err != nil {
				return nil, err
			}
			status := Status{Receiver: q.name}
			for _, e := range pending {
				status.Pending += 1 + e.More
				status.Failure = cmp.Or(e.Failure, status.Failure)
			}
			all = append(all, status)
		}
		return all, nil
	})
}
