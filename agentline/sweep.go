package agentline

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	outcomeUnknown = "outcome unknown: the skill started and never reported"

	// maxCrashes stops a skill that takes the process down with it from doing so for ever.
	maxCrashes = 3
)

// Sweep does one round of background work: it rejects overdue tasks, deals with
// those that a crash left running, and deletes what is past its retention. Any
// number of replicas may sweep at once.
func (l *Line) Sweep(ctx context.Context) error {
	l.unsavedMu.Lock()
	unsaved := l.unsaved
	l.unsaved = nil
	l.unsavedMu.Unlock()
	for _, ended := range unsaved {
		l.report(ctx, ended)
	}
	return errors.Join(l.expireOverdue(ctx), l.reviveRunning(ctx), l.applyRetention(ctx))
}

func (l *Line) reviveRunning(ctx context.Context) error {
	running, err := l.loadState(ctx, storage.Range{Prefix: statePrefix(Running)})
	for _, task := range running {
		if task.Paused || task.overdue(l.now()) {
			err = errors.Join(err, l.revive(ctx, &task))
		}
	}
	return err
}

// revive takes over a running task that no replica holds. It runs again only if
// its skill is idempotent.
func (l *Line) revive(ctx context.Context, seen *record) error {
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
		if err := l.attest(ctx, tx, task, receipts.BySystem(), Verdict{Allow, outcomeUnknown}, "unknown"); err != nil {
			return nil, err
		}
		return nil, l.saveTask(tx, task)
	})
	if task != nil {
		l.run(task, job)
	}
	return err
}
