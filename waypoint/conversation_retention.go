package waypoint

import (
	"context"
	"errors"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	// The index is by the hour, so that most changes leave it alone.
	activityPrefix = "waypoint/activity/" // hour of the last change, id: job

	retentionEvery = 10 * time.Minute
	retentionBatch = 200
	maxRetention   = 36500 // days
)

func (j job) activityKey(changed int64) string {
	return activityPrefix + storage.Ordinal(changed/time.Hour.Milliseconds()) + "/" + j.Conversation + j.Plan
}

// markActive moves a job's entry in the index from *changed, which is zero at first, to now.
func (h *Host) markActive(tx storage.Tx, j job, changed *int64) {
	now := h.now()
	if before, after := j.activityKey(*changed), j.activityKey(now); before != after {
		if *changed != 0 {
			tx.Delete(before)
		}
		tx.Put(after, Value(j))
	}
	*changed = now
}

func (h *Host) keepRetention(ctx context.Context) {
	passes := time.NewTicker(retentionEvery)
	defer passes.Stop()
	for ctx.Err() == nil {
		h.logFault(ctx, "deleting idle conversations", contain(func() error { return h.applyRetention(ctx) }))
		select {
		case <-passes.C:
		case <-ctx.Done():
		}
	}
}

// applyRetention deletes conversations, and plans outside any, that have been idle too long.
func (h *Host) applyRetention(ctx context.Context) error {
	if h.config.RetentionDays == nil {
		return nil
	}
	days, err := h.config.RetentionDays(ctx)
	if err != nil || days <= 0 {
		return err
	}
	cutoff := h.after(-time.Duration(min(days, maxRetention)) * 24 * time.Hour)
	// Going backwards from the cutoff, a page ends where the index does.
	keys := storage.Range{Prefix: activityPrefix, After: job{}.activityKey(max(cutoff, 0)) + "\xff", Reverse: true, Limit: retentionBatch}
	for {
		entries, readErr := storage.Read(ctx, h.config.Store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(keys) })
		for _, entry := range entries {
			keys.After = entry.Key
			err = errors.Join(err, h.deleteIdle(ctx, entry, cutoff))
		}
		if err = errors.Join(err, readErr); err != nil || len(entries) < retentionBatch {
			return err
		}
	}
}

func (h *Host) deleteIdle(ctx context.Context, entry storage.Record, cutoff int64) error {
	j, err := storage.Decode[job](entry)
	if err != nil {
		return err
	}
	// Somebody may be waiting on an unconfirmed plan from Go, but not on one in an idle conversation.
	inUse := func(p *plan) bool {
		return p.ChangedAt > cutoff || p.wantsDecision() || j.Plan != "" && p.unconfirmed()
	}
	if j.Plan != "" {
		err = h.config.Store.Update(ctx, []string{planLock(j.Plan)}, func(tx storage.Tx) error {
			tx.Delete(entry.Key)
			return h.deleteFamily(tx, j.Plan, inUse)
		})
	} else {
		err = h.deleteConversation(ctx, j.Principal, j.Conversation, cutoff, inUse)
	}
	if errors.Is(err, errRetained) || errors.Is(err, errPlanState) || errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}
