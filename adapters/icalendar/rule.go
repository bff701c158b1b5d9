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

const (
	maxRuleValues = 100
	maxInterval   = 10_000

	// The library cannot be stopped while it searches, as for 30 February, until the
	// year 9999. So rules are followed this many years on, a multiple of the 400
	// after which dates and weekdays repeat.
	yearsAhead = 7600
)

// searchEnd is where the library gives up, in our years.
var searchEnd = time.Date(10_000-yearsAhead, time.January, 1, 0, 0, 0, 0, time.UTC)

// rule is an RRULE. It is followed on the wall clock, so that 09:00 stays 09:00
// when daylight saving begins.
type rule struct {
	options rrule.ROption
	start   moment
	until   *moment
	weight  int64 // the steps that searching one day counts for
}

func parseRule(text string, start moment) (r rule, err error) {
	values := strings.Count(text, "=") + strings.Count(text, ",")
	if values > maxRuleValues {
		return r, fmt.Errorf("it has more than %d values", maxRuleValues)
	}
	var parts []string
	for part := range strings.SplitSeq(strings.ReplaceAll(text, " ", ""), ";") {
		switch name, value, _ := strings.Cut(part, "="); {
		case value == "", strings.HasPrefix(name, "X-"), part == "RSCALE=GREGORIAN":
		case name == "UNTIL":
			until, err := parseMoment(value, start.zone)
			if err != nil {
				return r, err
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
	if err := checkRule(*options, start); err != nil {
		return r, err
	}
	options.Dtstart = start.wall
	checked, err := rrule.NewRRule(*options)
	if err != nil {
		return r, err
	}
	r.options, r.start = checked.Options, start // which spell out the month and day that the start implies
	r.weight = int64(values - 1 + max(len(options.Byhour), 1)*max(len(options.Byminute), 1))
	return r, nil
}

// checkRule refuses what no calendar program writes, and the library gets wrong or never ends on.
func checkRule(o rrule.ROption, start moment) error {
	numbered := 0
	for _, weekday := range o.Byweekday {
		if n := max(weekday.N(), -weekday.N()); n > 5 && (o.Freq == rrule.MONTHLY || o.Bymonth != nil) || n > 52 {
			return errors.New("BYDAY counts more weeks than there are")
		} else if n > 0 {
			numbered++
		}
	}
	switch {
	case numbered > 0 && numbered < len(o.Byweekday):
		return errors.New("BYDAY with both numbered and plain days is not supported")
	case o.Freq > rrule.HOURLY || o.Freq == rrule.HOURLY && (o.Byhour != nil || o.Bysetpos != nil):
		return errors.New("of rules finer than a day, only FREQ=HOURLY without BYHOUR or BYSETPOS is supported")
	case o.Byeaster != nil || len(o.Bysecond) > 1:
		return errors.New("BYEASTER, and BYSECOND with several values, are not supported")
	case o.Interval > maxInterval:
		return fmt.Errorf("its INTERVAL is over %d", maxInterval)
	case start.wall.Year() < 1000:
		return errors.New("it starts before the year 1000")
	}
	return nil
}

// walls yields the rule's wall-clock times up to last, unless the budget runs out.
// It may leave out those before first.
func (r rule) walls(first, last time.Time, owner zone, spent *budget) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		until, in := r.end(owner), r.start.zoneOr(owner)
		if until.Add(day).Before(first) || last.Before(r.start.wall) {
			return
		}
		// COUNT and UNTIL are kept from the library, so that each answer shows how far it searched.
		options, reached := r.options, r.skipTo(first)
		options.Count, options.Dtstart, options.Until = 0, reached.AddDate(yearsAhead, 0, 0), searchEnd.AddDate(yearsAhead, 0, 0)
		if spent.steps += r.weight * daysAtOnce[options.Freq]; spent.err() != nil {
			return
		}
		expanded, _ := rrule.NewRRule(options) // checked by parseRule
		next := expanded.Iterator()
		for n := 0; n < r.options.Count || r.options.Count == 0; n++ {
			wall, found := next()
			if wall = wall.AddDate(-yearsAhead, 0, 0); !found {
				wall = searchEnd
			}
			spent.steps += r.weight * max(daysBetween(reached.Truncate(day), wall), 0)
			if reached = wall; !found || wall.After(last) || r.until != nil && in.instant(wall).After(until) {
				return
			}
			if spent.repeats++; spent.err() != nil || !yield(wall) {
				return
			}
		}
	}
}

// daysAtOnce is how many days the library works out before it gives its first time.
var daysAtOnce = map[rrule.Frequency]int64{rrule.YEARLY: 366, rrule.MONTHLY: 31, rrule.WEEKLY: 7, rrule.DAILY: 1, rrule.HOURLY: 1}

// end is the last instant at which an instance may start. UNTIL should be of the
// same kind as DTSTART. Where it is not, the latest reading is never wrongly free.
func (r rule) end(owner zone) time.Time {
	if r.until == nil {
		return searchEnd
	}
	until := *r.until
	if until.allDay {
		until = r.start.at(until.wall.Add(day - time.Second))
	}
	readings := []time.Time{until.instant(owner)}
	if r.start.zone == nil || r.start.inUTC && r.until.allDay {
		readings = append(readings, owner.instant(until.wall))
	}
	if r.start.allDay {
		readings = append(readings, owner.instant(slices.MaxFunc(until.days(owner), time.Time.Compare)))
	}
	return slices.MaxFunc(readings, time.Time.Compare)
}

// skipTo returns a later start, not after first, that gives the same times from there on.
func (r rule) skipTo(first time.Time) time.Time {
	start, interval := r.start.wall, r.options.Interval
	if r.options.Count > 0 || !start.Before(first) {
		return start
	}
	if r.options.Freq >= rrule.WEEKLY {
		step := 7 * interval
		return start.AddDate(0, 0, max(int(daysBetween(start, first))/step-1, 0)*step)
	}
	month := start.Month()
	if r.options.Freq == rrule.YEARLY {
		month, interval = time.January, 12*interval
	}
	before := first.Add(-day) // so that the time of day does not matter
	months := (12*(before.Year()-start.Year()) + int(before.Month()-month)) / interval * interval
	if months <= 0 {
		return start
	}
	return time.Date(start.Year(), month+time.Month(months), 1, 0, 0, 0, 0, time.UTC).Add(r.start.timeOfDay())
}
