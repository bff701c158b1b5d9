package sqlstore

import (
	"cmp"
	"math"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// condition keeps the rows whose number in a column is within bounds.
type condition struct {
	column   column
	bounds   func(*chunk) (low, high int64)
	inverted bool
}

func between(c column, low, high int64) condition {
	return condition{column: c, bounds: func(*chunk) (int64, int64) { return low, high }}
}

func labelled(d storage.FeedbackDimension, wanted label, inverted bool) condition {
	return condition{dimensionColumn(d), func(c *chunk) (int64, int64) {
		code := c.code(wanted)
		return code, code
	}, inverted}
}

// conditions returns those parts of a filter that the columns answer.
func conditions(f storage.FeedbackFilter) (all []condition) {
	if f.Since != 0 || f.Until != 0 {
		all = append(all, between(timeColumn(f), max(int64(f.Since), 1), cmp.Or(int64(f.Until), math.MaxInt64)))
	}
	for _, equal := range []struct {
		dimension storage.FeedbackDimension
		value     string
	}{
		{storage.ByProject, f.Project}, {storage.ByMachine, f.Machine}, {storage.ByModel, f.Model}, {storage.ByHarness, f.Harness},
		{storage.ByCategory, f.Category}, {storage.ByFixStatus, f.FixStatus}, {storage.ByOrigin, f.Origin},
		{storage.ByVerdict, f.Verdict}, {storage.ByKind, f.Kind},
	} {
		if equal.value != "" {
			all = append(all, labelled(equal.dimension, labelOf([]byte(equal.value)), false))
		}
	}
	for _, kind := range f.ExcludeKinds {
		all = append(all, labelled(storage.ByKind, labelOf([]byte(kind)), true))
	}
	if f.SchemaVersion != 0 {
		all = append(all, labelled(storage.BySchemaVersion, labelOf(f.SchemaVersion), false))
	}
	if f.Processed != nil {
		all = append(all, flag(openColumn, !*f.Processed))
	}
	if f.Redacted != nil {
		all = append(all, flag(redactedColumn, *f.Redacted))
	}
	if f.Fingerprint != 0 {
		all = append(all, between(fingerprintColumn, f.Fingerprint, f.Fingerprint))
	}
	return all
}

func flag(c column, set bool) condition {
	is := between(c, 1, 1)
	is.inverted = !set
	return is
}

// match returns the ids of the rows that pass a filter.
func (in inbox) match(filter storage.FeedbackFilter) (selection, error) {
	matching, err := in.candidates(filter)
	if err != nil {
		return nil, err
	}
	before := matching.count()
	for remaining := conditions(filter); len(remaining) > 0 && len(matching) > 0; {
		same := 1 // conditions that share one reading of a column
		for same < len(remaining) && remaining[same].column == remaining[0].column {
			same++
		}
		if matching, err = in.narrow(matching, remaining[:same]...); err != nil {
			return nil, err
		}
		remaining = remaining[same:]
	}
	if filter.Text == "" {
		return matching, nil
	}

	var found selection
	// A search has a cost of its own, which only a fair share of the rows repays.
	if matching.count() <= max(before/100, maxTail) {
		err = in.bodies.SearchAmong(in.db, in.namespace, filter.Text, slices.Collect(matching.ids(0, true)), found.add)
	} else {
		err = in.bodies.Search(in.db, in.namespace, filter.Text, matching.has, func(id int64) {
			if matching.has(id) {
				found.add(id)
			}
		})
	}
	return found, err
}

// candidates returns the rows with the filter's key and hash, which have indexes.
func (in inbox) candidates(filter storage.FeedbackFilter) (found selection, err error) {
	statement, args := `SELECT id FROM frontdesk_feedback WHERE 1 = 1`, []any(nil)
	if filter.Key != "" {
		low, high := storage.Range{Prefix: in.replay(filter.Key, "")}.Bounds()
		statement, args = statement+` AND replay >= ? AND replay < ?`, append(args, low, high)
	}
	if filter.ContentHash != nil {
		statement, args = statement+` AND hash = ?`, append(args, in.unique(filter.ContentHash[:]))
	}
	if args == nil {
		return in.everything()
	}
	err = in.db.Query(statement, args, EachInt(found.add))
	return found, err
}

// zones passes the lowest and highest number of each of a column's chunks, in order.
func (in inbox) zones(c column, each func(number, low, high int64)) error {
	return in.db.Query(`SELECT block, low, high FROM frontdesk_feedback_columns WHERE namespace = ? AND name = ? ORDER BY block`,
		[]any{in.namespace, c.name}, func(row Row) error {
			each(row.Int(0), row.Int(1), row.Int(2))
			return nil
		})
}

func (in inbox) everything() (all selection, err error) {
	var patchy selection
	err = in.zones(presentColumn, func(number, low, _ int64) {
		if all = append(all, fullBlock(number)); low == 0 {
			patchy = append(patchy, all[len(all)-1])
		}
	})
	if err != nil {
		return nil, err
	}
	stored := in
	stored.lastID = in.folded // the tail needs no chunk rebuilt: its ids say it all
	err = stored.walk(patchy, []column{presentColumn}, func(b *block, chunks []chunk) { b.keep(&chunks[0], 1, 1, false) })
	if err == nil && in.lastID > in.folded {
		err = in.db.Query(selectFacts(nil)+` > ? AND f.id <= ?`, []any{in.namespace, in.folded, in.lastID}, EachInt(all.add))
	}
	return all.trimmed(), err
}

// narrow applies conditions on one column.
func (in inbox) narrow(matching selection, conditions ...condition) (selection, error) {
	c, undecided := conditions[0].column, matching
	if c.shape == instant {
		var err error
		if undecided, err = in.narrowByZone(matching, conditions[0]); err != nil {
			return nil, err
		}
	}
	err := in.walk(undecided, []column{c}, func(b *block, chunks []chunk) {
		for _, condition := range conditions {
			low, high := condition.bounds(&chunks[0])
			b.keep(&chunks[0], low, high, condition.inverted)
		}
	})
	return matching.trimmed(), err
}

// narrowByZone empties the blocks that lie outside a span of time, and returns
// those that straddle an end of it. Times rise with ids, so these are few.
func (in inbox) narrowByZone(matching selection, span condition) (selection, error) {
	from, to := span.bounds(nil)
	decided := map[int64]bool{}
	err := in.zones(span.column, func(number, low, high int64) {
		i, selected := matching.find(number)
		switch {
		case !selected || in.reachesTail(matching[i]):
		case high < from || low > to:
			clear(matching[i].words[:])
			decided[number] = true
		case from <= low && high <= to:
			decided[number] = true
		}
	})
	return slices.DeleteFunc(slices.Clone(matching), func(b *block) bool { return decided[b.number] }), err
}
