package icalendar

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
)

const (
	maxInstances = 1_000_000 // looked at for one question
	zoneSlack    = 2 * day   // more than any wall clock differs from UTC, or from another
)

// schedule is the events of one source. It never changes once read.
type schedule []*event

func (s schedule) busy(ctx context.Context, span agentline.Interval) ([]agentline.Interval, error) {
	q := query{span: span, owner: zoneOf(span.Start.Location())}
	for _, e := range s {
		if e.rules != nil && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err := q.add(e); err != nil {
			return nil, err
		}
	}
	return q.busy, nil
}

// query gathers the busy times in a span.
type query struct {
	span      agentline.Interval
	owner     zone
	busy      []agentline.Interval
	instances int
}

func (q *query) add(e *event) error {
	reach := q.reach(e)
	first, last := q.span.Start.UTC().Add(-reach), q.span.End.UTC().Add(reach)
	for instance := range e.instances(first, last, q.owner) {
		if q.instances++; q.instances > maxInstances {
			return errors.New("its events repeat more than a million times")
		}
		bounded := instance.bounded()
		if !bounded && (instance.start.wall.Before(first) || instance.start.wall.After(last)) || q.removed(e, instance.start) {
			continue
		}
		start, governing := q.moved(e, instance.start)
		if governing.free {
			continue
		}
		if !bounded {
			instance = governing.period
		}
		q.occupy(start, instance.lasts(q.owner))
	}
	return nil
}

// reach is how far outside the span an instance of e can start and still touch it.
func (q *query) reach(e *event) time.Duration {
	days := func(d time.Duration) int { return int(d.Abs()/day) + 1 }
	length := e.lasts(utc)
	most := max(length.days, -length.days) + days(length.exact)
	for _, change := range e.changes {
		if change.andFuture {
			most += days(q.reach(change)) + days(change.start.wall.Sub(change.replaces.wall))
		}
	}
	return time.Duration(min(most, 100_000))*day + zoneSlack
}

// instances yields at least those that start between two wall-clock times. Only
// one added with its own length has an end.
func (e *event) instances(first, last time.Time, owner zone) iter.Seq[period] {
	return func(yield func(period) bool) {
		if !yield(period{start: e.start}) {
			return
		}
		for _, added := range e.added {
			if added.start.allDay && !e.start.allDay {
				added.start = e.start.at(added.start.wall.Add(e.start.wall.Sub(e.start.wall.Truncate(day))))
			}
			if !yield(added) {
				return
			}
		}
		for _, rule := range e.rules {
			for wall := range rule.walls(first, last, e.start.zoneOr(owner), owner) {
				if !yield(period{start: e.start.at(wall)}) {
					return
				}
			}
		}
	}
}

// compare orders an instance against a time that names one. If either is a date, days are compared.
func (q *query) compare(instance, named moment) int {
	switch {
	case instance.allDay && !named.allDay:
		// Outlook names an all-day instance by the owner's midnight, sometimes written in UTC.
		instant := named.instant(q.owner)
		if !named.wall.Equal(named.wall.Truncate(day)) {
			named.wall = instant.Add(q.owner(instant))
		}
		fallthrough
	case named.allDay:
		return instance.wall.Truncate(day).Compare(named.wall.Truncate(day))
	case named.zone == nil, instance.wall.Sub(named.wall).Abs() > zoneSlack:
		return instance.wall.Compare(named.wall)
	}
	return instance.instant(q.owner).Compare(named.instant(q.owner))
}

// removed reports whether an instance was deleted, or has an event of its own.
func (q *query) removed(e *event, instance moment) bool {
	q.instances += (len(e.excluded) + len(e.changes)) / 100 // a long list is work too
	for _, excluded := range e.excluded {
		if q.compare(instance, excluded) == 0 {
			return true
		}
	}
	for _, change := range e.changes {
		if q.compare(instance, *change.replaces) == 0 {
			return true
		}
	}
	return false
}

// moved applies the latest "this and future" change before an instance, and
// returns the event that says how long it is and whether it is free.
func (q *query) moved(e *event, instance moment) (moment, *event) {
	governing := e
	for _, change := range e.changes {
		if change.andFuture && q.compare(instance, *change.replaces) > 0 && (governing == e || change.replaces.wall.After(governing.replaces.wall)) {
			governing = change
		}
	}
	if governing != e {
		instance.wall = instance.wall.Add(governing.start.instant(q.owner).Sub(governing.replaces.instant(instance.zoneOr(q.owner))))
	}
	return instance, governing
}

func (q *query) occupy(start moment, length duration) {
	from := start.instant(q.owner)
	to := start.at(start.wall.AddDate(0, 0, length.days)).instant(q.owner).Add(length.exact)
	if to.Before(from) { // written backwards; the time between is the best guess, and is not free
		from, to = to, from
	}
	if from.Before(to) && from.Before(q.span.End) && q.span.Start.Before(to) {
		q.busy = append(q.busy, agentline.Interval{Start: from, End: to})
	}
}
