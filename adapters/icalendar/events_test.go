package icalendar_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/frontdesk/frontdesk/adapters/icalendar"
	"github.com/frontdesk/frontdesk/agentline"
)

// march is that month of 2027, in which America changes its clocks on the 14th and Europe on the 28th.
func march(t testing.TB, zone string) agentline.Interval {
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	start := time.Date(2027, time.March, 1, 0, 0, 0, 0, location)
	return agentline.Interval{Start: start, End: start.AddDate(0, 1, 0)}
}

func open(t testing.TB, content string) (*icalendar.Calendar, string) {
	path := filepath.Join(t.TempDir(), "calendar.ics")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	calendar, err := icalendar.New(icalendar.Config{Sources: []string{path}})
	require.NoError(t, err)
	return calendar, path
}

// busy words each busy time as its day and time in UTC, and its length.
func busy(t testing.TB, content string, span agentline.Interval) (string, error) {
	calendar, _ := open(t, content)
	times, err := calendar.Busy(t.Context(), span)
	var words []string
	for _, i := range times {
		words = append(words, i.Start.Format("02 15:04 ")+strings.TrimSuffix(strings.TrimSuffix(i.End.Sub(i.Start).String(), "0s"), "h0m"))
	}
	return strings.Join(words, ", "), err
}

// calendarOf makes a file from events whose lines are separated by "|".
func calendarOf(events ...string) string {
	lines := []string{"BEGIN:VCALENDAR"}
	for _, event := range events {
		if !strings.HasPrefix(event, "BEGIN:") {
			event = "BEGIN:VEVENT|UID:one|" + event + "|END:VEVENT"
		}
		lines = append(lines, event)
	}
	return strings.ReplaceAll(strings.Join(lines, "|")+"|END:VCALENDAR|", "|", "\r\n")
}

const (
	mondays     = "DTSTART;TZID=Europe/London:20270301T090000|DURATION:PT1H|RRULE:FREQ=WEEKLY"
	outlookZone = `BEGIN:VTIMEZONE|TZID:(UTC+01:00) Amsterdam\, Berlin|` +
		"BEGIN:STANDARD|DTSTART:16010101T030000|TZOFFSETFROM:+0200|TZOFFSETTO:+0100|RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10|END:STANDARD|" +
		"BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETFROM:+0100|TZOFFSETTO:+0200|RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3|END:DAYLIGHT|END:VTIMEZONE"
)

