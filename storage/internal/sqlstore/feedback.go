package sqlstore

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	feedbackLock = "\x00feedback"

	// A scan within both bounds is read before any of it is handed over.
	maxPageRows  = storage.MaxPageSize + 1
	maxPageBytes = 4 << 20

	nearestRows = 1000
)

var (
	errNotAPage = errors.New("the scan is too large to hold")
	errEnough   = errors.New("the caller wants no more rows")
)

// Feedback implements [storage.FeedbackStore].
func (s *Store) Feedback() storage.FeedbackTable { return feedbackTable{s} }

type feedbackTable struct{ store *Store }

func (t feedbackTable) Update(ctx context.Context, fn func(storage.FeedbackTx) error) error {
	erased := false
	err := t.store.feedbackWriter.submit(ctx, []string{t.store.scoped(feedbackLock)}, func(g *group) error {
		tx, err := g.feedback(t.store.namespace)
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

// query calls fn with the rows that match filter, in one snapshot.
func (t feedbackTable) query(ctx context.Context, pace Pace, filter storage.FeedbackFilter, fn func(inbox, selection) error) error {
	return t.store.read(ctx, pace, func(tx Tx) error {
		in, err := openInbox(tx, t.store.dialect, t.store.namespace)
		if err != nil {
			return err
		}
		matching, err := in.match(filter)
		if err != nil {
			return err
		}
		return fn(in, matching)
	})
}

// Scan holds an ordinary connection only while it reads a page. Anything larger
// streams from one that may be kept waiting.
func (t feedbackTable) Scan(ctx context.Context, query storage.FeedbackQuery, yield func(storage.FeedbackRow) bool) (total int64, err error) {
	page := make([]storage.FeedbackRow, 0, min(max(query.Limit, 0), maxPageRows))
	size := 0
	total, err = t.scan(ctx, Thorough, query, func(row storage.FeedbackRow) error {
		if page, size = append(page, row), size+weight(&row); len(page) > maxPageRows || size > maxPageBytes {
			return errNotAPage
		}
		return nil
	})
	switch {
	case err == nil:
		for _, row := range page {
			if !yield(row) {
				break
			}
		}
	case errors.Is(err, errNotAPage):
		page = nil
		total, err = t.scan(ctx, Stalling, query, func(row storage.FeedbackRow) error {
			if !yield(row) {
				return errEnough
			}
			return ctx.Err()
		})
		if errors.Is(err, errEnough) {
			err = nil
		}
	}
	return total, err
}

func (t feedbackTable) scan(ctx context.Context, pace Pace, query storage.FeedbackQuery, each func(storage.FeedbackRow) error) (total int64, err error) {
	filter := query.Filter
	if !query.Total && query.Limit > 0 {
		filter.Text = ""
	}
	err = t.query(ctx, pace, filter, func(in inbox, matching selection) (err error) {
		if filter.Text != query.Filter.Text {
			if matching, err = in.searchPage(matching, query); err != nil {
				return err
			}
		}
		if query.Total {
			total = matching.count()
		}
		return in.stream(matching.ids(query.After, query.Ascending), query.Limit, query.Detail, each)
	})
	return total, err
}

// searchPage finds enough rows for a page. A common text fills it from the nearest
// candidates, which spares finding all the others.
func (in inbox) searchPage(candidates selection, query storage.FeedbackQuery) (found selection, err error) {
	var nearest []int64
	for id := range candidates.ids(query.After, query.Ascending) {
		if nearest = append(nearest, id); len(nearest) == nearestRows {
			break
		}
	}
	err = in.bodies.SearchAmong(in.db, in.namespace, query.Filter.Text, nearest, found.add)
	if err != nil || found.count() >= int64(query.Limit) || len(nearest) < nearestRows {
		return found, err
	}
	return in.match(query.Filter)
}
