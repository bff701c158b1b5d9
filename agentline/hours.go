package agentline

import (
	"fmt"
	"slices"
	"time"
)

// TimeOfDay is minutes after midnight. As text it is "09:30", up to "24:00".
type TimeOfDay int

const endOfDay TimeOfDay = 24 * 60

func (t TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d", t/60, t%60) }

// MarshalText implements encoding.TextMarshaler.
func (t TimeOfDay) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	if string(text) == endOfDay.String() {
		*t = endOfDay
		return nil
	}
	clock, err := time.Parse("15:04", string(text))
	if err != nil {
		return invalidf("%.20q is not a time such as 09:30", text)
	}
	*t = TimeOfDay(clock.Hour()*60 + clock.Minute())
	return nil
}

// on is this reading of the wall clock, days after the date of day.
func (t TimeOfDay) on(day time.Time, days int) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day()+days, 0, int(t), 0, 0, day.Location())
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" { // which would differ between replicas
		return nil, invalidf("%.80q is not a time zone such as Europe/London", name)
	}
	return zone, nil
}

// WorkingHours is when the owner takes meetings.
type WorkingHours struct {
	Days     []time.Weekday `json:"days"`
	Start    TimeOfDay      `json:"start"`
	End      TimeOfDay      `json:"end"`
	TimeZone string         `json:"timeZone"` // an IANA name; empty is UTC
}

func (l *Line) hours(s *settings) WorkingHours {
	switch {
	case s.Hours != nil:
		return *s.Hours
	case l.config.Builtins != nil && l.config.Builtins.Hours != nil:
		return *l.config.Builtins.Hours
	}
	weekdays := []time.Weekday{time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday}
	return WorkingHours{Days: weekdays, Start: 9 * 60, End: 17 * 60, TimeZone: "UTC"}
}

func (h WorkingHours) validate() error {
	if h.Start < 0 || h.End <= h.Start || h.End > endOfDay {
		return invalidf("working hours must end after they start, on the same day")
	}
	if slices.ContainsFunc(h.Days, func(day time.Weekday) bool { return day < time.Sunday || day > time.Saturday }) {
		return invalidf("a working day is from 0 (Sunday) to 6 (Saturday)")
	}
	_, err := loadZone(h.TimeZone)
	return err
}

// periods lists the working period of each day that overlaps span.
func (h WorkingHours) periods(span Interval) ([]Interval, error) {
	zone, err := loadZone(h.TimeZone)
	if err != nil {
		return nil, err
	}
	var periods []Interval
	for first, days := span.Start.In(zone), 0; h.Start.on(first, days).Before(span.End); days++ {
		period := Interval{Start: h.Start.on(first, days), End: h.End.on(first, days)}
		if slices.Contains(h.Days, (first.Weekday()+time.Weekday(days))%7) && period.overlaps(span) {
			periods = append(periods, period)
		}
	}
	return periods, nil
}

// Presence is what the owner says about being reachable.
type Presence struct {
	// Published puts the rest in the public manifest.
	Published      bool       `json:"published"`
	AcceptingCalls bool       `json:"acceptingCalls"`
	Reachable      bool       `json:"reachable"`
	Quiet          QuietHours `json:"quiet"`
}

// QuietHours is the time of each day when only urgent calls alert the owner. It
// may span midnight. With Start equal to End there is none.
type QuietHours struct {
	Start    TimeOfDay `json:"start"`
	End      TimeOfDay `json:"end"`
	TimeZone string    `json:"timeZone"` // an IANA name; empty is UTC
}

// Until returns the end of the quiet period that now is in, if it is in one.
func (q QuietHours) Until(now time.Time) (end time.Time, quiet bool) {
	zone, err := loadZone(q.TimeZone)
	if err != nil {
		return time.Time{}, false
	}
	overnight := 0
	if q.End < q.Start {
		overnight = 1
	}
	for _, days := range []int{-1, 0} {
		start, end := q.Start.on(now.In(zone), days), q.End.on(now.In(zone), days+overnight)
		if !now.Before(start) && now.Before(end) {
			return end.UTC(), true
		}
	}
	return time.Time{}, false
}

func (q QuietHours) validate() error {
	if min(q.Start, q.End) < 0 || max(q.Start, q.End) > endOfDay {
		return invalidf("quiet hours are between 00:00 and 24:00")
	}
	_, err := loadZone(q.TimeZone)
	return err
}
