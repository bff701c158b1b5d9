package agentline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// recheckTimeout bounds the read that follows a commit whose answer was lost.
const recheckTimeout = 5 * time.Second

// write runs fn in a transaction that may append receipts. Every change to the
// line does, so the chain's lock is the only one needed.
func write[T any](ctx context.Context, l *Line, fn func(storage.Tx) (T, error)) (T, error) {
	return storage.Write(ctx, l.config.Store, []string{receipts.Lock}, fn)
}

func (l *Line) update(ctx context.Context, fn func(storage.Tx) error) error {
	return l.config.Store.Update(ctx, []string{receipts.Lock}, fn)
}

// writeDecision is write for a decision about a task. If the commit's answer is
// lost, it looks for the decision's receipt: a task that is stored as running
// would otherwise never run, and its caller would never learn its id.
func (l *Line) writeDecision(ctx context.Context, decide func(storage.Tx) (*record, error)) (*record, error) {
	var task *record
	err := l.update(ctx, func(tx storage.Tx) (err error) {
		task, err = decide(tx)
		return err
	})
	if err != nil && (!errors.Is(err, storage.ErrInDoubt) || !l.isStored(ctx, task)) {
		return nil, err
	}
	return task, nil
}

// isStored is false when it cannot tell, as it is for a commit still on its way.
func (l *Line) isStored(ctx context.Context, task *record) bool {
	if task == nil || len(task.Receipts) == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recheckTimeout)
	defer cancel()
	stored, err := l.loadTask(ctx, task.ID)
	return err == nil && slices.Contains(stored.Receipts, task.Receipts[len(task.Receipts)-1])
}

var errStaleSettings = errors.New("the settings changed")

// underSettings calls attempt, again and again, until one of its transactions
// finds the settings that it was given still current.
func underSettings[T any](ctx context.Context, l *Line, attempt func(*settings) (T, error)) (T, error) {
	s := l.known.Load()
	for {
		result, err := attempt(s)
		if !errors.Is(err, errStaleSettings) {
			return result, err
		}
		if s, err = l.refresh(ctx); err != nil {
			return result, err
		}
	}
}

func (s *settings) stillCurrent(r storage.Reader) error {
	revision, _, err := r.Get(revisionKey)
	if err == nil && string(revision) != s.Revision {
		return errStaleSettings
	}
	return err
}
