package icalendar

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
)

const maxTransitions = 10_000

// horizon is how far rules are followed.
var horizon = time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)

// zone gives the offset from UTC at an instant.
type zone func(instant time.Time) time.Duration

func utc(time.Time) time.Duration { return 0 }

func zoneOf(location *time.Location) zone {
	return func(instant time.Time) time.Duration {
		_, seconds := instant.In(location).Zone()
		return time.Duration(seconds) * time.Second
	}
}

// instant is when the zone's clocks show wall. A time that they skip or repeat
// takes the offset from before the change (RFC 5545 section 3.3.5).
func (z zone) instant(wall time.Time) time.Time {
	before, after := z(wall.Add(-day)), z(wall.Add(day))
	if before != after && z(wall.Add(-before)) != before && z(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}

// zones finds the zones that one calendar names.
type zones struct {
	defined map[string]*ics.VTimezone
	found   map[string]zone
}

func newZones(calendar *ics.Calendar) *zones {
	z := &zones{defined: map[string]*ics.VTimezone{}, found: map[string]zone{}}
	for _, definition := range calendar.Timezones() {
		z.defined[strings.Trim(properties(definition.Properties).value("TZID"), `"`)] = definition
	}
	return z
}

func (z *zones) named(name string) (_ zone, err error) {
	if z.found[name] == nil {
		z.found[name], err = z.find(name)
	}
	return z.found[name], err
}

// find prefers the time zone database to the calendar's own definition, which is
// often out of date, except for a name as vague as "EST".
func (z *zones) find(name string) (zone, error) {
	if location := ics.WindowsTimezoneToIANA(name); location != nil {
		return zoneOf(location), nil
	}
	definition := z.defined[name]
	if location, err := time.LoadLocation(name); err == nil && name != "Local" && (definition == nil || strings.Contains(name, "/")) {
		return zoneOf(location), nil
	}
	if definition == nil {
		return nil, fmt.Errorf("the time zone %.80q is neither an IANA or Windows name nor defined in a VTIMEZONE", name)
	}
	defined, err := readZone(definition)
	if err != nil {
		return nil, fmt.Errorf("the time zone %.80q: %w", name, err)
	}
	return defined, nil
}

type transition struct {
	at       time.Time
	from, to time.Duration
}

func readZone(definition *ics.VTimezone) (zone, error) {
	var all []transition
	for _, observance := range definition.Components {
		var err error
		if all, err = appendTransitions(all, observance.UnknownPropertiesIANAProperties()); err != nil {
			return nil, err
		}
	}
	if all == nil {
		return nil, errors.New("it defines no offset")
	}
	slices.SortFunc(all, func(a, b transition) int { return a.at.Compare(b.at) })
	return func(instant time.Time) time.Duration {
		passed := sort.Search(len(all), func(i int) bool { return all[i].at.After(instant) })
		if passed == 0 {
			return all[0].from
		}
		return all[passed-1].to
	}, nil
}

// appendTransitions adds each time that a STANDARD or DAYLIGHT part comes into force.
func appendTransitions(all []transition, p properties) ([]transition, error) {
	from, errFrom := parseOffset(p.value("TZOFFSETFROM"))
	to, errTo := parseOffset(p.value("TZOFFSETTO"))
	// The onsets are written in the old offset, and repeat as an event does.
	onsets, err := readEvent(p, &zones{found: map[string]zone{}})
	if err := errors.Join(errFrom, errTo, err); err != nil {
		return nil, err
	}
	old := func(time.Time) time.Duration { return from }
	for onset := range onsets.instances(time.Time{}, horizon, old) {
		if all = append(all, transition{at: onset.start.instant(old), from: from, to: to}); len(all) > maxTransitions {
			return nil, errors.New("its offset changes too often")
		}
	}
	return all, nil
}

func parseOffset(text string) (time.Duration, error) {
	for _, layout := range []string{"-0700", "-070000"} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return zoneOf(parsed.Location())(parsed), nil
		}
	}
	return 0, fmt.Errorf("%.20q is not an offset such as +0100", text)
}
