package icalendar

import (
	"fmt"
	"io"
	"slices"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

const maxRules = 20_000 // in one source

func parse(r io.Reader) (*schedule, error) {
	content, err := textfile.Read(r, MaxSize>>20)
	if err != nil {
		return nil, err
	}
	p := parser{zones: newZones()}
	if err := readComponents(content, p.take); err != nil {
		return nil, err
	}
	if err := p.zones.resolve(); err != nil {
		return nil, err
	}
	joinSeries(p.events)
	return &schedule{events: p.events, covers: p.covers}, nil
}

// parser gathers a schedule from one calendar, or from several that were joined.
type parser struct {
	schedule
	zones *zones
	rules int

	observances []properties // of the VTIMEZONE being read
	published   coverage     // by the VFREEBUSYs of the VCALENDAR being read
}

func (p *parser) take(c component) error {
	for _, property := range c.properties {
		if property.name == "RRULE" {
			p.rules++
		}
	}
	if p.rules > maxRules {
		return fmt.Errorf("it has more than %d recurrence rules", maxRules)
	}
	times := timeReader{properties: c.properties, zones: p.zones}
	switch c.name {
	case "VEVENT":
		e, err := readEvent(c.properties, p.zones)
		if err != nil {
			return fmt.Errorf("the event with UID %.80q: %w", c.value("UID"), err)
		}
		p.events = append(p.events, e)
	case "VFREEBUSY":
		p.published = append(p.published, times.stretch("DTSTART", "DTEND")...)
		times.properties = slices.DeleteFunc(c.properties, func(p property) bool { return p.qualifier == "FREE" })
		p.events = append(p.events, &event{added: times.list("FREEBUSY")})
	case "STANDARD", "DAYLIGHT":
		p.observances = append(p.observances, c.properties)
	case "VTIMEZONE":
		p.zones.define(c.value("TZID"), p.observances)
		p.observances = nil
	case "VCALENDAR":
		// Outlook's X-CALSTART and X-CALEND are no range: they only repeat its first and last event.
		for _, stated := range []coverage{p.published, times.stretch("X-CLIPSTART", "X-CLIPEND")} {
			if stated != nil {
				p.covers = append(p.covers, stated)
			}
		}
		p.published = nil
	}
	return times.err
}

// joinSeries gives each series the changes to its instances. A change that has
// no end keeps the series' length.
func joinSeries(events []*event) {
	series, changes := map[string]*event{}, map[string][]*event{}
	for _, e := range events {
		if e.replaces == nil && e.uid != "" {
			series[e.uid] = e
		}
	}
	for _, change := range events {
		e := series[change.uid]
		if change.replaces == nil || e == nil {
			continue
		}
		if alike := change.start.allDay == e.start.allDay; alike && !change.bounded() {
			change.length = e.lasts(utc)
		} else if !alike && change.inPlace && !change.free { // it cannot stand in for its instance
			continue
		}
		changes[e.uid] = append(changes[e.uid], change)
	}
	for _, e := range events {
		if e.replaces == nil {
			e.changes = changes[e.uid]
		}
	}
}
