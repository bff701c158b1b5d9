package alerts

import (
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

// burst is how many alerts a rested lane sends one by one.
const burst = 3

// lane is the alerts of one kind from one tier of callers. Each has a pace of its
// own, so that a flood in one holds up no other.
type lane struct {
	kind agentline.AlertKind
	tier agentline.Tier
}

// lanes are in the order that they are served.
var lanes = []lane{
	{agentline.AlertUrgent, agentline.Verified}, {agentline.AlertUrgent, agentline.Declared},
	{agentline.AlertWaiting, agentline.Verified}, {agentline.AlertWaiting, agentline.Declared},
	{agentline.AlertConsent, agentline.Declared},
	{agentline.AlertMessage, agentline.Verified}, {agentline.AlertMessage, agentline.Declared},
}

func laneOf(alert agentline.Alert) lane {
	l := lane{agentline.AlertWaiting, agentline.Declared}
	switch alert.Kind {
	case agentline.AlertConsent:
		return lane{alert.Kind, agentline.Declared}
	case agentline.AlertUrgent, agentline.AlertMessage:
		l.kind = alert.Kind
	}
	if alert.Tier == agentline.Verified {
		l.tier = agentline.Verified
	}
	return l
}

func (l lane) String() string { return string(l.kind) + "/" + string(l.tier) + "/" }

// pause is how long the lane takes to earn one more alert.
func (l lane) pause() time.Duration {
	if l.kind == agentline.AlertUrgent || l.tier == agentline.Verified {
		return time.Minute
	}
	return 5 * time.Minute
}

// paceKey holds the time by which a lane has earned back all that it sent.
func (q queue) paceKey(l lane) string { return "alerts-pace/" + q.name + "/" + l.String() }

// owed is how long the lane has yet to rest.
func (q queue) owed(r storage.Reader, l lane) (time.Duration, error) {
	rested, _, err := storage.Load[time.Time](r, q.paceKey(l))
	return max(rested.Sub(q.Now()), 0), err
}

// room is how many alerts the lane may send now.
func (q queue) room(r storage.Reader, l lane) (int, error) {
	owed, err := q.owed(r, l)
	return int((burst*l.pause() - owed) / l.pause()), err
}

// spend counts one alert against the lane's pace.
func (q queue) spend(tx storage.Tx, l lane) error {
	owed, err := q.owed(tx, l)
	if err != nil {
		return err
	}
	rested := q.Now().Add(owed + l.pause())
	return storage.SaveUntil(tx, q.paceKey(l), rested, rested)
}
