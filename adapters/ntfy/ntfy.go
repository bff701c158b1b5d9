// Package ntfy sends a line's alerts to the owner's phone through an ntfy server.
// Start with [New], and give the result to agentline/alerts, which retries.
package ntfy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/adapters/internal/alerttext"
	"github.com/frontdesk/frontdesk/adapters/internal/outbound"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

const maxText = 500 // characters; even escaped, they fit ntfy's 4,096 bytes

var topicName = regexp.MustCompile(`^[\w-]{1,64}$`)

// Config sets up a [Notifier].
type Config struct {
	URL   string // of the topic, such as "https://ntfy.example/my-desk"
	Token string // an access token; empty sends none

	// IncludeText adds what the caller wrote. It is off because whoever knows the
	// name of an open topic can read it.
	IncludeText bool

	ConsoleURL string       // such as "https://shop.example/console"; empty sends no link
	Client     *http.Client // nil is http.DefaultClient
}

// Notifier is an [agentline.Notifier].
type Notifier struct {
	config Config
	server *url.URL
	topic  string
}

// New checks config and returns a notifier.
func New(config Config) (*Notifier, error) {
	server, err := outbound.ParseURL(config.URL)
	if err != nil {
		return nil, fmt.Errorf("ntfy: %w", err)
	}
	n := &Notifier{config: config, server: server}
	server.Path, n.topic = path.Split(strings.TrimSuffix(server.Path, "/"))
	if !topicName.MatchString(n.topic) {
		return nil, errors.New("ntfy: the URL must end in a topic of up to 64 letters, digits, dashes and underscores")
	}
	return n, nil
}

// publication goes as JSON, so that no stranger's word is ever part of a header.
type publication struct {
	Topic    string `json:"topic"`
	Title    string `json:"title"`
	Message  string `json:"message"`
	Priority int    `json:"priority"`
	Click    string `json:"click,omitzero"`
}

// Notify makes one attempt, which succeeds if the server answers 2xx.
func (n *Notifier) Notify(ctx context.Context, alert agentline.Alert) error {
	p := publication{Topic: n.topic, Message: alerttext.Headline(alert), Click: alerttext.Link(n.config.ConsoleURL, alert)}
	switch alert.Kind {
	case agentline.AlertUrgent:
		p.Title, p.Priority = "Urgent call", 5
	case agentline.AlertMessage:
		p.Title, p.Priority = "New message", 3
	default:
		p.Title, p.Priority = "Waiting for you", 4
	}
	if n.config.IncludeText && alert.Text != "" {
		p.Message += "\n\n" + safetext.Cut(safetext.Visible(alert.Text), maxText)
	}
	body, err := json.Marshal(p)
	if err != nil {
		return err
	}
	header := http.Header{}
	if n.config.Token != "" {
		header.Set("Authorization", "Bearer "+n.config.Token)
	}
	return outbound.PostJSON(ctx, n.config.Client, n.server, header, body)
}
