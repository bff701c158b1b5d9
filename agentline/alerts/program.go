package alerts

import (
	"context"
	"fmt"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

// programPatience is how long an alert of any kind waits for a [Program].
const programPatience = 72 * time.Hour

// Program is a receiver that is not a person, such as a webhook. It gets every
// alert on its own, as fast as it takes them.
type Program interface {
	agentline.Notifier

	// NotifyMissed tells of alerts that were given up after 72 hours. It is tried
	// until it returns nil, however long that takes.
	NotifyMissed(ctx context.Context, missed Missed) error
}

// Missed sums up alerts that a [Program] never took. As with an alert, it may be
// told of some of them twice.
type Missed struct {
	Count int       `json:"count"`
	First time.Time `json:"first"` // when the earliest of them happened
	Last  time.Time `json:"last"`
}

// ID is the same for every delivery of one Missed.
func (m Missed) ID() string { return ID(m.alert()) }

// alert stands for m in a queue.
func (m Missed) alert() agentline.Alert {
	return agentline.Alert{Kind: missedLane.kind, Ref: fmt.Sprint(m.Count, m.First.UnixNano(), m.Last.UnixNano()), At: m.Last}
}

func (m *Missed) add(e entry) {
	if m.Count == 0 || e.Alert.At.Before(m.First) {
		m.First = e.Alert.At
	}
	if e.Alert.At.After(m.Last) {
		m.Last = e.Alert.At
	}
	m.Count += 1 + e.More
}

func (q queue) overdue(e entry) bool {
	return e.Missed == nil && !q.Now().Before(e.Alert.At.Add(programPatience))
}

// claimEach takes a program's next entry in a lane, unless there are some to give up first.
func (q queue) claimEach(tx storage.Tx, l lane) (claim, error) {
	due, err := q.due(tx, l, 1)
	if err != nil || len(due) == 0 {
		return claim{}, err
	}
	if q.overdue(due[0]) {
		return q.giveUp(tx, l)
	}
	tx.Delete(q.key(due[0]))
	return q.lease(tx, due[0])
}

// giveUp moves a lane's overdue entries into the one entry that counts them.
func (q queue) giveUp(tx storage.Tx, l lane) (result claim, err error) {
	due, err := q.due(tx, l, maxBatch)
	if err != nil {
		return result, err
	}
	earlier, err := storage.LoadRange[entry](tx, storage.Range{Prefix: q.prefix() + missedLane.String(), Limit: 1})
	if err != nil {
		return result, err
	}
	notice := entry{Missed: &Missed{}, Due: q.Now()}
	if len(earlier) > 0 {
		notice = earlier[0]
		tx.Delete(q.key(notice))
	}
	for _, e := range due {
		if q.overdue(e) {
			tx.Delete(q.key(e))
			notice.Missed.add(e)
			result.givenUp += 1 + e.More
		}
	}
	notice.Alert = notice.Missed.alert()
	return result, q.save(tx, notice)
}
