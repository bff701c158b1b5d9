package feedback

import (
	"context"

	"github.com/frontdesk/frontdesk/storage"
)

// Sweep deletes the submissions that were processed longer ago than the retention
// allows. It never deletes an open one. Any number of replicas may call it.
func (in *Inbox) Sweep(ctx context.Context) error {
	if err := in.requireWhole(Admin); err != nil || in.config.RetentionDays == nil {
		return err
	}
	days, err := in.config.RetentionDays(ctx)
	now := in.now()
	if err != nil || days <= 0 || int64(days) >= int64(now/storage.InstantsPerDay) { // nothing is that old
		return err
	}
	cutoff := now - storage.Instant(days)*storage.InstantsPerDay
	return in.eachBatch(ctx, storage.FeedbackFilter{Processed: new(true), Until: cutoff}, func(ids []int64) error {
		return in.table.Update(ctx, func(tx storage.FeedbackTx) error {
			for _, id := range ids {
				row, _, err := tx.Get(id, storage.WithoutPayload)
				if row.ProcessedAt != 0 && row.ProcessedAt < cutoff {
					err = tx.Delete(id)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	})
}
