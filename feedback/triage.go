package feedback

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/frontdesk/frontdesk/storage"
)

// Marked sorts the ids of a batch by what happened to them. Each list ascends.
type Marked struct {
	Processed bool    `json:"processed"`
	Verdict   *string `json:"verdict,omitzero"` // as it was normalised, if it was sent
	Updated   []int64 `json:"updated"`
	Unchanged []int64 `json:"unchanged"`
	NotFound  []int64 `json:"not_found"`
}

// Mark marks one submission as processed, or reopens it, and returns it.
func (in *Inbox) Mark(ctx context.Context, id int64, mark Mark) (Submission, error) {
	if err := cmp.Or(in.Require(Triage), mark.normalise()); err != nil {
		return Submission{}, err
	}
	now := in.now()
	return in.change(ctx, id, func(tx storage.FeedbackTx, row *storage.FeedbackRow) error {
		row.FeedbackMark = mark.applyTo(row.FeedbackMark, now)
		return tx.SetMark(id, row.FeedbackMark)
	})
}

// MarkAll marks up to [MaxMarkIDs] submissions in one transaction.
func (in *Inbox) MarkAll(ctx context.Context, ids []int64, mark Mark) (Marked, error) {
	if err := cmp.Or(in.Require(Triage), validateIDCount(len(ids)), mark.normalise()); err != nil {
		return Marked{}, err
	}
	if bad := slices.IndexFunc(ids, func(id int64) bool { return id < 1 }); bad >= 0 {
		return Marked{}, invalidID(bad)
	}
	if err := in.admitRecord(ctx); err != nil {
		return Marked{}, err
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	now := in.now()
	var marked Marked
	err := in.table.Update(ctx, func(tx storage.FeedbackTx) error {
		marked = Marked{Processed: !mark.Reopen, Verdict: mark.Verdict}
		for _, id := range ids {
			row, found, err := tx.Get(id, storage.WithoutPayload)
			switch next := mark.applyTo(row.FeedbackMark, now); {
			case !found || !in.sees(row.Project):
				marked.NotFound = append(marked.NotFound, id)
			case next == row.FeedbackMark:
				marked.Unchanged = append(marked.Unchanged, id)
			default:
				marked.Updated, err = append(marked.Updated, id), tx.SetMark(id, next)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return Marked{}, err
	}
	return marked, nil
}

func validateIDCount(count int) error {
	if count < 1 || count > MaxMarkIDs {
		return Invalidf("out_of_range", "/ids", "ids must hold from 1 to %d ids, not %d", MaxMarkIDs, count)
	}
	return nil
}

func invalidID(index int) error {
	return Invalidf("out_of_range", "/ids/"+strconv.Itoa(index), "each id must be a positive integer in plain digits, and item %d is not", index)
}

// Redact erases a submission's summary, context and payload for good, and returns
// the tombstone. Its hash stays, so a replay is still recognised.
func (in *Inbox) Redact(ctx context.Context, id int64) (Submission, error) {
	if err := in.Require(Admin); err != nil {
		return Submission{}, err
	}
	now := in.now()
	return in.change(ctx, id, func(tx storage.FeedbackTx, row *storage.FeedbackRow) error {
		// A repeat redacts again, so that a retry finishes an erasure that was cut short.
		*row = row.Tombstone(cmp.Or(row.RedactedAt, now))
		return tx.Redact(id, row.RedactedAt)
	})
}

// change runs edit on a row that the caller may see, and returns the row as edit left it.
func (in *Inbox) change(ctx context.Context, id int64, edit func(storage.FeedbackTx, *storage.FeedbackRow) error) (Submission, error) {
	if err := in.admitRecord(ctx); err != nil {
		return Submission{}, err
	}
	var row storage.FeedbackRow
	err := in.table.Update(ctx, func(tx storage.FeedbackTx) (err error) {
		var found bool
		switch row, found, err = tx.Get(id, storage.WithPayload); {
		case err != nil:
			return err
		case !found || !in.sees(row.Project):
			return noSuchSubmission(id)
		default:
			return edit(tx, &row)
		}
	})
	if err != nil {
		return Submission{}, err
	}
	return submissionOf(&row), nil
}

// eachBatch passes the ids of the matching rows to do, oldest first, in batches
// that keep transactions short. No snapshot is held while do runs.
func (in *Inbox) eachBatch(ctx context.Context, filter storage.FeedbackFilter, do func(ids []int64) error) error {
	for query := (storage.FeedbackQuery{Filter: filter, Ascending: true, Limit: MaxMarkIDs}); ; {
		var ids []int64
		_, err := in.table.Scan(ctx, query, func(row storage.FeedbackRow) bool {
			ids, query.After = append(ids, row.ID), row.ID
			return true
		})
		if err == nil && len(ids) > 0 {
			err = do(ids)
		}
		if err != nil || len(ids) < query.Limit {
			return err
		}
	}
}
