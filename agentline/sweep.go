package agentline

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	outcomeUnknown = "outcome unknown: the skill started and never reported"

	// maxCrashes stops a skill that takes the process down with it from doing so for ever.
	maxCrashes = 3
)

// Run sweeps each second until ctx ends, and then waits for the skills that it
// started. A slow one holds up no later round. Failures are logged and tried again.
func (l *Line) Run(ctx context.Context) {
	var revived sync.WaitGroup
	defer revived.Wait()
	for failing := false; ctx.Err() == nil; {
		err := l.sweep(ctx, &revived)
		if err != nil && !failing && ctx.Err() == nil { // once for each outage
			l.config.Logger.ErrorContext(ctx, "background work failed", "work", "sweeping tasks", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// Sweep does one round of background work: it rejects overdue tasks, deals with
// those that a crash left running, and deletes what is past its retention. Skills
// that it runs again run side by side, and it returns once they have. Any number
// of replicas may sweep at once.
func (l *Line) Sweep(ctx context.Context) error {
	var revived sync.WaitGroup
	defer revived.Wait()
	return l.sweep(ctx, &revived)
}

func (l *Line) sweep(ctx context.Context, revived *sync.WaitGroup) error {
	l.unsavedMu.Lock()
	unsaved := l.unsaved
	l.unsaved = nil
	l.unsavedMu.Unlock()
	for _, ended := range unsaved {
		l.report(ctx, ended)
	}
	return errors.Join(l.expireOverdue(ctx), l.reviveRunning(ctx, revived), l.applyRetention(ctx))
}

func (l *Line) reviveRunning(ctx context.Context, revived *sync.WaitGroup) error {
	running, err := l.loadState(ctx, storage.Range{Prefix: statePrefix(Running)})
	for _, task := range running {
		if task.Paused || task.overdue(l.now()) {
			err = errors.Join(err, l.revive(ctx, &task, revived))
		}
	}
	return err
}

// revive takes over a running task that no replica holds. It runs again only if
// its skill is idempotent.
func (l *Line) revive(ctx context.Context, seen *record, revived *sync.WaitGroup) error {
	job, bindErr := l.resume(seen)
	repeatable := bindErr == nil && job.skill.info.Idempotent
	task, err := write(ctx, l, func(tx storage.Tx) (*record, error) {
		task, err := loadTask(tx, seen.ID)
		if err != nil || task.State != Running || !task.Paused && !task.overdue(l.now()) {
			return nil, err
		}
		if !task.Paused {
			task.Crashes++
		}
		if repeatable && task.Crashes < maxCrashes {
			l.lease(task, job.skill)
			return task, l.saveTask(tx, task)
		}
		task.fail(&PublicError{Message: outcomeUnknown})
		if err := l.attest(ctx, tx, task, receipts.BySystem(), Verdict{Allow, outcomeUnknown}, ending{Outcome: "unknown"}); err != nil {
			return nil, err
		}
		return nil, l.saveTask(tx, task)
	})
	if task != nil {
		revived.Go(func() { l.run(task, job) })
	}
	return err
}
