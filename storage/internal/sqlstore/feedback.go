package sqlstore

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/storage"
)

const feedbackLock = "\x00feedback"

// Feedback implements [storage.FeedbackStore].
func (s *Store) Feedback() storage.FeedbackTable { return feedbackTable{s} }

type feedbackTable struct{ store *Store }

func (t feedbackTable) Update(ctx context.Context, fn func(storage.FeedbackTx) error) error {
	erased := false
	err := t.store.feedbackWriter.submit(ctx, []string{t.store.scoped(feedbackLock)}, func(g *group) error {
		tx, err := g.feedback(t.store.namespace, t.store.snapshots)
		if err != nil {
			return err
		}
		// Callers refuse before they write, so undoing is rare and may be slow.
		writes, erasures, succeeded := tx.writes, len(tx.erasedSlots), false
		defer func() {
			if !succeeded && tx.writes > writes && g.err == nil {
				g.err = errSpoiled
			}
		}()
		err = fn(tx)
		succeeded, erased = err == nil, len(tx.erasedSlots) > erasures
		return err
	})
	if erased && (err == nil || errors.Is(err, storage.ErrInDoubt)) {
		t.store.dialect.Scrub()
	}
	return err
}

func (t feedbackTable) Usage(ctx context.Context) (storage.FeedbackUsage, error) {
	return t.store.dialect.Usage(ctx)
}

func (t feedbackTable) Get(ctx context.Context, id int64, detail storage.FeedbackDetail) (row storage.FeedbackRow, found bool, err error) {
	err = t.store.read(ctx, Quick, func(tx Tx) error {
		row, found, err = inbox{db: tx, namespace: t.store.namespace}.get(id, detail)
		return err
	})
	return row, found, err
}

// read calls fn with one snapshot of the inbox.
func (t feedbackTable) read(ctx context.Context, pace Pace, fn func(inbox) error) error {
	return t.store.read(ctx, pace, func(tx Tx) error {
		in, err := openInbox(tx, t.store.dialect, t.store.namespace)
		if err != nil {
			return err
		}
		return fn(in)
	})
}

// query is read with the rows that match filter.
func (t feedbackTable) query(ctx context.Context, filter storage.FeedbackFilter, fn func(inbox, selection) error) error {
	return t.read(ctx, Thorough, func(in inbox) error {
		matching, err := in.match(filter)
		if err != nil {
			return err
		}
		return fn(in, matching)
	})
}
