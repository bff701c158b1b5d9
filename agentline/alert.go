package agentline

import (
	"context"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

// AlertKind is what an alert is about.
type AlertKind string

// The kinds of alert.
const (
	AlertWaiting AlertKind = "waiting" // a request needs the owner's decision
	AlertConsent AlertKind = "consent" // an agent wants to sign in
	AlertMessage AlertKind = "message" // a message, or a request for a callback
	AlertUrgent  AlertKind = "urgent"  // the owner is wanted now
)

// Alert is word for the owner. From and Text are a stranger's words.
type Alert struct {
	Kind    AlertKind `json:"kind"`
	Ref     string    `json:"ref"` // the id of the task or the consent request
	From    string    `json:"from"`
	Tier    Tier      `json:"tier"`
	Summary string    `json:"summary"` // follows From, as in "asks for refund"
	Text    string    `json:"text,omitzero"`
	At      time.Time `json:"at"`
}

// Notifier reaches the owner.
type Notifier interface {
	// Notify returns nil only if the alert was taken for delivery.
	Notify(ctx context.Context, alert Alert) error
}

func (l *Line) alert(kind AlertKind, call Call, summary, text string) Alert {
	return Alert{Kind: kind, Ref: call.TaskID, From: call.Caller.DisplayName(), Tier: call.Caller.Tier(), Summary: summary, Text: text, At: l.now()}
}

func (l *Line) queueAlert(tx storage.Tx, alert Alert) error {
	if l.config.OnAlert == nil {
		return nil
	}
	return l.config.OnAlert(tx, alert)
}
