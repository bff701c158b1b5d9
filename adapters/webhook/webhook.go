// Package webhook sends a line's alerts to a URL, signed as Standard Webhooks
// describes. Start with [New], and give the result to agentline/alerts, which retries.
package webhook

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/frontdesk/frontdesk/adapters/internal/alerttext"
	"github.com/frontdesk/frontdesk/adapters/internal/outbound"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

// Config sets up a [Notifier].
type Config struct {
	URL    string
	Secret string // "whsec_" and then random bytes in base64

	ConsoleURL string           // such as "https://shop.example/console"; empty sends no link
	Client     *http.Client     // nil is http.DefaultClient
	Now        func() time.Time // nil is time.Now
}

// Notifier is an [alerts.Program], so it gets every alert of a flood.
type Notifier struct {
	config Config
	url    *url.URL
	signer *standardwebhooks.Webhook
}

var _ alerts.Program = (*Notifier)(nil)

// New checks config and returns a notifier.
func New(config Config) (*Notifier, error) {
	target, err := outbound.ParseURL(config.URL)
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	signer, err := standardwebhooks.NewWebhook(config.Secret)
	if err != nil {
		return nil, errors.New(`webhook: the secret must be base64, as from: echo "whsec_$(openssl rand -base64 32)"`)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Notifier{config: config, url: target, signer: signer}, nil
}

// Event is the body of a request.
type Event struct {
	Type      string    `json:"type"` // "alert." and the kind, or "alert.missed"
	Timestamp time.Time `json:"timestamp"`
	Data      Data      `json:"data"`
}

// Data describes an alert. From and Text are a stranger's words, with invisible
// characters spelled out. An "alert.missed" is from nobody, and has Missed.
type Data struct {
	Headline string         `json:"headline"`
	Ref      string         `json:"ref,omitzero"` // the id of the task or the consent request
	From     string         `json:"from"`
	Tier     agentline.Tier `json:"tier,omitzero"`
	Text     string         `json:"text,omitzero"`
	URL      string         `json:"url,omitzero"` // in the console
	Missed   alerts.Missed  `json:"missed,omitzero"`
}

// Notify makes one attempt, which succeeds if the receiver answers 2xx.
func (n *Notifier) Notify(ctx context.Context, alert agentline.Alert) error {
	return n.post(ctx, alerts.ID(alert), Event{Type: "alert." + string(alert.Kind), Timestamp: alert.At, Data: Data{
		Headline: alerttext.Headline(alert), Ref: alert.Ref, From: safetext.Line(alert.From), Tier: alert.Tier,
		Text: safetext.Visible(alert.Text), URL: alerttext.Link(n.config.ConsoleURL, alert),
	}})
}

// NotifyMissed makes one attempt to send an "alert.missed".
func (n *Notifier) NotifyMissed(ctx context.Context, missed alerts.Missed) error {
	return n.post(ctx, missed.ID(), Event{Type: "alert.missed", Timestamp: missed.Last, Data: Data{
		Headline: fmt.Sprintf("Alerts that could not be delivered: %d", missed.Count), Missed: missed, URL: n.config.ConsoleURL,
	}})
}

func (n *Notifier) post(ctx context.Context, id string, event Event) error {
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	now := n.config.Now()
	signature, err := n.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return outbound.PostJSON(ctx, n.config.Client, n.url, header, body)
}
