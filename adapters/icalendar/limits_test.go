package icalendar_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/icalendar"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/sizetest"
)

func zonesWith(rule string) func(n int) string {
	return func(n int) string {
		var zones strings.Builder
		for i := range n {
			fmt.Fprintf(&zones, "BEGIN:VTIMEZONE|TZID:z%d|BEGIN:STANDARD|DTSTART:19700101T000000|%sTZOFFSETFROM:+0100|TZOFFSETTO:+0100|END:STANDARD|END:VTIMEZONE|", i, rule)
			fmt.Fprintf(&zones, "BEGIN:VEVENT|DTSTART;TZID=z%d:20270302T090000|END:VEVENT|", i)
		}
		return zones.String()
	}
}

func TestLimits(t *testing.T) {
	sizetest.Large(t)
	const start = "DTSTART:20270302T090000Z|DURATION:PT1H"
	for cause, test := range map[string]struct {
		limit int
		event func(n int) string
	}{
		"larger than 32 MiB": {icalendar.MaxSize, func(n int) string {
			return start + "|SUMMARY:" + strings.Repeat("x", n-len(calendarOf(start+"|SUMMARY:")))
		}},
		"a million components": {1_000_000, func(n int) string { return start + "|EXDATE:" + strings.Repeat("20200101,", n-6) + "20200101" }},
		"32 parameters":        {32, func(n int) string { return "DTSTART" + strings.Repeat(";X-A=b", n) + ":20270302" }},
		"20000 recurrence":     {20_000, func(n int) string { return "DTSTART:20300101" + strings.Repeat("|RRULE:FREQ=DAILY", n) }},
		"100 values":           {100, func(n int) string { return start + "|RRULE:FREQ=YEARLY;BYMONTH=3" + strings.Repeat(",3", n-2) }},
		"INTERVAL is over":     {10_000, func(n int) string { return fmt.Sprint(start, "|RRULE:FREQ=DAILY;INTERVAL=", n) }},
		"before the year 1000": {0, func(n int) string { return fmt.Sprintf("DTSTART:%04d0302|RRULE:FREQ=YEARLY", 1000-n) }},
		"a million times":      {1_000_000, func(n int) string { return fmt.Sprint("DTSTART:19000301T090000Z|RRULE:FREQ=HOURLY;COUNT=", n) }},
		"100000 events":        {100_000, func(n int) string { return start + "|RDATE:20270303" + strings.Repeat(",20270303", n-2) }},
		// Each searches 136,000 days in vain, with a weight of 49.
		"20 million steps": {2, func(n int) string {
			return start + strings.Repeat("|RRULE:FREQ=DAILY;BYMONTHDAY=30;BYMONTH=2"+strings.Repeat(",2", 46), n)
		}},
		"1000 time zones": {1000, zonesWith("")},
		// Each is followed for 230 years, with a weight of 100.
		"100 million steps": {11, zonesWith("RRULE:FREQ=YEARLY;BYMONTH=1" + strings.Repeat(",1", 98) + "|")},
	} {
		t.Run(cause, func(t *testing.T) {
			ask := func(n int) error {
				calendar, _ := open(t, calendarOf(test.event(n)))
				_, err := calendar.Busy(t.Context(), march(t, "UTC"))
				return err
			}
			assert.NoError(t, ask(test.limit))
			assert.ErrorContains(t, ask(test.limit+1), cause)
		})
	}
}

func TestTheLimitOfTime(t *testing.T) {
	calendar, _ := open(t, calendarOf("DTSTART:20261231|RRULE:FREQ=YEARLY"))
	end := time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)
	lastDay := agentline.Interval{Start: end.AddDate(0, 0, -1), End: end}
	times, err := calendar.Busy(t.Context(), lastDay)
	require.NoError(t, err)
	assert.Equal(t, []agentline.Interval{lastDay}, times)
	_, err = calendar.Busy(t.Context(), agentline.Interval{Start: end, End: end.Add(time.Second)})
	assert.ErrorContains(t, err, "until 2200")
}

// slowFeed says that nothing is there, after a while.
type slowFeed time.Duration

func (s slowFeed) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-time.After(time.Duration(s)):
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(calendarOf()))}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

func TestTheLimitOnAFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for wait, want := range map[time.Duration]error{20*time.Second - 1: nil, 20*time.Second + 1: context.DeadlineExceeded} {
			calendar, err := icalendar.New(icalendar.Config{Sources: []string{"https://calendar.example"}, Client: &http.Client{Transport: slowFeed(wait)}})
			require.NoError(t, err)
			_, err = calendar.Busy(t.Context(), march(t, "UTC"))
			assert.ErrorIs(t, err, want)
		}
	})
}
