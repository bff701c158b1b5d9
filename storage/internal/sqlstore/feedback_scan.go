package sqlstore

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	// A scan within both bounds is read before any of it is handed over.
	maxPageRows  = storage.MaxPageSize + 1
	maxPageBytes = 4 << 20

	// maxLongScans is how many larger ones run at once. Another waits for longScanWait.
	maxLongScans = 8
	longScanWait = 5 * time.Second

	nearestRows = 1000
)

var errEnough = errors.New("no more rows are wanted")

// page collects rows up to its bounds.
type page struct {
	rows  []storage.FeedbackRow
	bytes int
}

func (p *page) add(row storage.FeedbackRow) error {
	if p.rows, p.bytes = append(p.rows, row), p.bytes+weight(&row); len(p.rows) > maxPageRows || p.bytes > maxPageBytes {
		return errEnough
	}
	return nil
}

// Scan reads a page in one transaction, and anything larger as a long scan.
func (t feedbackTable) Scan(ctx context.Context, query storage.FeedbackQuery, yield func(storage.FeedbackRow) bool) (total int64, err error) {
	whole := page{rows: make([]storage.FeedbackRow, 0, min(max(query.Limit, 0), maxPageRows))}
	total, err = t.scan(ctx, Thorough, query, whole.add)
	if err == nil {
		slices.Values(whole.rows)(yield)
	}
	if !errors.Is(err, errEnough) {
		return total, err
	}
	whole.rows = nil
	total, err = t.longScan(ctx, query, func(row storage.FeedbackRow) error {
		if !yield(row) {
			return errEnough
		}
		return ctx.Err()
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return total, err
}

func (t feedbackTable) longScan(ctx context.Context, query storage.FeedbackQuery, each func(storage.FeedbackRow) error) (total int64, err error) {
	select {
	case t.store.longScans <- struct{}{}:
		defer func() { <-t.store.longScans }()
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-time.After(longScanWait):
		return 0, Unavailable(errors.New("too many exports are running"))
	}
	if t.store.dialect.LongSnapshots() {
		return t.scan(ctx, Stalling, query, each)
	}
	return t.scanInSteps(ctx, query, each)
}

func (t feedbackTable) scan(ctx context.Context, pace Pace, query storage.FeedbackQuery, each func(storage.FeedbackRow) error) (total int64, err error) {
	err = t.read(ctx, pace, func(in inbox) error {
		var matching selection
		if matching, total, err = in.find(query); err != nil {
			return err
		}
		return in.stream(matching.ids(query.After, query.Ascending), query.Limit, query.Detail, each)
	})
	return total, err
}

// find returns at least the rows that a query gives, and its total if it wants one.
func (in inbox) find(query storage.FeedbackQuery) (matching selection, total int64, err error) {
	if query.Filter.Text != "" && query.Limit > 0 && !query.Total {
		matching, err = in.searchPage(query)
		return matching, 0, err
	}
	if matching, err = in.match(query.Filter); query.Total {
		total = matching.count()
	}
	return matching, total, err
}

// searchPage finds enough rows for a page. A common text fills it from the nearest
// candidates, which spares finding all the others.
func (in inbox) searchPage(query storage.FeedbackQuery) (found selection, err error) {
	others := query.Filter
	others.Text = ""
	candidates, err := in.match(others)
	if err != nil {
		return nil, err
	}
	nearest := first(candidates.ids(query.After, query.Ascending), nearestRows)
	err = in.bodies.SearchAmong(in.db, in.namespace, query.Filter.Text, nearest, found.add)
	if err != nil || found.count() >= int64(query.Limit) || len(nearest) < nearestRows {
		return found, err
	}
	return in.match(query.Filter)
}

func first(ids iter.Seq[int64], count int) (taken []int64) {
	for id := range ids {
		if len(taken) == count {
			break
		}
		taken = append(taken, id)
	}
	return taken
}