func TestWhatRealExportsContain(t *testing.T) {
	for name, test := range map[string]struct {
		events []string
		want   string // for an owner in New York; a bare length is in hours
	}{
		"daylight saving":                 {[]string{mondays}, "01 09:00 1, 08 09:00 1, 15 09:00 1, 22 09:00 1, 29 08:00 1"},
		"count":                           {[]string{mondays + ";COUNT=2;"}, "01 09:00 1, 08 09:00 1"},
		"until an instant":                {[]string{"DTSTART;TZID=Asia/Tokyo:20270302T080000|DURATION:PT1H|RRULE:FREQ=DAILY;UNTIL=20270302T230000Z"}, "01 23:00 1, 02 23:00 1"},
		"until a date":                    {[]string{mondays + ";UNTIL=20270308"}, "01 09:00 1, 08 09:00 1"},
		"days until UTC":                  {[]string{"DTSTART;VALUE=DATE:20270301|RRULE:FREQ=WEEKLY;UNTIL=20270308T000000Z"}, "01 05:00 24, 08 05:00 24"},
		"moved with no end":               {[]string{mondays + ";COUNT=2", "RECURRENCE-ID:20270308T090000Z|DTSTART:20270309T140000Z", "RECURRENCE-ID:20270301T090000Z"}, "01 09:00 1, 09 14:00 1"},
		"out of office":                   {[]string{mondays + ";COUNT=1|TRANSP:TRANSPARENT|X-MICROSOFT-CDO-BUSYSTATUS:OOF"}, "01 09:00 1"},
		"a day that never is":             {[]string{"DTSTART:20270302T090000Z|DURATION:PT1H|RRULE:FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"}, "02 09:00 1"},
		"exceptions":                      {[]string{mondays + "|EXDATE:20270329T080000Z,20270301T090000Z|EXDATE;VALUE=DATE:20270308|EXDATE:20270315T090000"}, "22 09:00 1"},
		"added dates":                     {[]string{"DTSTART:20260101T100000Z|DURATION:PT1H|RDATE;VALUE=DATE:20270302|RDATE;VALUE=PERIOD:20270303T120000Z/PT2H"}, "02 10:00 1, 03 12:00 2"},
		"moved":                           {[]string{"RECURRENCE-ID:20270308T090000Z|DTSTART:20270309T140000Z|DTEND:20270309T160000Z", mondays + ";COUNT=2"}, "01 09:00 1, 09 14:00 2"},
		"moved into view":                 {[]string{mondays + ";INTERVAL=9", "RECURRENCE-ID:20270503T080000Z|DTSTART:20270310T140000Z|DURATION:PT1H"}, "01 09:00 1, 10 14:00 1"},
		"one cancelled":                   {[]string{mondays + ";COUNT=2", "RECURRENCE-ID;TZID=Europe/London:20270301T090000|STATUS:CANCELLED"}, "08 09:00 1"},
		"this and future":                 {[]string{mondays + ";COUNT=3", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270308T090000Z|DTSTART:20270309T100000Z|DURATION:PT2H"}, "01 09:00 1, 09 10:00 2, 16 10:00 2"},
		"free":                            {[]string{mondays + "|TRANSP:TRANSPARENT", mondays + "|STATUS:CANCELLED", mondays + "|X-MICROSOFT-CDO-BUSYSTATUS:FREE"}, ""},
		"tentative":                       {[]string{mondays + ";COUNT=1|STATUS:TENTATIVE"}, "01 09:00 1"},
		"a short day":                     {[]string{"DTSTART;VALUE=DATE:20270314"}, "14 05:00 23"},
		"several days":                    {[]string{"DTSTART;VALUE=DATE:20270227|DTEND;VALUE=DATE:20270302"}, "27 05:00 72"},
		"all-day exceptions":              {[]string{"DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=3|EXDATE;TZID=Asia/Tokyo:20270301T000000|EXDATE:20270302T050000Z"}, "03 05:00 24"},
		"Tokyo's midnight":                {[]string{"DTSTART:20270302|RRULE:FREQ=WEEKLY;COUNT=2|EXDATE:20270301T150000Z"}, "09 05:00 24"},
		"Denver's midnight":               {[]string{"DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=2|EXDATE:20270302T070000Z"}, "01 05:00 24"},
		"Azores' midnight":                {[]string{"DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=2", "RECURRENCE-ID:20270302T010000Z|DTSTART:20270305"}, "01 05:00 24, 05 05:00 24"},
		"either of two days":              {[]string{"DTSTART:20270301|RRULE:FREQ=DAILY;COUNT=2|EXDATE:20270301T150000Z"}, "01 05:00 24, 02 05:00 24"},
		"until Tokyo's day":               {[]string{"DTSTART:20270301|RRULE:FREQ=WEEKLY;UNTIL=20270307T150000Z"}, "01 05:00 24, 08 05:00 24"},
		"adding Denver's day":             {[]string{"DTSTART:20270301|RDATE:20270303T070000Z"}, "01 05:00 24, 03 05:00 24"},
		"a date, in UTC":                  {[]string{"DTSTART:20270302T010000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=2|EXDATE:20270301"}, "09 01:00 1"},
		"either evening":                  {[]string{"DTSTART:20270302T010000Z|DURATION:PT1H|RRULE:FREQ=DAILY;UNTIL=20270302|EXDATE:20270302"}, "02 01:00 1, 03 01:00 1"},
		"the same noon":                   {[]string{"DTSTART:20270302T170000Z|DURATION:PT1H|RRULE:FREQ=DAILY;COUNT=2|EXDATE:20270302"}, "03 17:00 1"},
		"future, over a change of clocks": {[]string{"DTSTART:20270313T090000|DURATION:PT1H|RRULE:FREQ=WEEKLY;COUNT=2", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270313T090000|DTSTART:20270315T090000"}, "15 13:00 1, 22 13:00 1"},
		"future days":                     {[]string{"DTSTART:20270301|RRULE:FREQ=WEEKLY;COUNT=2", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270301T070000Z|DTSTART:20270302"}, "02 05:00 24, 09 05:00 24"},
		"a change of title":               {[]string{"DTSTART:20270301|RRULE:FREQ=WEEKLY;COUNT=2", "RECURRENCE-ID:20270301T050000Z"}, "01 05:00 24, 08 05:00 24"},
		"a birthday":                      {[]string{"DTSTART:16040302|RRULE:FREQ=YEARLY"}, "02 05:00 24"},
		"a zone defined later":            {[]string{`DTSTART;TZID="(UTC+01:00) Amsterdam, Berlin":20270327T090000|DURATION:PT1H`, outlookZone}, "27 08:00 1"},
		"floating":                        {[]string{"DTSTART:20270313T090000|DTEND:20270313T100000|RRULE:FREQ=DAILY;COUNT=2"}, "13 14:00 1, 14 13:00 1"},
		"a skipped time":                  {[]string{"DTSTART;TZID=America/New_York:20270314T023000|DURATION:PT1H"}, "14 07:30 1"},
		"a Windows name":                  {[]string{`DTSTART;TZID="Pacific Standard Time":20270315T090000|DURATION:PT1H`}, "15 16:00 1"},
		"a zone of its own":               {[]string{outlookZone, `DTSTART;TZID="(UTC+01:00) Amsterdam, Berlin":20270327T090000|DURATION:PT1H|RRULE:FREQ=DAILY;COUNT=2`}, "27 08:00 1, 28 07:00 1"},
		"a flight":                        {[]string{"DTSTART;TZID=Europe/London:20270302T100000|DTEND;TZID=America/New_York:20270302T130000"}, "02 10:00 8"},
		"an old series":                   {[]string{"DTSTART:19990104T090000Z|DURATION:PT1H|RRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO"}, "08 09:00 1, 22 09:00 1"},
		"last working day":                {[]string{"DTSTART:20200131T090000Z|DURATION:PT1H|RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"}, "31 09:00 1"},
		"free/busy":                       {[]string{"BEGIN:VFREEBUSY|FREEBUSY:20270302T090000Z/PT1H,20270303T090000Z/20270303T110000Z|FREEBUSY;FBTYPE=FREE:20270304T090000Z/PT1H|END:VFREEBUSY"}, "02 09:00 1, 03 09:00 2"},
		"a to-do, a moment":               {[]string{"BEGIN:VTODO|DTSTART:20270302T090000Z|DURATION:PT1H|END:VTODO", "DTSTART:20270302T090000Z"}, ""},
		"a malformed guest":               {[]string{mondays + `;COUNT=1|ATTENDEE;CN=A "B" C:mailto:a@example.com|an unfolded line`}, "01 09:00 1"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := busy(t, calendarOf(test.events...), march(t, "America/New_York"))
			require.NoError(t, err)
			assert.Equal(t, test.want, got)
		})
	}
}

func TestAnExceptionNeverFreesAnotherDayWhereverItWasWritten(t *testing.T) {
	zones := []string{"Pacific/Pago_Pago", "America/Los_Angeles", "America/St_Johns", "UTC", "Europe/Berlin", "Asia/Kathmandu", "Pacific/Kiritimati"}
	for _, writer := range zones {
		midnight := march(t, writer).Start.AddDate(0, 0, 9).UTC().Format("20060102T150405Z")
		for _, owner := range zones {
			span := march(t, owner)
			busyDays := func(rule string) (days []int) {
				calendar, _ := open(t, calendarOf("DTSTART:20270303|RRULE:"+rule+"|EXDATE:"+midnight))
				times, err := calendar.Busy(t.Context(), span)
				require.NoError(t, err)
				for _, i := range times {
					days = append(days, i.Start.In(span.Start.Location()).Day())
				}
				return days
			}
			assert.Equal(t, []int{3, 17}, busyDays("FREQ=WEEKLY;COUNT=3"), "%s for %s", writer, owner)
			daily := busyDays("FREQ=DAILY;COUNT=10")
			assert.Subset(t, daily, []int{8, 9, 11, 12}, "%s for %s", writer, owner)
			if writer == owner {
				assert.NotContains(t, daily, 10, writer)
			}
		}
	}
}

func TestTimeBeyondAStatedRangeIsNeverFree(t *testing.T) {
	published := func(lines string) string { return "BEGIN:VFREEBUSY|" + lines + "|END:VFREEBUSY" }
	exported := func(lines string) string {
		return strings.Replace(calendarOf(), "\n", "\n"+strings.ReplaceAll(lines, "|", "\n")+"\n", 1)
	}
	for content, want := range map[string]string{
		calendarOf(published("DTSTART:20270302T000000Z|DTEND:20270331T000000Z|FREEBUSY:20270303T090000Z/PT1H")):         "01 00:00 24, 03 09:00 1, 31 00:00 24",
		calendarOf(published("DTSTART:20270311T000000Z"), published("DTSTART:20270101T000000Z|DTEND:20270310T000000Z")): "10 00:00 24",
		calendarOf(published("DTEND:20270310T000000Z"), published("DTSTART:20270310T000000Z")):                          "",
		exported("X-CLIPSTART:20270302T000000Z|X-CLIPEND:20270330T000000Z"):                                             "01 00:00 24, 30 00:00 48",
		exported("X-CLIPEND;VALUE=DATE:20270331") + exported("X-CLIPEND:20280101T000000Z"):                              "31 00:00 24",
		exported("X-CALSTART:20270302T000000Z|X-CALEND:20270303T000000Z"):                                               "",
	} {
		got, err := busy(t, content, march(t, "UTC"))
		require.NoError(t, err, content)
		assert.Equal(t, want, got, content)
	}
	for content, cause := range map[string]string{
		exported("X-CLIPEND:20270301T000000Z"):                                   "outside the range",
		calendarOf(published("DTSTART:20270320T000000Z|DTEND:20270310T000000Z")): "outside the range",
		exported("X-CLIPEND:soon"):                                               "X-CLIPEND",
	} {
		_, err := busy(t, content, march(t, "UTC"))
		assert.ErrorContains(t, err, cause, content)
	}
}

func TestARepeatedTimeIsTheFirstOfTheTwo(t *testing.T) {
	span := march(t, "UTC")
	span.End = span.End.AddDate(1, 0, 0)
	got, err := busy(t, calendarOf("DTSTART;TZID=Europe/Berlin:20271031T023000|DURATION:PT1H"), span)
	require.NoError(t, err)
	assert.Equal(t, "31 00:30 1", got)
}

func sample(t testing.TB) string {
	content, err := os.ReadFile("testdata/week.ics")
	require.NoError(t, err)
	return strings.ReplaceAll(string(content), "\r", "")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	clean := sample(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	week := march(t, "UTC")
	week.End = week.Start.AddDate(0, 0, 7)
	for name, content := range map[string]string{
		"clean":           clean,
		"CRLF and a mark": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":          utf16,
		"Latin-1":         strings.ReplaceAll(clean, "é", "\xe9"),
		"folded by a tab": strings.ReplaceAll(clean, "DTSTART", "DTST\n\tART"),
		"loose":           "\n" + strings.NewReplacer("END:VEVENT\n", "end:vevent \n\n", "TZID", "tzid").Replace(strings.TrimSpace(clean)),
		"joined":          calendarOf() + clean,
	} {
		got, err := busy(t, content, week)
		require.NoError(t, err, name)
		assert.Equal(t, "01 09:00 15m, 02 00:00 24, 05 14:00 30m", got, name)
	}
}

func TestWhatCannotBeReadIsNeverFree(t *testing.T) {
	whole := calendarOf(mondays)
	for content, cause := range map[string]string{
		"":                     "not iCalendar",
		"<html>Sign in</html>": "not iCalendar",
		whole[:len(whole)-15]:  "cut short",
		whole[:60]:             "line 4",
		calendarOf("DTSTART:20270301T090000Z|DURATION:PT"):                     "not a duration",
		calendarOf("DTSTART:20260302T090000Z|RRULE:FREQ=MONTHLY;BYDAY=MO,1FR"): "numbered and plain",
		calendarOf("BEGIN:VEVENT|DTSTART:20270301T090000Z", mondays):           "line",
		calendarOf("SUMMARY:when?"):                                            "no DTSTART",
		calendarOf("DTSTART:01/03/2027"):                                       `"one": DTSTART: "01" is not a date`,
		calendarOf(mondays + ";BYDAY=XX"):                                      "RRULE",
		calendarOf(mondays + "|EXDATE:monday"):                                 "EXDATE",
		calendarOf("DTSTART;TZID=Mars:20270301T090000"):                        `"Mars"`,
		calendarOf("DTSTART:20270301T090000Z|RRULE:FREQ=SECONDLY"):             "finer than a day",
	} {
		_, err := busy(t, content, march(t, "UTC"))
		assert.ErrorContains(t, err, cause)
	}
}

func FuzzBusy(f *testing.F) {
	f.Add(sample(f))
	f.Add(calendarOf(outlookZone, `DTSTART;TZID="(UTC+01:00) Amsterdam, Berlin":20270327T090000|DURATION:P1D|RRULE:FREQ=MONTHLY;BYDAY=5MO;BYSETPOS=1`))
	f.Add(calendarOf("DTSTART:20270301|RRULE:FREQ=DAILY;UNTIL=20270307T150000Z|EXDATE:20270301T150000Z|RDATE:20270320T110000Z", "RECURRENCE-ID;RANGE=THISANDFUTURE:20270304|DTSTART:20270305"))
	f.Add(calendarOf("BEGIN:VFREEBUSY|DTSTART:20270302T000000Z|DTEND:20270320T000000Z|FREEBUSY:20270303T090000Z/PT1H|END:VFREEBUSY"))
	span := march(f, "Europe/London")
	week := agentline.Interval{Start: span.Start.AddDate(0, 0, 7), End: span.Start.AddDate(0, 0, 14)}
	f.Fuzz(func(t *testing.T, content string) {
		calendar, _ := open(t, content)
		times, err := calendar.Busy(t.Context(), span)
		for _, i := range times {
			assert.True(t, i.Start.Before(i.End) && i.Start.Before(span.End) && i.End.After(span.Start))
		}
		// Whether a time is busy does not depend on how much is asked about.
		if fewer, weekErr := calendar.Busy(t.Context(), week); err == nil && weekErr == nil {
			for at := week.Start; at.Before(week.End); at = at.Add(30 * time.Minute) {
				holds := func(i agentline.Interval) bool { return !at.Before(i.Start) && at.Before(i.End) }
				require.Equal(t, slices.ContainsFunc(times, holds), slices.ContainsFunc(fewer, holds), at)
			}
		}
	})
}

// A series with no COUNT is not followed from its start, and one with a COUNT must be.
func TestSkippingAheadChangesNoSeries(t *testing.T) {
	random, span, compared := rand.New(rand.NewPCG(1, 2)), march(t, "Australia/Sydney"), 0
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		start := span.Start.AddDate(0, 0, 10-random.IntN(1200)).Add(time.Duration(random.IntN(24)) * time.Hour)
		series := fmt.Sprintf("DTSTART;TZID=%s:%s|DURATION:%s|RRULE:FREQ=%s;INTERVAL=%d;%s", pick("America/New_York", "Europe/Paris"), start.Format("20060102T150405"),
			pick("PT1H", "P9D"), pick("HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"), 1+random.IntN(3),
			pick("", "BYDAY=SU,TU", "BYDAY=SU,TU;WKST=SU", "BYMONTH=3", "BYMONTHDAY=1,-1", "BYMONTH=2,3;BYDAY=-1SU"))
		skipped, err := busy(t, calendarOf(series), span)
		require.NoError(t, err)
		followed, err := busy(t, calendarOf(series+";COUNT=100000"), span)
		require.NoError(t, err)
		require.Equal(t, followed, skipped, series)
		compared += strings.Count(followed, ",")
	}
	assert.Greater(t, compared, 1000)
}
