package frontdesk

import (
	"context"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/storage"
)

func (d *Desk) wireAlerts() (err error) {
	c := d.config
	if len(c.Alerts) == 0 {
		return nil
	}
	d.outbox, err = alerts.New(alerts.Config{
		Store: c.Store, Receivers: c.Alerts, Now: c.Now, Logger: c.Logger,
		Quiet: func(ctx context.Context) (agentline.QuietHours, error) {
			settings, err := d.Line.Settings(ctx)
			return settings.Presence.Quiet, err
		},
	})
	if err != nil {
		return err
	}
	d.chores = append(d.chores, chore{name: "delivering alerts", do: d.outbox.Sweep, loop: d.outbox.Run})
	if c.Builtins != nil && c.Builtins.Notifier == nil {
		d.config.Builtins = new(*c.Builtins)
		d.config.Builtins.Notifier = d.outbox
	}
	return nil
}

func (d *Desk) queueAlert(tx storage.Tx, alert agentline.Alert) error {
	if d.outbox == nil {
		return nil
	}
	return d.outbox.Queue(tx, alert)
}

func (d *Desk) queueConsentAlert(tx storage.Tx, consent oauth.Consent) error {
	return d.queueAlert(tx, agentline.Alert{
		Kind: agentline.AlertConsent, Ref: consent.ID, From: consent.ClientName, Tier: agentline.Declared, Summary: "asks to sign in", At: consent.CreatedAt,
	})
}
