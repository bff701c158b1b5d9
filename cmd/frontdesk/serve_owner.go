package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/adapters/console"
	"github.com/frontdesk/frontdesk/adapters/icalendar"
	"github.com/frontdesk/frontdesk/adapters/ntfy"
	"github.com/frontdesk/frontdesk/adapters/webhook"
	"github.com/frontdesk/frontdesk/agentline"
)

// calendarPatience is how long a start waits to learn that a calendar can be read.
const calendarPatience = 3 * time.Second

// ownerFlags connect the line to its owner's phone and calendar.
type ownerFlags struct {
	Calendar   []string `placeholder:"FILE|URL" help:"iCalendar files or feeds with your busy times."`
	NtfyURL    string   `placeholder:"URL" help:"An ntfy topic to alert. $$FRONTDESK_NTFY_TOKEN is its access token, if it needs one."`
	NtfyText   bool     `help:"Put what callers wrote in ntfy alerts, for a topic that only you can read."`
	WebhookURL string   `placeholder:"URL" help:"Where to post alerts as Standard Webhooks, signed with $$FRONTDESK_WEBHOOK_SECRET."`
}

func (f ownerFlags) connect(ctx context.Context, config *frontdesk.Config) (err error) {
	consoleURL := config.Origin + console.DefaultPrefix
	config.Alerts = map[string]agentline.Notifier{}
	if f.NtfyURL != "" {
		config.Alerts["ntfy"], err = ntfy.New(ntfy.Config{URL: f.NtfyURL, Token: os.Getenv("FRONTDESK_NTFY_TOKEN"), IncludeText: f.NtfyText, ConsoleURL: consoleURL})
		if err != nil {
			return fmt.Errorf("--ntfy-url: %w", err)
		}
	}
	if f.WebhookURL != "" {
		config.Alerts["webhook"], err = webhook.New(webhook.Config{URL: f.WebhookURL, Secret: os.Getenv("FRONTDESK_WEBHOOK_SECRET"), ConsoleURL: consoleURL})
		if err != nil {
			return fmt.Errorf("--webhook-url and $FRONTDESK_WEBHOOK_SECRET: %w", err)
		}
	}
	if len(f.Calendar) == 0 {
		return nil
	}
	if config.Builtins.Calendar, err = icalendar.New(icalendar.Config{Sources: f.Calendar}); err != nil {
		return fmt.Errorf("--calendar: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, calendarPatience)
	defer cancel()
	now := time.Now()
	if _, err := config.Builtins.Calendar.Busy(ctx, agentline.Interval{Start: now, End: now.Add(time.Hour)}); err != nil {
		config.Logger.WarnContext(ctx, "no time is offered or booked until the calendar can be read", "error", err)
	}
	return nil
}
