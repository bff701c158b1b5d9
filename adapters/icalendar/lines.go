package icalendar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	ics "github.com/arran4/golang-ical"
)

const (
	maxValues     = 1_000_000 // components, time properties and items of their lists, in one source
	maxParameters = 32        // of one property; the library makes room for the whole line for each
)

var errNotCalendar = errors.New("it is not iCalendar: it does not begin with BEGIN:VCALENDAR")

// timeProperties are all that bear on when the owner is busy. The rest are never
// parsed, so a malformed title or address cannot spoil a calendar.
var timeProperties = []string{
	"BEGIN", "END", "UID", "DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "STATUS", "TRANSP",
	"X-MICROSOFT-CDO-BUSYSTATUS", "FREEBUSY", "TZID", "TZOFFSETFROM", "TZOFFSETTO", "X-CLIPSTART", "X-CLIPEND",
}

// component is what stands between a BEGIN and its END, without the components inside it.
type component struct {
	name string
	properties
}

// property is in upper case, apart from UIDs and the names of zones.
type property struct {
	name, value string
	zone        string // its TZID
	qualifier   string // its RANGE or FBTYPE
}

type properties []property

func (p properties) first(name string) property {
	if i := slices.IndexFunc(p, func(p property) bool { return p.name == name }); i >= 0 {
		return p[i]
	}
	return property{}
}

func (p properties) value(name string) string { return p.first(name).value }

// readComponents hands over each component at its end, so that a large calendar
// is never in memory as a tree.
func readComponents(content []byte, take func(component) error) error {
	var open []component
	for stream, values := ics.NewCalendarStream(bytes.NewReader(content)), 0; ; {
		line, number, err := stream.ReadLine()
		switch {
		case line != nil:
		case !errors.Is(err, io.EOF):
			return err
		case values == 0:
			return errNotCalendar
		case len(open) > 0:
			return fmt.Errorf("it is cut short: END:%.40s is missing", open[len(open)-1].name)
		default:
			return nil
		}
		p, err := readProperty(strings.TrimSpace(string(*line)))
		switch last := len(open) - 1; {
		case err != nil:
			return fmt.Errorf("line %d: %w", number, err)
		case p.value == "":
			continue
		case last < 0 && (p.name != "BEGIN" || p.value != "VCALENDAR"):
			return fmt.Errorf("line %d: %w", number, errNotCalendar)
		case p.name == "BEGIN":
			open = append(open, component{name: p.value})
		case p.name != "END":
			open[last].properties = append(open[last].properties, p)
		case p.value != open[last].name:
			return fmt.Errorf("line %d: END:%.40s is missing before it", number, open[last].name)
		default:
			if err := take(open[last]); err != nil {
				return err
			}
			open = open[:last]
			continue
		}
		if values += 1 + strings.Count(p.value, ","); values > maxValues {
			return errors.New("it has more than a million components, times and other values")
		}
	}
}

// readProperty is empty for a line that has no bearing on time.
func readProperty(line string) (property, error) {
	end := strings.IndexAny(line, ";:")
	if end < 0 {
		return property{}, nil
	}
	known := slices.Index(timeProperties, strings.ToUpper(strings.TrimSpace(line[:end])))
	if known < 0 {
		return property{}, nil
	}
	p := property{name: timeProperties[known]}
	if head := line[:strings.LastIndexByte(line, ':')+1]; head == "" {
		return p, fmt.Errorf("%s has no value", p.name)
	} else if strings.Count(head, ";")+strings.Count(head, ",") > maxParameters {
		return p, fmt.Errorf("%s has more than %d parameters", p.name, maxParameters)
	}
	parsed, _ := ics.ParseProperty(ics.ContentLine(p.name + line[end:])) // its errors may quote the whole line
	if parsed == nil {
		return p, fmt.Errorf("%s is malformed", p.name)
	}
	if p.value = strings.TrimSpace(parsed.Value); p.name != "UID" && p.name != "TZID" {
		p.value = strings.ToUpper(p.value)
	}
	for key, values := range parsed.ICalParameters {
		switch strings.ToUpper(key) {
		case "TZID":
			p.zone = strings.Join(values, ",") // Outlook leaves commas in a zone's name unquoted
		case "RANGE", "FBTYPE":
			p.qualifier = strings.ToUpper(strings.Join(values, ","))
		}
	}
	return p, nil
}
