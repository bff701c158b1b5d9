package icalendar_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/icalendar"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/clocktest"
)

func Example() {
	calendar, _ := icalendar.New(icalendar.Config{Sources: []string{"testdata/week.ics"}})
	monday := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)
	busy, err := calendar.Busy(context.Background(), agentline.Interval{Start: monday, End: monday.AddDate(0, 0, 1)})
	fmt.Println(busy[0].Start.Format(time.Kitchen), "to", busy[0].End.Format(time.Kitchen), err)
	// Output: 9:00AM to 9:15AM <nil>
}

func TestAFeedIsCachedAndNeverStale(t *testing.T) {
	var fetches, unchanged atomic.Int32
	var down atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fetches.Add(1)
		switch {
		case down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case r.Header.Get("If-None-Match") == `"1"`:
			unchanged.Add(1)
			w.WriteHeader(http.StatusNotModified)
		default:
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, calendarOf(mondays))
		}
	}))
	defer server.Close()
	clock := clocktest.New()
	address := strings.Replace(server.URL, "https", "webcal", 1) + "/private-secret.ics"
	calendar, err := icalendar.New(icalendar.Config{Sources: []string{address}, Client: server.Client(), Now: clock.Now})
	require.NoError(t, err)
	after := func(wait time.Duration) ([]agentline.Interval, error) {
		clock.Advance(wait)
		return calendar.Busy(t.Context(), march(t, "UTC"))
	}

	for _, wait := range []time.Duration{0, time.Minute, 5 * time.Minute} {
		times, err := after(wait)
		require.NoError(t, err)
		assert.Len(t, times, 5)
	}
	assert.EqualValues(t, 2, fetches.Load())
	assert.EqualValues(t, 1, unchanged.Load())

	down.Store(true)
	for _, wait := range []time.Duration{5 * time.Minute, time.Second} {
		_, err = after(wait)
		assert.ErrorContains(t, err, "502")
	}
	assert.EqualValues(t, 3, fetches.Load())

	down.Store(false)
	times, err := after(time.Minute)
	require.NoError(t, err)
	assert.Len(t, times, 5)

	server.Close()
	_, err = after(time.Hour)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "secret")
}

func TestAFileIsReadAgainWhenItChanges(t *testing.T) {
	calendar, path := open(t, calendarOf())
	times, err := calendar.Busy(t.Context(), march(t, "UTC"))
	require.NoError(t, err)
	assert.Empty(t, times)

	require.NoError(t, os.WriteFile(path, []byte(calendarOf(mondays)), 0o600))
	times, err = calendar.Busy(t.Context(), march(t, "UTC"))
	require.NoError(t, err)
	assert.Len(t, times, 5)

	require.NoError(t, os.Remove(path))
	_, err = calendar.Busy(t.Context(), march(t, "UTC"))
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestAMeetingDownloadsAsOneEventWhateverItsTopic(t *testing.T) {
	start := time.Date(2027, time.March, 2, 14, 0, 0, 0, time.UTC)
	file := string(icalendar.Encode(agentline.Meeting{
		Interval: agentline.Interval{Start: start, End: start.Add(time.Hour)}, BookedAt: start, TaskID: "task_capability",
		Topic: "a, b\r\nSTATUS:CANCELLED\u202e" + strings.Repeat("é", 100), OnBehalfOf: "<a href=x>",
	}))
	assert.Contains(t, strings.ReplaceAll(file, "\r\n ", ""), `SUMMARY:a\, b STATUS:CANCELLED[U+202E]`)
	assert.NotContains(t, file, "<a")
	assert.NotContains(t, file, "capability")
	for line := range strings.SplitSeq(file, "\r\n") {
		assert.LessOrEqual(t, len(line), 75)
	}
	got, err := busy(t, file, march(t, "UTC"))
	require.NoError(t, err)
	assert.Equal(t, "02 14:00 1", got)
}

// BenchmarkTenYears has 20,000 single events and 200 series that never end.
func BenchmarkTenYears(b *testing.B) {
	var events []string
	for i := range 20_200 {
		start := time.Date(2017, time.June, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 260 * time.Minute)
		event := "DTSTART;TZID=Europe/London:" + start.Format("20060102T150405") + "|DURATION:PT30M|DESCRIPTION:" + strings.Repeat("words ", 60)
		if i%101 == 0 {
			event += "|RRULE:FREQ=WEEKLY"
		}
		events = append(events, event)
	}
	cached, path := open(b, calendarOf(events...))
	span := march(b, "Europe/London")
	ask := func(b *testing.B, calendar *icalendar.Calendar) {
		_, err := calendar.Busy(b.Context(), span)
		require.NoError(b, err)
	}
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			fresh, _ := icalendar.New(icalendar.Config{Sources: []string{path}})
			ask(b, fresh)
		}
	})
	b.Run("cached", func(b *testing.B) {
		ask(b, cached)
		for b.Loop() {
			ask(b, cached)
		}
	})
}
