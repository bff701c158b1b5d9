package alerts

import (
	"cmp"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

// burst is how many alerts a person's rested lane sends one by one.
const burst = 3

// claimPaced takes a person's next entry in a lane. If more are due than its pace
// has room for, they go as one.
func (q queue) claimPaced(tx storage.Tx, l lane) (claim, error) {
	room, err := q.room(tx, l)
	if err != nil || room <= 0 {
		return claim{}, err
	}
	due, err := q.due(tx, l, maxBatch)
	if err != nil {
		return claim{}, err
	}
	var live []entry
	for _, e := range due {
		if q.Now().Before(e.expiry()) {
			live = append(live, e)
		} else {
			tx.Delete(q.key(e))
		}
	}
	if live == nil {
		return claim{}, nil
	}
	next := live[0]
	tx.Delete(q.key(next))
	if len(live) > room || len(live) > 1 && next.More > 0 {
		for _, e := range live[1:] {
			tx.Delete(q.key(e))
		}
		next = fold(live)
	}
	if len(due) == maxBatch { // there may be more to fold in
		return claim{}, q.save(tx, next)
	}
	if next.Attempts == 0 {
		if err := q.spend(tx, l); err != nil {
			return claim{}, err
		}
	}
	return q.lease(tx, next)
}

// fold makes one entry of several: the latest alert, with a count of the rest.
func fold(entries []entry) entry {
	one := entry{Alert: entries[0].Alert, Due: entries[0].Due, More: -1}
	for _, e := range entries {
		if !e.Alert.At.Before(one.Alert.At) {
			one.Alert = e.Alert
		}
		one.More, one.Failure = one.More+1+e.More, cmp.Or(e.Failure, one.Failure)
	}
	return one
}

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
