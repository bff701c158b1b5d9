package waypoint

import (
	"context"
	"maps"
	"sync"
	"time"
)

// maxRetryDelay ends the doubling of the wait after each failure of a job.
const maxRetryDelay = time.Minute

// setback is how long something that failed is left alone.
type setback struct {
	delay time.Duration
	until int64
}

func (h *Host) backOff(last setback) setback {
	delay := min(max(2*last.delay, pollEvery), maxRetryDelay)
	return setback{delay, h.after(delay)}
}

// crew does each job on a goroutine of its own, and never one job twice at once.
type crew struct {
	sync.WaitGroup
	host    *Host
	looking setback // of the search for work itself

	mu       sync.Mutex
	again    map[job]bool // the jobs in hand, and whether each was asked for meanwhile
	setbacks map[job]setback
}

// startDue starts every job that is due, unless it has failed too recently.
func (c *crew) startDue(ctx context.Context) {
	h := c.host
	if h.now() < c.looking.until {
		return
	}
	jobs, err := h.dueJobs(ctx)
	if err != nil {
		h.logFault(ctx, "looking for work", err)
		c.looking = h.backOff(c.looking)
		return
	}
	c.looking = setback{}

	c.mu.Lock()
	defer c.mu.Unlock()
	due := map[job]bool{}
	for _, j := range jobs {
		if due[j] = true; h.now() >= c.setbacks[j].until {
			c.startLocked(ctx, j)
		}
	}
	maps.DeleteFunc(c.setbacks, func(j job, _ setback) bool { return !due[j] })
}

// start is for a job that has just been given new work, so no earlier failure delays it.
func (c *crew) start(ctx context.Context, j job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.startLocked(ctx, j)
}

func (c *crew) startLocked(ctx context.Context, j job) {
	_, busy := c.again[j]
	if c.again[j] = busy; busy {
		return
	}
	c.Go(func() {
		for more := true; more && ctx.Err() == nil; {
			err := c.host.do(ctx, j)
			c.host.logFault(ctx, "background work", err)
			more = c.next(j, err)
		}
	})
}

// next notes how a job ended, and reports whether to do it again at once.
func (c *crew) next(j job, err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		delete(c.setbacks, j)
	} else {
		c.setbacks[j] = c.host.backOff(c.setbacks[j])
	}
	if err != nil || !c.again[j] {
		delete(c.again, j)
		return false
	}
	c.again[j] = false
	return true
}
