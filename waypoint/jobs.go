package waypoint

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	duePrefix = "waypoint/due/" // time, id: job
	workTopic = "waypoint/work"

	atOnce      = 1 // a due time that has always passed
	pollEvery   = time.Second
	saveTimeout = 30 * time.Second
)

// errNothingToDo abandons a transaction whose work somebody else has done.
var errNothingToDo = errors.New("nothing to do")

// job names a conversation or plan that needs looking at. Each has one entry at most
// in an index by time, so finding work never reads an idle record.
type job struct {
	Principal    string `json:"principal,omitzero"`
	Conversation string `json:"conversation,omitzero"`
	Plan         string `json:"plan,omitzero"`
}

func (j job) key(due int64) string {
	return duePrefix + storage.Ordinal(due) + "/" + j.Conversation + j.Plan
}

// reschedule moves a job from *due to next. Zero is never.
func reschedule(tx storage.Tx, j job, due *int64, next int64) {
	if *due == next {
		return
	}
	if *due != 0 {
		tx.Delete(j.key(*due))
	}
	if next != 0 {
		tx.Put(j.key(next), Value(j))
	}
	if next == atOnce {
		tx.Publish(workTopic, Value(j))
	}
	*due = next
}

func (h *Host) dueJobs(ctx context.Context) ([]job, error) {
	return storage.Read(ctx, h.config.Store, func(r storage.Reader) (jobs []job, err error) {
		later := duePrefix + storage.Ordinal(h.now()+1)
		return storage.LoadRange[job](r, storage.Range{Prefix: duePrefix, After: later, Reverse: true})
	})
}

func (h *Host) do(ctx context.Context, j job) error {
	err := contain(func() error {
		if j.Plan != "" {
			return h.servePlan(ctx, j.Plan)
		}
		return h.serveConversation(ctx, j.Principal, j.Conversation)
	})
	if errors.Is(err, errNothingToDo) || errors.Is(err, ErrNotFound) { // done by another, or deleted
		return nil
	}
	return err
}

// Sweep does all the work that is due, one piece after another, and returns when
// none is left or it has looked 100 times: it writes replies, runs plans and ends lapsed
// leases. It is for tests that want no goroutine running; a service calls [Host.Run] instead.
func (h *Host) Sweep(ctx context.Context) error {
	const rounds = 100 // finishing one job can make the next one due
	for range rounds {
		jobs, err := h.dueJobs(ctx)
		for _, j := range jobs {
			err = errors.Join(err, h.do(ctx, j))
		}
		if err != nil {
			return err
		}
		if len(jobs) == 0 {
			break
		}
	}
	return h.applyRetention(ctx)
}

// Run does the host's work as it falls due, until ctx ends. It then lets steps in
// flight finish, and hands runs and unstarted replies to another replica. Faults are
// logged and the work is tried again, after waits that double up to a minute, so the
// result is always nil.
func (h *Host) Run(ctx context.Context) error {
	crew := crew{host: h, again: map[job]bool{}, setbacks: map[job]setback{}}
	defer crew.Wait()
	crew.Go(func() { h.keepRetention(ctx) })
	hints := h.config.Store.Subscribe(ctx, workTopic)
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for hint := []byte(nil); ctx.Err() == nil; {
		if j := (job{}); json.Unmarshal(hint, &j) == nil {
			crew.start(ctx, j)
		} else {
			crew.startDue(ctx)
		}
		select {
		case hint = <-hints:
		case <-poll.C:
			hint = nil
		}
	}
	return nil
}

// pause waits for a hint, or for as long as a lost one may go unnoticed.
func pause(ctx context.Context, hints <-chan []byte) error {
	select {
	case <-hints:
	case <-ctx.Done():
	case <-time.After(pollEvery):
	}
	return ctx.Err()
}

// detach returns a context for storing what has happened, even if the caller has gone.
func detach(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), saveTimeout)
}
