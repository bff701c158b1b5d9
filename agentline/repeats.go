package agentline

import (
	"context"
	"errors"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

// joinedLifetime is how long a message that joined a waiting task is remembered.
// The message that made a task is remembered for as long as the task.
const joinedLifetime = 30 * 24 * time.Hour

// earlierTask finds the task of a repeated message, or of a verified caller's
// identical call that is still waiting. It is nil if the request is new.
func (l *Line) earlierTask(r storage.Reader, task *record) (*record, error) {
	if task.Replay != "" {
		if earlier, err := taskNamedAt(r, replayPrefix+task.Replay); earlier != nil || err != nil {
			return earlier, err
		}
	}
	if task.Caller.Tier() != Verified {
		return nil, nil
	}
	earlier, err := taskNamedAt(r, task.waitingKey())
	// A task that is about to wait has had the overdue ones cleared from its place.
	if earlier != nil && task.Decision != StepUp && earlier.overdue(l.now()) {
		return nil, nil
	}
	return earlier, err
}

func (l *Line) readEarlierTask(ctx context.Context, task *record) (*record, error) {
	return storage.Read(ctx, l.config.Store, func(r storage.Reader) (*record, error) { return l.earlierTask(r, task) })
}

// join makes a repeat of task's message give earlier, even once that has ended.
func (l *Line) join(tx storage.Tx, task, earlier *record) {
	if task.Replay != "" && task.Replay != earlier.Replay {
		tx.PutUntil(replayPrefix+task.Replay, []byte(earlier.ID), l.now().Add(joinedLifetime))
	}
}

func taskNamedAt(r storage.Reader, key string) (*record, error) {
	id, found, err := r.Get(key)
	if !found || err != nil {
		return nil, err
	}
	task, err := loadTask(r, string(id))
	if errors.Is(err, ErrTaskNotFound) { // past its retention
		return nil, nil
	}
	return task, err
}
