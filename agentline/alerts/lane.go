package alerts

import "github.com/frontdesk/frontdesk/agentline"

// lane is the alerts of one kind from one tier of callers. They are kept apart so
// that a flood of strangers holds up nothing that matters more.
type lane struct {
	kind agentline.AlertKind
	tier agentline.Tier
}

// missedLane holds the count of what a program missed.
var missedLane = lane{"missed", agentline.Declared}

// lanes are in the order that they are served.
var lanes = []lane{
	{agentline.AlertUrgent, agentline.Verified}, {agentline.AlertUrgent, agentline.Declared},
	missedLane,
	{agentline.AlertWaiting, agentline.Verified}, {agentline.AlertWaiting, agentline.Declared},
	{agentline.AlertConsent, agentline.Declared},
	{agentline.AlertMessage, agentline.Verified}, {agentline.AlertMessage, agentline.Declared},
}

func laneOf(alert agentline.Alert) lane {
	l := lane{agentline.AlertWaiting, agentline.Declared}
	switch alert.Kind {
	case agentline.AlertConsent, missedLane.kind:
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
