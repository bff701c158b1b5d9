package icalendar

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// event is a VEVENT: one occurrence, a series, or a change to a series.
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
}

func readEvent(p properties, zones *zones) (*event, error) {
	e := &event{uid: p.value("UID")}
	e.free = p.value("STATUS") == "CANCELLED" || shownAsFree(p)

	times := timeReader{properties: p, zones: zones}
	if replaced := times.list("RECURRENCE-ID"); replaced != nil {
		e.replaces = &replaced[0].start
		e.andFuture = strings.EqualFold(parameter(p.all("RECURRENCE-ID")[0], "RANGE"), "THISANDFUTURE")
	}
	switch starts := times.list("DTSTART"); {
	case starts != nil:
		e.start = starts[0].start
	case e.replaces != nil:
		e.start = *e.replaces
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
	for _, property := range p.all("RRULE") {
		rule, err := parseRule(property.Value, e.start)
		if err != nil {
			return nil, err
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

// follow joins a series with the changes to its instances. One that gives no end keeps the series' length.
func (e *event) follow(changes []*event) {
	e.changes = changes
	for _, change := range changes {
		if !change.bounded() && change.start.allDay == e.start.allDay {
			change.length = e.lasts(utc)
		}
	}
}

func readFreeBusy(p properties, zones *zones) (events []*event, err error) {
	for _, property := range p.all("FREEBUSY") {
		times := timeReader{properties: properties{property}, zones: zones}
		for _, period := range times.list("FREEBUSY") {
			events = append(events, &event{period: period, free: strings.EqualFold(parameter(property, "FBTYPE"), "FREE")})
		}
		if times.err != nil {
			return nil, times.err
		}
	}
	return events, nil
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
	for _, property := range t.properties.all(name) {
		for text := range strings.SplitSeq(strings.TrimSuffix(property.Value, ","), ",") {
			period, err := t.read(strings.TrimSpace(text), parameter(property, "TZID"))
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
