package icalendar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	ics "github.com/arran4/golang-ical"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

// timeProperties are all that bear on when the owner is busy. The rest are never
// parsed, so a malformed title or address cannot spoil a calendar.
var timeProperties = []string{
	"BEGIN", "END", "UID", "DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID",
	"STATUS", "TRANSP", "X-MICROSOFT-CDO-BUSYSTATUS", "FREEBUSY", "TZID", "TZOFFSETFROM", "TZOFFSETTO",
}

// lineFilter gives the library only time properties, in upper case, and makes
// one calendar of several that were joined.
type lineFilter struct{ begun, ended int }

func (f *lineFilter) property(line ics.ContentLine) (*ics.BaseProperty, error) {
	text := strings.TrimSpace(string(line))
	end := strings.IndexAny(text, ";:")
	if end < 0 {
		return nil, ics.ErrPropertySkipped
	}
	name := strings.ToUpper(strings.TrimSpace(text[:end]))
	if !slices.Contains(timeProperties, name) {
		return nil, ics.ErrPropertySkipped
	}
	property, err := ics.ParseProperty(ics.ContentLine(name + text[end:]))
	if property == nil {
		return nil, errors.Join(fmt.Errorf("%s is malformed", name), err)
	}
	if property.Value = strings.TrimSpace(property.Value); name != "UID" && name != "TZID" {
		property.Value = strings.ToUpper(property.Value)
	}
	switch name + ":" + property.Value {
	case "BEGIN:VCALENDAR":
		if f.begun++; f.begun > 1 {
			return nil, ics.ErrPropertySkipped
		}
	case "END:VCALENDAR":
		f.ended++
		return nil, ics.ErrPropertySkipped
	}
	return property, nil
}

func parse(r io.Reader) (schedule, error) {
	limited := &io.LimitedReader{R: r, N: MaxSize + 1}
	content, err := io.ReadAll(textfile.UTF8(limited))
	if limited.N == 0 {
		return nil, fmt.Errorf("it is larger than %d MiB", MaxSize>>20)
	} else if err != nil {
		return nil, err
	}
	if !bytes.ContainsRune(content, '\n') {
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n"))
	}
	var filter lineFilter
	calendar, err := ics.ParseCalendarWithOptions(bytes.NewReader(content),
		ics.WithPropertyParser(filter.property), ics.WithUnknownPropertyHandler(ics.AcceptUnknownPropertyHandler))
	switch {
	case filter.begun == 0 && (err == nil || errors.Is(err, ics.ErrExpectedBegin)):
		return nil, errors.New("it is not iCalendar: it has no line BEGIN:VCALENDAR")
	case err != nil:
		return nil, err
	case filter.ended != filter.begun:
		return nil, errors.New("it is cut short: END:VCALENDAR is missing")
	}
	return readSchedule(calendar)
}

func readSchedule(calendar *ics.Calendar) (schedule, error) {
	zones := newZones(calendar)
	var events schedule
	changes := map[string][]*event{} // to single instances, by the UID of their series
	for _, component := range calendar.Components {
		switch component := component.(type) {
		case *ics.VEvent:
			e, err := readEvent(component.Properties, zones)
			if err != nil {
				return nil, fmt.Errorf("the event with UID %.80q: %w", properties(component.Properties).value("UID"), err)
			}
			if e.replaces != nil {
				changes[e.uid] = append(changes[e.uid], e)
			}
			events = append(events, e)
		case *ics.VBusy:
			periods, err := readFreeBusy(component.Properties, zones)
			if err != nil {
				return nil, err
			}
			events = append(events, periods...)
		}
	}
	for _, e := range events {
		if e.replaces == nil && e.uid != "" {
			e.follow(changes[e.uid])
		}
	}
	return events, nil
}

// properties are those of one component.
type properties []ics.IANAProperty

func (p properties) all(name string) (found properties) {
	for _, property := range p {
		if property.IANAToken == name && property.Value != "" {
			found = append(found, property)
		}
	}
	return found
}

func (p properties) value(name string) string {
	if found := p.all(name); found != nil {
		return found[0].Value
	}
	return ""
}

func parameter(property ics.IANAProperty, name string) string {
	for key, values := range property.ICalParameters {
		if strings.EqualFold(key, name) {
			return strings.Join(values, ",") // Outlook leaves commas in a zone's name unquoted
		}
	}
	return ""
}
