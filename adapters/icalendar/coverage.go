package icalendar

import (
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
)

// coverage is the stretches of time that a calendar says it tells about. Of the
// time outside them it knows nothing.
type coverage []period

// stretch reads a range from two properties, of which either may be missing. It is nil if both are.
func (t *timeReader) stretch(from, to string) coverage {
	starts, ends := t.list(from), t.list(to)
	if starts == nil && ends == nil {
		return nil
	}
	stretch := period{end: &moment{wall: horizon, zone: utc}}
	if starts != nil {
		stretch.start = starts[0].start
	}
	if ends != nil {
		stretch.end = &ends[0].start
	}
	return coverage{stretch}
}

// gaps lists the parts of span that are not covered, earliest first.
func (c coverage) gaps(span agentline.Interval, owner zone) (gaps []agentline.Interval) {
	var covered []agentline.Interval
	for _, stretch := range c {
		known := agentline.Interval{Start: stretch.start.instant(owner), End: stretch.end.instant(owner)}
		if overlap(known, span) {
			covered = append(covered, known)
		}
	}
	slices.SortFunc(covered, byStart)
	reached := span.Start
	gapUntil := func(end time.Time) {
		if reached.Before(end) {
			gaps = append(gaps, agentline.Interval{Start: reached.UTC(), End: end.UTC()})
		}
	}
	for _, known := range covered {
		if gapUntil(known.Start); known.End.After(reached) {
			reached = known.End
		}
	}
	gapUntil(span.End)
	return gaps
}

func byStart(a, b agentline.Interval) int { return a.Start.Compare(b.Start) }

// overlap is false for an a that is empty or runs backwards.
func overlap(a, b agentline.Interval) bool {
	return a.Start.Before(a.End) && a.Start.Before(b.End) && b.Start.Before(a.End)
}
