package agentline

import (
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

// A task is filed under its state, so that each state lists in order with no
// index. Its place in that order is the position of its first receipt.
const (
	taskPrefix            = "agentline/task/"             // state/position: record
	taskIDPrefix          = "agentline/task-id/"          // id: state/position
	callerTaskPrefix      = "agentline/caller-task/"      // verified caller/position: taskSummary
	replayPrefix          = "agentline/replay/"           // digest of a message: task id
	waitingPrefix         = "agentline/waiting/"          // caller/content or position: task id
	waitingCountKey       = "agentline/waiting-count/"    // tier: number
	verifiedWaitingPrefix = "agentline/waiting-verified/" // position: task id
)

// record is a task as it is stored.
type record struct {
	Task
	Position int64  `json:"position"`
	Replay   string `json:"replay,omitzero"`  // its key under replayPrefix
	Content  string `json:"content,omitzero"` // equal for identical calls
	Crashes  int    `json:"crashes,omitzero"`
	Paused   bool   `json:"paused,omitzero"` // running, but on no replica just now

	filedUnder State // empty until it is saved
}

type taskSummary struct {
	ID        string    `json:"id"`
	ContextID string    `json:"contextId"`
	State     State     `json:"state"`
	UpdatedAt time.Time `json:"updatedAt"`
}

func statePrefix(state State) string { return taskPrefix + string(state) + "/" }

func (r *record) ordinal() string { return storage.Ordinal(r.Position) }

func (c Caller) tasksPrefix() string   { return callerTaskPrefix + storage.Digest(c.Identity.ID) + "/" }
func (c Caller) waitingPrefix() string { return waitingPrefix + storage.Digest(c.quota()) + "/" }

// waitingKey is the same for a verified caller's identical calls, as long as they
// come under one grant or key: a call under a revoked one can never be approved.
func (r *record) waitingKey() string {
	if r.Caller.Tier() == Verified {
		return r.Caller.waitingPrefix() + storage.Digest(r.Content, r.Caller.Identity.Credential)
	}
	return r.Caller.waitingPrefix() + r.ordinal()
}

func loadTask(r storage.Reader, id string) (*record, error) {
	place, found, err := r.Get(taskIDPrefix + id)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, ErrTaskNotFound
	}
	task, _, err := storage.Load[record](r, taskPrefix+string(place))
	task.filedUnder = task.State
	return &task, err
}

func (l *Line) saveTask(tx storage.Tx, task *record) error {
	before := task.filedUnder
	task.filedUnder, task.UpdatedAt = task.State, l.now()
	place := string(task.State) + "/" + task.ordinal()
	if err := storage.Save(tx, taskPrefix+place, task); err != nil || before == task.State {
		return err
	}

	tx.Put(taskIDPrefix+task.ID, []byte(place))
	if before != "" {
		tx.Delete(statePrefix(before) + task.ordinal())
	} else if task.Replay != "" {
		tx.Put(replayPrefix+task.Replay, []byte(task.ID))
	}
	if task.Caller.Tier() == Verified {
		if err := storage.Save(tx, task.Caller.tasksPrefix()+task.ordinal(), taskSummary{task.ID, task.ContextID, task.State, task.UpdatedAt}); err != nil {
			return err
		}
	}
	if before == Waiting || task.State == Waiting {
		return fileWaiting(tx, task)
	}
	return nil
}

// fileWaiting adds a task to the waiting ones, or takes it out.
func fileWaiting(tx storage.Tx, task *record) error {
	countKey := waitingCountKey + string(task.Caller.Tier())
	count, _, err := storage.Load[int](tx, countKey)
	if err != nil {
		return err
	}
	keys := []string{task.waitingKey()}
	if task.Caller.Tier() == Verified {
		keys = append(keys, verifiedWaitingPrefix+task.ordinal())
	}
	if task.State != Waiting {
		for _, key := range keys {
			tx.Delete(key)
		}
		return storage.Save(tx, countKey, count-1)
	}
	for _, key := range keys {
		tx.Put(key, []byte(task.ID))
	}
	return storage.Save(tx, countKey, count+1)
}

// deleteTask removes a task that has ended.
func deleteTask(tx storage.Tx, task *record) {
	tx.Delete(statePrefix(task.State) + task.ordinal())
	tx.Delete(taskIDPrefix + task.ID)
	if task.Replay != "" {
		tx.Delete(replayPrefix + task.Replay)
	}
	if task.Caller.Tier() == Verified {
		tx.Delete(task.Caller.tasksPrefix() + task.ordinal())
	}
}
