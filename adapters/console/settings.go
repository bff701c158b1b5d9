package console

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/internal/ids"
)

const (
	settingsPath = "/settings"
	trialTimeout = 25 * time.Second
)

type settingsView struct {
	agentline.Settings
	Alerts []alerts.Status

	HasBuiltins, HasCalendar, HasWaypoint, HasFeedback bool
}

type choice[T any] struct {
	Value  T
	Chosen bool
}

// Week lists the days from Monday, with the working ones chosen.
func (v settingsView) Week() (days []choice[time.Weekday]) {
	for i := range time.Weekday(7) {
		day := (time.Monday + i) % 7
		days = append(days, choice[time.Weekday]{day, slices.Contains(v.Hours.Days, day)})
	}
	return days
}

// Clock lists the half hours of a day, and current even if it is none of them.
func (settingsView) Clock(current agentline.TimeOfDay) (times []choice[agentline.TimeOfDay]) {
	for t := range agentline.TimeOfDay(24*60 + 1) {
		if t%30 == 0 || t == current {
			times = append(times, choice[agentline.TimeOfDay]{t, t == current})
		}
	}
	return times
}

func (c *console) addSettings() {
	addSection(c, section{Title: "Settings", Path: settingsPath}, "settings", c.settings)
	c.handle("POST /settings/presence", c.savePresence)
	c.handle("POST /settings/hours", c.saveHours)
	c.handle("POST /settings/retention", c.saveRetention)
	if c.Alerts != nil {
		c.handle("POST /settings/try-alerts", c.tryAlerts)
	}
	if c.Calendar != nil {
		c.handle("POST /settings/try-calendar", c.tryCalendar)
	}
}

func (c *console) settings(r *request) (view settingsView, err error) {
	view = settingsView{HasBuiltins: c.offers(agentline.LeaveMessage), HasCalendar: c.Calendar != nil, HasWaypoint: c.Waypoint != nil, HasFeedback: c.Feedback != nil}
	if view.Settings, err = c.Line.Settings(r.Context()); err == nil && c.Alerts != nil {
		view.Alerts, err = c.Alerts.Status(r.Context())
	}
	return view, err
}

func readHours(r *request) (start, end agentline.TimeOfDay, err error) {
	err = errors.Join(start.UnmarshalText([]byte(r.field("start"))), end.UnmarshalText([]byte(r.field("end"))))
	return start, end, err
}

func (c *console) savePresence(r *request) error {
	start, end, err := readHours(r)
	if err != nil {
		return err
	}
	return r.done(c.Line.SetPresence(r.Context(), r.owner, agentline.Presence{
		Published: r.Form.Has("published"), AcceptingCalls: r.Form.Has("accepting"), Reachable: r.Form.Has("reachable"),
		Quiet: agentline.QuietHours{Start: start, End: end, TimeZone: r.field("zone")},
	}), settingsPath, "Your presence and quiet hours are saved.")
}

func (c *console) saveHours(r *request) error {
	start, end, err := readHours(r)
	if err != nil {
		return err
	}
	hours := agentline.WorkingHours{Start: start, End: end, TimeZone: r.field("zone")}
	for day := range time.Weekday(7) {
		if slices.Contains(r.Form["day"], day.String()) {
			hours.Days = append(hours.Days, day)
		}
	}
	return r.done(c.Line.SetWorkingHours(r.Context(), r.owner, hours), settingsPath, "Your working hours are saved.")
}

func (c *console) saveRetention(r *request) error {
	settings, err := c.Line.Settings(r.Context())
	if err != nil {
		return err
	}
	kept := settings.Retention
	for name, days := range map[string]*int{"tasks": &kept.TaskDays, "messages": &kept.MessageDays, "conversations": &kept.ConversationDays, "feedback": &kept.FeedbackDays} {
		if r.Form.Has(name) {
			if *days, err = wholeNumber[int](r.field(name)); err != nil {
				return err
			}
		}
	}
	return r.done(c.Line.SetRetention(r.Context(), r.owner, kept), settingsPath, "Retention is saved.")
}

func (c *console) tryAlerts(r *request) error {
	ctx, cancel := context.WithTimeout(r.Context(), trialTimeout)
	defer cancel()
	err := c.Alerts.Notify(ctx, agentline.Alert{
		Kind: agentline.AlertMessage, Ref: ids.New(nil, "test_", 12), From: c.Name, Tier: agentline.Verified, Summary: "sent a test alert", At: c.Now().UTC(),
	})
	if err != nil {
		return r.report(settingsPath, bad, "No receiver took the alert: %v.", err)
	}
	return r.report(settingsPath, good, "The test alert was sent.")
}

func (c *console) tryCalendar(r *request) error {
	settings, err := c.Line.Settings(r.Context())
	if err != nil {
		return err
	}
	zone, err := time.LoadLocation(settings.Hours.TimeZone)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), trialTimeout)
	defer cancel()
	now := c.Now().In(zone)
	busy, err := c.Calendar.Busy(ctx, agentline.Interval{Start: now, End: now.AddDate(0, 0, 14)})
	if err != nil {
		return r.report(settingsPath, bad, "The calendar could not be read, so no time is offered or booked: %v.", err)
	}
	return r.report(settingsPath, good, "The calendar has %s in the next two weeks.", count(int64(len(busy)), "busy time"))
}
