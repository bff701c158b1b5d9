package icalendar

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
)

const (
	maxNearby = 100_000 // instances in or near the span of one question
	zoneSlack = 3 * day // more than any wall clock differs from another, or an exception from what it may name
)

// schedule is what one source says. It never changes once read.
type schedule struct {
	events []*event
	covers []coverage // what is known lies within each of them
}

func (s *schedule) busy(ctx context.Context, span agentline.Interval) ([]agentline.Interval, error) {
	q := query{span: span, owner: zoneOf(span.Start.Location()), budget: budget{maxSteps: questionSteps}}
	for _, stated := range s.covers {
		gaps := stated.gaps(span, q.owner)
		if len(gaps) == 1 && gaps[0].Start.Equal(span.Start) && gaps[0].End.Equal(span.End) {
			return nil, errors.New("the time asked about is outside the range that it says it covers; export or publish a longer one")
		}
		q.busy = append(q.busy, gaps...)
	}
	for _, e := range s.events {
		if e.rules != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err := q.add(e); err != nil {
			return nil, fmt.Errorf("at the event with UID %.80q: %w", e.uid, err)
		}
	}
	return q.busy, nil
}

// query gathers the busy times in a span.
type query struct {
	span  agentline.Interval
	owner zone
	busy  []agentline.Interval
	budget
	nearby int
}

func (q *query) add(e *event) error {
	q.steps += int64(len(e.changes)) // many series may share a UID
	shifts, err := e.shifts(q.owner)
	if err != nil {
		return err
	}
	q.steps += 10 * int64(len(shifts))
	instances, err := q.near(e, e.reach(shifts))
	if err != nil {
		return err
	}
	for _, instance := range q.withoutExceptions(e, instances) {
		start, governing := instance.start, e
		if passed := sort.Search(len(shifts), func(i int) bool { return shifts[i].from.After(start.wall) }); passed > 0 {
			start, governing = start.at(start.wall.Add(shifts[passed-1].by)), shifts[passed-1].to
		}
		if !instance.bounded() {
			instance = governing.period
		}
		if !governing.free {
			q.occupy(start, instance.lasts(q.owner))
		}
	}
	return q.err()
}

// near lists the instances of e that start within reach of the span, or have an end of their own that is.
func (q *query) near(e *event, reach time.Duration) (near []period, err error) {
	first, last := q.span.Start.UTC().Add(-reach), q.span.End.UTC().Add(reach)
	for instance := range e.instances(first, last, q.owner, &q.budget) {
		var own time.Duration
		if instance.bounded() {
			own = instance.extent()
		}
		if wall := instance.start.wall; wall.Before(first.Add(-own)) || wall.After(last.Add(own)) {
			continue
		}
		if q.nearby++; q.nearby > maxNearby {
			return nil, fmt.Errorf("more than %d events lie in or near the time asked about", maxNearby)
		}
		near = append(near, instance)
	}
	return near, q.err()
}

// reach is how far outside a span an instance of e can start and still touch it.
func (e *event) reach(shifts []shift) time.Duration {
	most := e.extent()
	for _, shift := range shifts {
		most = max(most, min(shift.to.extent(), longest/2)+min(shift.by.Abs(), longest/2))
	}
	return most + zoneSlack
}

func (q *query) occupy(start moment, length duration) {
	from := start.instant(q.owner)
	to := start.at(start.wall.AddDate(0, 0, length.days)).instant(q.owner).Add(length.exact)
	if to.Before(from) { // written backwards; the time between is the best guess, and is not free
		from, to = to, from
	}
	if taken := (agentline.Interval{Start: from, End: to}); overlap(taken, q.span) {
		q.busy = append(q.busy, taken)
	}
}
