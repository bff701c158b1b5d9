package agentline_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

type diary struct {
	busy []agentline.Interval
	err  error
}

func (d *diary) Busy(context.Context, agentline.Interval) ([]agentline.Interval, error) {
	return d.busy, d.err
}

func march(day, hour int) time.Time { return time.Date(2027, time.March, day, hour, 0, 0, 0, time.UTC) }

// slotStarts lists when each free slot begins, as "Mon 15:04" in UTC.
func (f *fixture) slotStarts(args string) (starts []string) {
	var result struct {
		Slots []agentline.Interval `json:"slots"`
	}
	require.NoError(f.t, json.Unmarshal(f.call(ask(partner, agentline.CheckAvailability, args)).Result, &result))
	for _, slot := range result.Slots {
		starts = append(starts, slot.Start.Format("Mon 15:04"))
	}
	return starts
}

func TestMessagesAndCallbacksLandInTheInbox(t *testing.T) {
	f := withSkills(t)
	caller := agentline.Caller{Claims: agentline.Claims{OnBehalfOf: "a customer"}}
	left := f.call(ask(caller, agentline.LeaveMessage, `{"text":"a\u0000b"}`))
	f.call(ask(caller, agentline.RequestCallback, `{"reason":"billing","callback":"+15555550100"}`))

	inbox, err := f.Messages(t.Context(), storage.PageRequest{})
	require.NoError(t, err)
	require.Len(t, inbox.Items, 2)
	callback, message := inbox.Items[0], inbox.Items[1]
	assert.Equal(t, []string{"billing", "+15555550100", "normal"}, []string{callback.Text, callback.Callback, callback.Urgency})
	assert.Equal(t, []string{"a\x00b", "a customer", left.ID}, []string{message.Text, message.OnBehalfOf, message.TaskID})
	assert.JSONEq(t, `{"delivered":true,"ref":"`+message.ID+`"}`, string(left.Result))
}

func TestSlotsAreWorkingHoursLessBusyTimes(t *testing.T) {
	calendar := &diary{}
	f := newFixture(t, agentline.Config{Builtins: &agentline.Builtins{Calendar: calendar}})
	week := f.slotStarts(`{"durationMin":240}`)
	assert.Len(t, week, 5*9)
	assert.Equal(t, []string{"Mon 09:00", "Fri 13:00"}, []string{week[0], week[len(week)-1]})

	calendar.busy = []agentline.Interval{{Start: march(1, 10), End: march(1, 14)}}
	f.approve(f.call(meetingAt(partner, "2027-03-01T16:00:00+01:00")).ID)
	assert.Equal(t, []string{"Mon 09:00", "Mon 14:00", "Mon 16:00"}, f.slotStarts(`{"durationMin":60,"days":1}`))
}

func TestWorkingHoursFollowDaylightSaving(t *testing.T) {
	f := withSkills(t)
	hours := agentline.WorkingHours{Days: []time.Weekday{time.Sunday}, Start: 9 * 60, End: 10 * 60, TimeZone: "America/New_York"}
	require.NoError(t, f.replica().SetWorkingHours(t.Context(), owner, hours))
	assert.Equal(t, []string{"Sun 14:00", "Sun 13:00"}, f.slotStarts(`{"durationMin":60,"days":14}`))

	hours.TimeZone = "Mars/Olympus"
	assert.ErrorContains(t, f.SetWorkingHours(t.Context(), owner, hours), "not a time zone")
}

func TestAnUnreadableCalendarIsNeverFree(t *testing.T) {
	f := newFixture(t, agentline.Config{Builtins: &agentline.Builtins{Calendar: &diary{err: errors.New("https://feed.example/secret")}}})
	for _, task := range []agentline.Task{
		f.call(ask(partner, agentline.CheckAvailability, `{"durationMin":30}`)),
		f.approve(f.call(meetingAt(partner, "2027-03-02T10:00:00Z")).ID),
	} {
		assert.Equal(t, agentline.Failed, task.State)
		assert.Equal(t, "the owner's calendar could not be read; try again later", task.Reason)
	}
}

func TestMeetingsNeverOverlap(t *testing.T) {
	f := newFixture(t, agentline.Config{Builtins: &agentline.Builtins{Calendar: &diary{busy: []agentline.Interval{{Start: march(2, 15), End: march(2, 16)}}}}})
	book := func(start string) agentline.Task { return f.approve(f.call(meetingAt(partner, start)).ID) }
	assert.JSONEq(t, `{"confirmed":true,"start":"2027-03-02T10:00:00Z","durationMin":60}`, string(book("2027-03-02T10:00:00Z").Result))
	for _, clash := range []string{"2027-03-02T10:00:00Z", "2027-03-02T09:00:00.000001Z", "2027-03-02T11:59:59+01:00", "2027-03-02T15:30:00Z"} {
		assert.Equal(t, "the owner is not free at that time", book(clash).Reason, clash)
	}
	assert.Equal(t, agentline.Completed, book("2027-03-02T11:00:00Z").State)

	meetings, err := f.Meetings(t.Context(), storage.PageRequest{})
	require.NoError(t, err)
	require.Len(t, meetings.Items, 2)
	require.NoError(t, f.CancelMeeting(t.Context(), owner, meetings.Items[1].ID))
	_, err = f.Meeting(t.Context(), meetings.Items[1].ID)
	assert.ErrorIs(t, err, agentline.ErrMeetingNotFound)
	assert.Equal(t, agentline.Completed, book("2027-03-02T10:00:00Z").State)

	late := f.call(meetingAt(partner, "2027-03-01T09:00:00Z"))
	f.clock.Advance(2 * time.Hour)
	assert.Equal(t, "that time has passed", f.approve(late.ID).Reason)
}

type pager struct {
	rung []agentline.Alert
	err  error
}

func (p *pager) Notify(_ context.Context, alert agentline.Alert) error {
	p.rung = append(p.rung, alert)
	return p.err
}

func TestRingingIsClaimedOnlyWhenTheNotifierTookIt(t *testing.T) {
	ring := func(notifier agentline.Notifier) agentline.Task {
		f := newFixture(t, agentline.Config{Builtins: &agentline.Builtins{Notifier: notifier}})
		return f.approve(f.call(ask(partner, agentline.UrgentPatchThrough, `{"reason":"fire","callback":"+15555550100"}`)).ID)
	}
	working := &pager{}
	assert.Contains(t, string(ring(working).Result), `"ringing":true`)
	require.Len(t, working.rung, 1)
	assert.Equal(t, "fire\nCall back: +15555550100", working.rung[0].Text)

	assert.Contains(t, ring(&pager{err: errors.New("down")}).Reason, "could not be rung")
	assert.Contains(t, ring(nil).Reason, "no way to ring")
}

func TestQuietHoursMaySpanMidnight(t *testing.T) {
	night := agentline.QuietHours{Start: 22 * 60, End: 7 * 60, TimeZone: "Europe/Paris"}
	for now, want := range map[time.Time]time.Time{march(1, 20): {}, march(1, 21): march(2, 6), march(2, 5): march(2, 6), march(2, 6): {}} {
		until, quiet := night.Until(now)
		assert.Equal(t, want, until)
		assert.Equal(t, !want.IsZero(), quiet)
	}
	_, quiet := agentline.QuietHours{}.Until(march(1, 0))
	assert.False(t, quiet)
}
