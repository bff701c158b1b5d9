package icalendar

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	dateLayout = "20060102"
	timeLayout = "20060102T150405"
	day        = 24 * time.Hour
	longest    = 100_000 * day // nearly the most that a time.Duration holds
)

// moment is a time as a calendar writes it.
type moment struct {
	wall   time.Time // what the clock on the wall shows, kept as if it were UTC
	zone   zone      // nil floats: it is the owner's
	allDay bool
	inUTC  bool
}

func parseMoment(text string, in zone) (moment, error) {
	m, layout := moment{zone: in}, timeLayout
	digits, isUTC := strings.CutSuffix(text, "Z")
	if len(digits) == len(dateLayout) {
		m, layout = moment{allDay: true}, dateLayout
	} else if isUTC {
		m.zone, m.inUTC = utc, true
	}
	var err error
	if m.wall, err = time.Parse(layout, digits); err != nil {
		return m, fmt.Errorf("%.40q is not a date such as 20300115, or a time such as 20300115T140000", text)
	}
	return m, nil
}

func (m moment) at(wall time.Time) moment {
	m.wall = wall
	return m
}

func (m moment) timeOfDay() time.Duration { return m.wall.Sub(m.wall.Truncate(day)) }

func (m moment) zoneOr(owner zone) zone {
	if m.zone == nil {
		return owner
	}
	return m.zone
}

func (m moment) instant(owner zone) time.Time { return m.zoneOr(owner).instant(m.wall) }

// daysBetween counts whole days, and unlike Time.Sub does so past 292 years.
func daysBetween(from, to time.Time) int64 { return (to.Unix() - from.Unix()) / int64(day/time.Second) }

// duration has days, which follow the wall clock, and a rest, which is exact.
type duration struct {
	days  int
	exact time.Duration
}

var durationPattern = regexp.MustCompile(`^([+-]?)P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

func parseDuration(text string) (duration, error) {
	parts := durationPattern.FindStringSubmatch(text)
	if parts == nil || !strings.ContainsAny(text, "WDHMS") {
		return duration{}, fmt.Errorf("%.40q is not a duration such as PT1H30M", text)
	}
	number := func(part int) int {
		n, _ := strconv.Atoi(parts[1] + parts[part]) // a part that is left out is zero
		return n
	}
	exact := time.Duration(number(4))*time.Hour + time.Duration(number(5))*time.Minute + time.Duration(number(6))*time.Second
	return duration{days: 7*number(2) + number(3), exact: exact}, nil
}

// period is a start with an end, a length or neither.
type period struct {
	start  moment
	end    *moment
	length duration
}

func parsePeriod(text string, in zone) (p period, err error) {
	start, rest, bounded := strings.Cut(text, "/")
	if p.start, err = parseMoment(start, in); err != nil || !bounded {
		return p, err
	}
	if strings.Contains(rest, "P") {
		p.length, err = parseDuration(rest)
		return p, err
	}
	end, err := parseMoment(rest, in)
	p.end = &end
	return p, err
}

func (p period) bounded() bool { return p.end != nil || p.length != duration{} }

// lasts is how long each instance of the period is (RFC 5545 section 3.8.5.3).
func (p period) lasts(owner zone) duration {
	length := p.length
	switch {
	case p.end == nil:
	case p.start.allDay && p.end.allDay:
		length.days = int(daysBetween(p.start.wall, p.end.wall))
	default:
		length.exact = p.end.instant(owner).Sub(p.start.instant(owner))
	}
	if p.start.allDay && length == (duration{}) {
		length.days = 1
	}
	return length
}

// extent is at least how far the period runs from its start, in either direction.
func (p period) extent() time.Duration {
	length := p.lasts(utc)
	days := max(length.days, -length.days) + int(length.exact.Abs()/day) + 1
	return min(time.Duration(days), longest/day) * day
}
