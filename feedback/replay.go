package feedback

import (
	"context"

	"github.com/frontdesk/frontdesk/storage"
)

// match is the stored row that a new one repeats, or whose key it reuses. It has no payload.
type match struct {
	storage.FeedbackRow
	sameContent bool
	abridged    bool // to what identifies it, since many small repeats of a large row may wait for one commit
}

// findEarlier returns the row that holds this one's key or, if it has none, its
// open twin.
func findEarlier(tx storage.FeedbackTx, row *storage.FeedbackRow) (*match, error) {
	var id int64
	var err error
	if row.Key != "" {
		id, err = tx.ByKey(row.Kind, row.Key)
	} else {
		id, err = tx.OpenTwin(row.ContentHash, row.CreatedAt-storage.Instant(DedupeWindow.Microseconds()))
	}
	if id == 0 || err != nil {
		return nil, err
	}
	stored, _, err := tx.Get(id, storage.WithoutPayload)
	// The hash covers the project, but an imported tombstone's hash is taken on trust.
	earlier := &match{FeedbackRow: stored, sameContent: stored.ContentHash == row.ContentHash && stored.Project == row.Project}
	if !earlier.sameContent && row.Key == "" {
		return nil, err
	}
	if earlier.abridged = exportedSize(&stored) > largeRead; earlier.abridged {
		earlier.FeedbackRow = storage.FeedbackRow{ID: id, UID: stored.UID, Project: stored.Project, CreatedAt: stored.CreatedAt, RedactedAt: stored.RedactedAt}
	}
	return earlier, err
}

// replayed is the stored row as the sender of its repeat may see it. One who may
// only submit learns nothing of another reporter's context or of the triage.
func (in *Inbox) replayed(ctx context.Context, earlier *match, sent *storage.FeedbackRow) (shown storage.FeedbackRow, err error) {
	shown, whole := earlier.FeedbackRow, in.access.Scope.covers(Triage)
	if whole && earlier.abridged {
		if err = in.admitRecord(ctx); err == nil {
			shown, whole, err = in.table.Get(ctx, earlier.ID, storage.WithoutPayload)
		}
	}
	if !whole {
		shown = *sent
		shown.ID, shown.UID, shown.CreatedAt, shown.RedactedAt = earlier.ID, earlier.UID, earlier.CreatedAt, earlier.RedactedAt
	}
	if shown.Payload = sent.Payload; shown.RedactedAt != 0 {
		shown = shown.Tombstone(shown.RedactedAt)
	}
	return shown, err
}

// visibleID is zero for a row of a project that the caller may not see.
func (in *Inbox) visibleID(holder *match) int64 {
	if !in.sees(holder.Project) {
		return 0
	}
	return holder.ID
}

func (in *Inbox) keyReused(key string, holder *match) error {
	err := Errorf(ReplayMismatch, "the key %s was already used for different content; send a new key", quoted(key))
	err.Details = []Warning{{Code: "key_reused", Pointer: "/key", Message: err.Message, ExistingID: in.visibleID(holder)}}
	return err
}
