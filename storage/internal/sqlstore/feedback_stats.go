package sqlstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

func (t feedbackTable) Stats(ctx context.Context, query storage.FeedbackStatsQuery) (stats storage.FeedbackStats, err error) {
	groups, err := newGrouping(query.By)
	if err != nil {
		return stats, err
	}
	columns := append([]column{openColumn, redactedColumn}, groups.columns...)
	timeAt := len(columns)
	if query.Days {
		columns = append(columns, timeColumn(query.Filter))
	}
	familyAt := len(columns)
	if query.MaxRecurring > 0 {
		columns = append(columns, familyColumn)
	}

	days, families := series{}, families{}
	err = t.query(ctx, query.Filter, func(in inbox, matching selection) error {
		err := in.walk(matching, columns, func(b *block, chunks []chunk) {
			open, redacted := *b, *b
			open.keep(&chunks[0], 1, 1, false)
			redacted.keep(&chunks[1], 1, 1, false)
			stats.Total, stats.Open, stats.Redacted = stats.Total+b.count(), stats.Open+open.count(), stats.Redacted+redacted.count()
			if len(query.By) > 0 {
				groups.add(b, &open, chunks[2:timeAt])
			}
			if query.Days {
				days.add(b, &open, &chunks[timeAt])
			}
			if query.MaxRecurring > 0 {
				families.add(b, &chunks[familyAt])
			}
		})
		if err != nil {
			return err
		}
		if stats.Groups, err = groups.top(in, query.MaxGroups); err != nil {
			return err
		}
		stats.Recurring, err = families.top(in, matching, query.MaxRecurring)
		return err
	})
	for _, midnight := range slices.Sorted(maps.Keys(days)) {
		stats.Days = append(stats.Days, storage.FeedbackDay{Midnight: midnight, FeedbackCount: *days[midnight]})
	}
	return stats, err
}

// tally counts the row at an offset of a block whose open rows are open.
func tally(count *storage.FeedbackCount, open *block, offset int) {
	count.Total++
	count.Open += open.bit(offset)
}

// series counts rows by day.
type series map[storage.Instant]*storage.FeedbackCount

func (s series) add(b, open *block, times *chunk) {
	var midnight storage.Instant
	var day *storage.FeedbackCount
	for offset := range b.offsets {
		at := storage.Instant(times.at(offset))
		if at == 0 {
			continue
		}
		if day == nil || at.Midnight() != midnight {
			if midnight = at.Midnight(); s[midnight] == nil {
				s[midnight] = new(storage.FeedbackCount)
			}
			day = s[midnight]
		}
		tally(day, open, offset)
	}
}

// families counts the rows that repeat an earlier hash, by the id that first had it.
type families map[int64]recurrence

type recurrence struct{ count, first, last int64 }

func (f families) add(b *block, distances *chunk) {
	repeats := *b
	repeats.keep(distances, 0, 0, true)
	for offset := range repeats.offsets {
		id := b.id(offset)
		family := id - distances.at(offset)
		r := f[family]
		f[family] = recurrence{r.count + 1, cmp.Or(r.first, id), id}
	}
}

func (f families) top(in inbox, matching selection, limit int) ([]storage.FeedbackRecurrence, error) {
	var all []recurrence
	for founder, r := range f {
		if matching.has(founder) {
			r.count, r.first = r.count+1, founder
		}
		if r.count > 1 {
			all = append(all, r)
		}
	}
	all = best(all, limit, func(a, b recurrence) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(b.last, a.last)) })

	top, ranks := make([]storage.FeedbackRecurrence, len(all)), map[int64]int{}
	for rank, r := range all {
		ranks[r.last] = rank
	}
	return top, in.rows(slices.Sorted(maps.Keys(ranks)), storage.WithoutPayload, func(row storage.FeedbackRow) error {
		r := all[ranks[row.ID]]
		top[ranks[row.ID]] = storage.FeedbackRecurrence{
			ContentHash: row.ContentHash, Count: r.count, FirstID: r.first, LastID: r.last, Summary: row.Summary, Kind: storage.Abridge(row.Kind), Project: row.Project,
		}
		return nil
	})
}

// best returns the first few items in an order, without sorting them all. It reuses items.
func best[T any](items []T, limit int, order func(a, b T) int) []T {
	kept, full := items[:0], false
	trim := func() {
		slices.SortFunc(kept, order)
		kept, full = kept[:min(limit, len(kept))], len(kept) >= limit
	}
	for _, item := range items {
		if limit > 0 && (!full || order(item, kept[limit-1]) < 0) {
			if kept = append(kept, item); len(kept)/2 > limit {
				trim()
			}
		}
	}
	trim()
	return kept
}
