package agentline

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

// MaxListedTasks is how far back [Line.TasksFor] looks. Older tasks are still
// found by id.
const MaxListedTasks = 1000

// Task returns any task, for the owner.
func (l *Line) Task(ctx context.Context, id string) (Task, error) {
	task, err := l.loadTask(ctx, id)
	return l.current(ctx, task, err)
}

// TaskFor returns a task that caller may read: its own or, since the id of one is
// a capability, any anonymous caller's.
func (l *Line) TaskFor(ctx context.Context, caller Caller, id string) (Task, error) {
	task, err := l.loadTask(ctx, id)
	if err == nil && !task.readableBy(caller) {
		err = ErrTaskNotFound
	}
	return l.current(ctx, task, err)
}

// Tasks lists the tasks in a state, or all if state is empty, for the owner.
func (l *Line) Tasks(ctx context.Context, state State, request storage.PageRequest) (page storage.Page[Task], err error) {
	states := allStates()
	if state != "" {
		if !slices.Contains(states, state) {
			return page, invalidf("state is %.40q, not one of %q", state, states)
		}
		states = []State{state}
	}
	if err := l.expireOverdue(ctx); err != nil {
		return page, err
	}
	var found []storage.Record
	err = l.config.Store.View(ctx, func(r storage.Reader) error {
		for _, state := range states {
			records, err := r.Scan(request.Range(statePrefix(state)))
			if err != nil {
				return err
			}
			found = append(found, records...)
		}
		return nil
	})
	if err != nil {
		return page, err
	}
	slices.SortFunc(found, func(a, b storage.Record) int { return cmp.Compare(ordinalOf(b), ordinalOf(a)) })
	if size := request.Size(); len(found) > size {
		found, page.Next = found[:size], ordinalOf(found[size-1])
	}
	for _, stored := range found {
		task, err := storage.Decode[Task](stored)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, task)
	}
	return page, nil
}

// VerifiedWaiting lists the waiting tasks of verified callers, newest first, so
// that the owner finds them however many strangers are waiting too.
func (l *Line) VerifiedWaiting(ctx context.Context, request storage.PageRequest) (storage.Page[Task], error) {
	if err := l.expireOverdue(ctx); err != nil {
		return storage.Page[Task]{}, err
	}
	return storage.Read(ctx, l.config.Store, func(r storage.Reader) (page storage.Page[Task], err error) {
		found, err := r.Scan(request.Range(verifiedWaitingPrefix))
		if size := request.Size(); len(found) > size {
			found, page.Next = found[:size], ordinalOf(found[size-1])
		}
		for _, stored := range found {
			task, _, err := storage.Load[Task](r, statePrefix(Waiting)+ordinalOf(stored))
			if err != nil {
				return page, err
			}
			page.Items = append(page.Items, task)
		}
		return page, err
	})
}

func ordinalOf(stored storage.Record) string {
	return stored.Key[strings.LastIndexByte(stored.Key, '/')+1:]
}

// TaskFilter narrows a caller's list. Empty members match everything.
type TaskFilter struct {
	ContextID    string
	State        State
	UpdatedSince time.Time
}

func (f TaskFilter) matches(task taskSummary) bool {
	return cmp.Or(f.ContextID, task.ContextID) == task.ContextID && cmp.Or(f.State, task.State) == task.State && !task.UpdatedAt.Before(f.UpdatedSince)
}

// TasksFor lists a verified caller's own tasks, and counts all that match. An
// anonymous caller has none.
func (l *Line) TasksFor(ctx context.Context, caller Caller, filter TaskFilter, request storage.PageRequest) (page storage.Page[Task], total int, err error) {
	if caller.Tier() != Verified {
		return page, 0, nil
	}
	if err := l.expireOverdue(ctx); err != nil {
		return page, 0, err
	}
	err = l.config.Store.View(ctx, func(r storage.Reader) error {
		recent, err := r.Scan(storage.Range{Prefix: caller.tasksPrefix(), Reverse: true, Limit: MaxListedTasks})
		var last string
		for _, stored := range recent {
			summary, err := storage.Decode[taskSummary](stored)
			if err != nil {
				return err
			}
			if !filter.matches(summary) {
				continue
			}
			total++
			switch {
			case request.Cursor != "" && ordinalOf(stored) >= request.Cursor:
			case len(page.Items) == request.Size():
				page.Next = last
			default:
				task, err := loadTask(r, summary.ID)
				if err != nil {
					return err
				}
				page.Items, last = append(page.Items, task.Task), ordinalOf(stored)
			}
		}
		return err
	})
	return page, total, err
}

// current passes on the result of a look-up or a transaction. It first rejects
// a task that has waited too long, so that a late sweep never shows.
func (l *Line) current(ctx context.Context, task *record, err error) (Task, error) {
	if err == nil && task.State == Waiting && task.overdue(l.now()) {
		if err = l.expire(ctx, task.ID); err == nil {
			task, err = l.loadTask(ctx, task.ID)
		}
	}
	if err != nil {
		return Task{}, err
	}
	return task.Task, nil
}

func (l *Line) loadTask(ctx context.Context, id string) (*record, error) {
	return storage.Read(ctx, l.config.Store, func(r storage.Reader) (*record, error) { return loadTask(r, id) })
}

func (l *Line) loadState(ctx context.Context, keys storage.Range) ([]record, error) {
	return storage.Read(ctx, l.config.Store, func(r storage.Reader) ([]record, error) { return storage.LoadRange[record](r, keys) })
}
