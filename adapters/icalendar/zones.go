package icalendar

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"
)

const maxZones = 1000 // that one source names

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

// wall is what the zone's clocks show at an instant.
func (z zone) wall(instant time.Time) time.Time { return instant.UTC().Add(z(instant)) }

// zones finds the zones that one source names. A VTIMEZONE may follow its use, so
// none of them works before resolve.
type zones struct {
	defined map[string][]properties // the STANDARD and DAYLIGHT parts
	used    map[string]*zone
	budget
}

func newZones() *zones {
	return &zones{defined: map[string][]properties{}, used: map[string]*zone{}, budget: budget{maxSteps: zoneSteps}}
}

func (z *zones) define(name string, observances []properties) {
	z.defined[strings.Trim(name, `"`)] = observances
}

func (z *zones) named(name string) (zone, error) {
	found := z.used[name]
	if found == nil {
		if len(z.used) == maxZones {
			return nil, fmt.Errorf("the calendar names more than %d time zones", maxZones)
		}
		found = new(zone(utc))
		z.used[name] = found
	}
	return func(instant time.Time) time.Duration { return (*found)(instant) }, nil
}

func (z *zones) resolve() (err error) {
	for _, name := range slices.Sorted(maps.Keys(z.used)) {
		if *z.used[name], err = z.find(name); err != nil {
			return err
		}
	}
	return nil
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
	defined, err := z.read(definition)
	if err != nil {
		return nil, fmt.Errorf("the time zone %.80q: %w", name, err)
	}
	return defined, nil
}

type transition struct {
	at       time.Time
	from, to time.Duration
}

func (z *zones) read(observances []properties) (zone, error) {
	var all []transition
	for _, observance := range observances {
		var err error
		if all, err = z.appendTransitions(all, observance); err != nil {
			return nil, err
		}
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
func (z *zones) appendTransitions(all []transition, p properties) ([]transition, error) {
	from, errFrom := parseOffset(p.value("TZOFFSETFROM"))
	to, errTo := parseOffset(p.value("TZOFFSETTO"))
	// The onsets are written in the old offset, and repeat as an event does.
	onsets, err := readEvent(p, newZones())
	if err := errors.Join(errFrom, errTo, err); err != nil {
		return nil, err
	}
	old := func(time.Time) time.Duration { return from }
	for onset := range onsets.instances(time.Unix(0, 0).UTC(), horizon, old, &z.budget) {
		all = append(all, transition{at: onset.start.instant(old), from: from, to: to})
	}
	return all, z.err()
}

func parseOffset(text string) (time.Duration, error) {
	for _, layout := range []string{"-0700", "-070000"} {
		if parsed, err := time.Parse(layout, text); err == nil {
			return zoneOf(parsed.Location())(parsed), nil
		}
	}
	return 0, fmt.Errorf("%.20q is not an offset such as +0100", text)
}
