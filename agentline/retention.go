package agentline

import (
	"context"
	"errors"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	maxRetentionDays = 36500
	retentionBatch   = 200
)

// Retention says for how many days things are kept; zero is for ever. Receipts
// and meetings are never deleted. A line applies the first two members itself.
type Retention struct {
	TaskDays         int `json:"taskDays"` // from the request; only tasks that have ended go
	MessageDays      int `json:"messageDays"`
	ConversationDays int `json:"conversationDays"`
	FeedbackDays     int `json:"feedbackDays"`
}

func (r Retention) validate() error {
	for _, days := range []int{r.TaskDays, r.MessageDays, r.ConversationDays, r.FeedbackDays} {
		if days < 0 || days > maxRetentionDays {
			return invalidf("retention is from 0 (for ever) to %d days, not %d", maxRetentionDays, days)
		}
	}
	return nil
}

func (l *Line) applyRetention(ctx context.Context) error {
	s, err := l.refresh(ctx)
	if err != nil {
		return err
	}
	for _, state := range finalStates() {
		err = errors.Join(err, deleteOlder(ctx, l, statePrefix(state), s.Retention.TaskDays,
			func(task *record) time.Time { return task.CreatedAt },
			func(tx storage.Tx, _ string, task *record) { deleteTask(tx, task) }))
	}
	return errors.Join(err, deleteOlder(ctx, l, messagePrefix, s.Retention.MessageDays,
		func(message *Message) time.Time { return message.At },
		func(tx storage.Tx, key string, _ *Message) { tx.Delete(key) }))
}

// deleteOlder removes the records under prefix, which is in order of age, that
// are more than days old. Small transactions keep callers from waiting on it.
func deleteOlder[T any](ctx context.Context, l *Line, prefix string, days int, born func(*T) time.Time, remove func(storage.Tx, string, *T)) error {
	cutoff := l.now().AddDate(0, 0, -days)
	for days > 0 {
		oldest, err := storage.Read(ctx, l.config.Store, func(r storage.Reader) ([]T, error) {
			return storage.LoadRange[T](r, storage.Range{Prefix: prefix, Limit: 1})
		})
		if err != nil || len(oldest) == 0 || !born(&oldest[0]).Before(cutoff) {
			return err
		}
		err = l.update(ctx, func(tx storage.Tx) error {
			batch, err := tx.Scan(storage.Range{Prefix: prefix, Limit: retentionBatch})
			for _, stored := range batch {
				value, err := storage.Decode[T](stored)
				if err != nil {
					return err
				}
				if born(&value).Before(cutoff) {
					remove(tx, stored.Key, &value)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
