package icalendar

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

// rule is an RRULE. It is followed on the wall clock, so that 09:00 stays 09:00
// when daylight saving begins.
type rule struct {
	options rrule.ROption
	until   *moment
	occurs  bool // found out once, since the library searches for 30 February until the year 9999
	floats  bool // its event has no zone
}

func parseRule(text string, start moment) (rule, error) {
	r, err := readRule(text, start)
	if err != nil {
		return r, fmt.Errorf("RRULE %.120q: %w", text, err)
	}
	return r, nil
}

func readRule(text string, start moment) (r rule, err error) {
	var parts []string
	for part := range strings.SplitSeq(strings.ReplaceAll(text, " ", ""), ";") {
		switch name, value, _ := strings.Cut(part, "="); {
		case value == "", strings.HasPrefix(name, "X-"), part == "RSCALE=GREGORIAN":
		case name == "UNTIL":
			until, err := parseMoment(value, start.zone)
			if err != nil {
				return r, err
			}
			if until.allDay {
				until = start.at(until.wall.Add(day - time.Second))
			}
			r.until = &until
		default:
			parts = append(parts, part)
		}
	}
	options, err := rrule.StrToROption(strings.Join(parts, ";"))
	if err != nil {
		return r, err
	}
	// No calendar program writes these, and the library can search for ever on some.
	if options.Freq > rrule.HOURLY || options.Freq == rrule.HOURLY && (options.Byhour != nil || options.Bysetpos != nil) {
		return r, errors.New("of rules finer than a day, only FREQ=HOURLY without BYHOUR or BYSETPOS is supported")
	}
	if options.Interval > 10_000 || options.Byeaster != nil || len(options.Byminute) > 60 || len(options.Bysecond) > 1 || len(options.Byhour) > 24 {
		return r, errors.New("it is beyond what a calendar needs")
	}
	for _, weekday := range options.Byweekday {
		if n := weekday.N(); max(n, -n) > 5 && (options.Freq == rrule.MONTHLY || options.Bymonth != nil) || max(n, -n) > 52 {
			return r, errors.New("BYDAY counts more weeks than there are")
		}
	}
	// The library would keep only the days that are both.
	numbered := func(weekday rrule.Weekday) bool { return weekday.N() != 0 }
	if slices.ContainsFunc(options.Byweekday, numbered) && len(slices.DeleteFunc(slices.Clone(options.Byweekday), numbered)) > 0 {
		return r, errors.New("BYDAY with both numbered and plain days is not supported")
	}
	if start.wall.Year() < 1000 {
		return r, errors.New("it starts before the year 1000")
	}
	r.options, r.floats = *options, start.zone == nil
	r.options.Dtstart = start.wall
	expanded, err := rrule.NewRRule(r.options)
	if err == nil {
		_, r.occurs = expanded.Iterator()()
	}
	return r, err
}

// walls yields the rule's wall-clock times up to last. It may leave out those before first.
func (r rule) walls(first, last time.Time, in, owner zone) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		options := r.options
		options.Until = last
		var until time.Time
		if r.until != nil {
			until = r.until.instant(owner)
			// A series with no zone should not end in UTC, but programs write that, some
			// meaning the instant and some the wall clock. The later is never wrongly free.
			if onTheWall := owner.instant(r.until.wall); r.floats && onTheWall.After(until) {
				until = onTheWall
			}
			if latest := until.Add(day); latest.Before(last) {
				options.Until = latest
			}
		}
		if !r.occurs || options.Until.Before(first) || options.Until.Before(options.Dtstart) {
			return
		}
		options.Dtstart = r.skipTo(first)
		expanded, _ := rrule.NewRRule(options) // checked by readRule
		next := expanded.Iterator()
		for wall, ok := next(); ok; wall, ok = next() {
			if r.until != nil && in.instant(wall).After(until) || !yield(wall) {
				return
			}
		}
	}
}

// skipTo returns a later start, still before first, that gives the same times from there on.
func (r rule) skipTo(first time.Time) time.Time {
	start, step := r.options.Dtstart, time.Duration(max(r.options.Interval, 1))*7*day
	if r.options.Count > 0 || r.options.Freq < rrule.WEEKLY || !start.Before(first) {
		return start
	}
	return start.Add(max(first.Sub(start)/step-1, 0) * step)
}
