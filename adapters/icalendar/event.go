package icalendar

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"
)

// event is a VEVENT: one occurrence, a series, or a change to a series. The
// periods of a VFREEBUSY are kept as the added instances of an empty one.
type event struct {
	uid string
	period
	free bool // transparent or cancelled

	rules    []rule
	added    []period
	excluded []moment
	changes  []*event

	replaces  *moment // the instance of the series that this one changes
	andFuture bool    // the instances after it change alike
	inPlace   bool    // it has no DTSTART of its own
}

func readEvent(p properties, zones *zones) (*event, error) {
	e := &event{uid: p.value("UID")}
	e.free = p.value("STATUS") == "CANCELLED" || shownAsFree(p)

	times := timeReader{properties: p, zones: zones}
	if replaced := times.list("RECURRENCE-ID"); replaced != nil {
		e.replaces = &replaced[0].start
		e.andFuture = p.first("RECURRENCE-ID").qualifier == "THISANDFUTURE"
	}
	switch starts := times.list("DTSTART"); {
	case starts != nil:
		e.start = starts[0].start
	case e.replaces != nil:
		e.start, e.inPlace = *e.replaces, true
	case times.err == nil && !e.free:
		return nil, errors.New("it has no DTSTART")
	}
	times.zone = e.start.zone
	if ends := times.list("DTEND"); ends != nil {
		e.end = &ends[0].start
	} else if text := p.value("DURATION"); text != "" {
		var err error
		if e.length, err = parseDuration(text); err != nil {
			return nil, err
		}
	}
	e.added = times.list("RDATE")
	for _, excluded := range times.list("EXDATE") {
		e.excluded = append(e.excluded, excluded.start)
	}
	if times.err != nil || e.replaces != nil { // some programs repeat the series' rule in each change
		return e, times.err
	}
	for _, property := range p {
		if property.name != "RRULE" {
			continue
		}
		rule, err := parseRule(property.value, e.start)
		if err != nil {
			return nil, fmt.Errorf("RRULE %.120q: %w", property.value, err)
		}
		e.rules = append(e.rules, rule)
	}
	return e, nil
}

// shownAsFree is false where the standard's property and Outlook's disagree.
func shownAsFree(p properties) bool {
	switch transparency := p.value("TRANSP"); p.value("X-MICROSOFT-CDO-BUSYSTATUS") {
	case "BUSY", "OOF", "TENTATIVE":
		return false
	case "FREE":
		return transparency != "OPAQUE"
	default:
		return transparency == "TRANSPARENT"
	}
}

// instances yields at least those that start between two wall-clock times, unless
// the budget runs out. Only one added with its own length has an end.
func (e *event) instances(first, last time.Time, owner zone, spent *budget) iter.Seq[period] {
	return func(yield func(period) bool) {
		if !yield(period{start: e.start}) {
			return
		}
		for _, added := range e.added {
			if e.start.allDay && !added.bounded() {
				for _, date := range added.start.days(owner) {
					if !yield(period{start: e.start.at(date)}) {
						return
					}
				}
				continue
			}
			if added.start.allDay && !e.start.allDay {
				added.start = e.start.at(added.start.wall.Add(e.start.timeOfDay()))
			}
			if !yield(added) {
				return
			}
		}
		for _, rule := range e.rules {
			for wall := range rule.walls(first, last, owner, spent) {
				if !yield(period{start: e.start.at(wall)}) {
					return
				}
			}
		}
	}
}

// timeReader reads the properties that hold times, and keeps the first error.
type timeReader struct {
	properties properties
	zones      *zones
	zone       zone // of a time that names none
	err        error
}

// list reads every value of the properties with a name. A plain time is a period with no end.
func (t *timeReader) list(name string) (periods []period) {
	for _, property := range t.properties {
		if property.name != name {
			continue
		}
		for text := range strings.SplitSeq(strings.TrimSuffix(property.value, ","), ",") {
			period, err := t.read(strings.TrimSpace(text), property.zone)
			if err != nil {
				t.err = cmp.Or(t.err, fmt.Errorf("%s: %w", name, err))
				return nil
			}
			periods = append(periods, period)
		}
	}
	return periods
}

func (t *timeReader) read(text, zoneName string) (_ period, err error) {
	in := t.zone
	if zoneName != "" && len(text) > len(dateLayout) && !strings.HasSuffix(text, "Z") {
		if in, err = t.zones.named(zoneName); err != nil {
			return period{}, err
		}
	}
	return parsePeriod(text, in)
}
