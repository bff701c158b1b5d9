package alerts

import (
	"fmt"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	firstRetry = 5 * time.Second
	lastRetry  = 15 * time.Minute
)

// ID is the same for every delivery of one alert, so that a receiver can drop repeats.
func ID(alert agentline.Alert) string {
	return "msg_" + storage.Digest(string(alert.Kind), alert.Ref, alert.Summary)[:27]
}

// entry is an alert on its way to one receiver.
type entry struct {
	Alert    agentline.Alert `json:"alert"`
	More     int             `json:"more,omitzero"`   // earlier alerts that this one stands for
	Missed   *Missed         `json:"missed,omitzero"` // sent in place of Alert
	Due      time.Time       `json:"due"`
	Attempts int             `json:"attempts,omitzero"`
	Failure  string          `json:"failure,omitzero"`
}

// expiry is when the alert is no longer worth sending to a person.
func (e entry) expiry() time.Time {
	switch e.Alert.Kind {
	case agentline.AlertConsent:
		return e.Alert.At.Add(10 * time.Minute) // as the request does
	case agentline.AlertMessage:
		return e.Alert.At.Add(72 * time.Hour)
	default:
		return e.Alert.At.Add(agentline.MaxWait)
	}
}

func (e entry) backOff() time.Duration { return min(firstRetry<<min(e.Attempts-1, 10), lastRetry) }

// worded is the alert as it is sent.
func (e entry) worded() agentline.Alert {
	if e.More > 0 {
		e.Alert.Summary += fmt.Sprintf(" (and %d more like it)", e.More)
	}
	return e.Alert
}
