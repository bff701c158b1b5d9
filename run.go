package frontdesk

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// chore is background work that is done again after each pause.
type chore struct {
	name  string
	pause time.Duration
	do    func(context.Context) error

	// loop, if set, repeats the work itself, because it must react at once.
	loop func(context.Context)
}

func (d *Desk) every(pause time.Duration, name string, do func(context.Context) error) {
	d.chores = append(d.chores, chore{name: name, pause: pause, do: do})
}

// Run does the desk's background work until ctx ends: deadlines, recovery after
// a crash, alerts and retention. Every replica runs it. Failures are logged and
// tried again, and no deadline depends on it being on time.
func (d *Desk) Run(ctx context.Context) {
	var all sync.WaitGroup
	for _, chore := range d.chores {
		all.Go(func() { d.repeat(ctx, chore) })
	}
	all.Wait()
}

func (d *Desk) repeat(ctx context.Context, c chore) {
	if c.loop != nil {
		c.loop(ctx)
		return
	}
	for failing := false; ; {
		err := c.do(ctx)
		if err != nil && !failing && ctx.Err() == nil { // once for each outage
			d.config.Logger.ErrorContext(ctx, "background work failed", "work", c.name, "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(c.pause):
		}
	}
}

// Sweep does one round of what [Desk.Run] repeats, for a test that has just
// advanced its clock.
func (d *Desk) Sweep(ctx context.Context) (err error) {
	for _, chore := range d.chores {
		if failure := chore.do(ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("frontdesk: %s: %w", chore.name, failure))
		}
	}
	return err
}
