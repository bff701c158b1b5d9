package icalendar

import (
	"errors"
	"slices"
	"time"
)

// An EXDATE or RECURRENCE-ID should be a date if its series is all-day, and a time
// if not. Programs mix the two, and then it can have more than one reading. It
// removes an instance only if no reading of it names another instead.

// reading is a way to name instances: by one clock, showing so many Unix seconds.
type reading struct {
	by clock
	at int64
}

type clock int

const (
	byInstant clock = iota
	byWall
	byDay
	byOwnersDay
)

// names lists all that an instance answers to, indexed by clock.
func (m moment) names(owner zone) [4]reading {
	instant := m.instant(owner)
	return [...]reading{
		{byInstant, instant.Unix()}, {byWall, m.wall.Unix()},
		{byDay, m.wall.Truncate(day).Unix()}, {byOwnersDay, owner.wall(instant).Truncate(day).Unix()},
	}
}

// readings lists what m may mean as an exception to a series.
func (m moment) readings(series moment, owner zone) (all []reading) {
	switch {
	case series.allDay:
		for _, date := range m.days(owner) {
			all = append(all, reading{byDay, date.Unix()})
		}
		return all
	case m.allDay && series.inUTC: // nobody's day is UTC's
		return []reading{{byDay, m.wall.Unix()}, {byOwnersDay, m.wall.Unix()}}
	case m.allDay:
		return []reading{{byDay, m.wall.Unix()}}
	case m.zone == nil:
		return []reading{{byWall, m.wall.Unix()}}
	}
	return []reading{{byInstant, m.instant(owner).Unix()}}
}

// days lists the dates that m may stand for, earliest first. Outlook writes a day
// as its midnight in the organiser's zone, often converted to UTC.
func (m moment) days(owner zone) []time.Time {
	written, instant := m.wall.Truncate(day), m.instant(owner)
	if m.zone == nil || m.wall.Equal(written) {
		return []time.Time{written}
	}
	if local := owner.wall(instant); local.Equal(local.Truncate(day)) {
		return []time.Time{local}
	}
	days := []time.Time{written}
	for offset := -12 * time.Hour; offset <= 14*time.Hour; offset += 15 * time.Minute {
		if there := instant.Add(offset); there.Equal(there.Truncate(day)) {
			days = append(days, there)
		}
	}
	slices.SortFunc(days, time.Time.Compare)
	return slices.CompactFunc(days, time.Time.Equal)
}

// withoutExceptions drops the instances that were deleted, or have an event of their own.
func (q *query) withoutExceptions(e *event, instances []period) []period {
	if len(instances) == 0 || e.excluded == nil && e.changes == nil {
		return instances
	}
	exists := map[reading]bool{}
	for _, instance := range instances {
		for _, name := range instance.start.names(q.owner) {
			exists[name] = true
		}
	}
	removed := map[[2]reading]bool{} // an instance that answers to both
	except := func(named moment) {
		q.steps += 10
		meant := slices.DeleteFunc(named.readings(e.start, q.owner), func(r reading) bool { return !exists[r] })
		if len(meant) > 0 {
			removed[[2]reading{meant[0], meant[len(meant)-1]}] = true
		}
	}
	for _, excluded := range e.excluded {
		except(excluded)
	}
	for _, change := range e.changes {
		except(*change.replaces)
	}
	return slices.DeleteFunc(instances, func(instance period) bool {
		names := instance.start.names(q.owner)
		return removed[[2]reading{names[byDay], names[byOwnersDay]}] ||
			slices.ContainsFunc(names[:], func(name reading) bool { return removed[[2]reading{name, name}] })
	})
}

// shift is a "this and future" change, on the wall clock of its series.
type shift struct {
	from time.Time
	by   time.Duration
	to   *event
}

// shifts lists a series' "this and future" changes, earliest first.
func (e *event) shifts(owner zone) (all []shift, err error) {
	onTheWall := func(m moment) time.Time {
		if m.zone == nil {
			return m.wall
		}
		return e.start.zoneOr(owner).wall(m.instant(owner))
	}
	for _, change := range e.changes {
		if !change.andFuture {
			continue
		}
		from := onTheWall(*change.replaces)
		if days := change.replaces.days(owner); e.start.allDay && len(days) > 1 {
			return nil, errors.New("an all-day series changes from a time on that could mean either of two days; its RECURRENCE-ID should be a date")
		} else if e.start.allDay {
			from = days[0]
		} else if change.replaces.allDay {
			from = from.Add(e.start.timeOfDay())
		}
		to := from
		if !change.inPlace {
			to = onTheWall(change.start)
		}
		all = append(all, shift{from: from, by: to.Sub(from), to: change})
	}
	slices.SortFunc(all, func(a, b shift) int { return a.from.Compare(b.from) })
	return all, nil
}
