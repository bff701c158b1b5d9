package agentline

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// leaseGrace is how long past its timeout a skill has to report, before it is
// taken to have crashed.
const leaseGrace = 15 * time.Second

// outcome is how one run of a skill ended.
type outcome struct {
	taskID  string
	result  jsontext.Value
	failure *PublicError
	pending bool // the skill said ErrStillRunning
}

// isolated calls the host's code in a context of its own, and survives its panic.
func isolated[T any](skill *offered, call Call, fn func(context.Context, Call) (T, error)) (result T, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), skill.timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return fn(ctx, call)
}

// publicPart logs a skill's error and returns what its caller may know of it.
func (l *Line) publicPart(skill string, err error) *PublicError {
	public, marked := errors.AsType[*PublicError](err)
	if !marked || err.Error() != public.Message {
		l.config.Logger.Error("a skill failed", "skill", skill, "error", err)
	}
	switch {
	case marked:
		return public
	case errors.Is(err, context.DeadlineExceeded):
		return &PublicError{Message: "the skill ran out of time"}
	default:
		return &PublicError{Message: "the skill failed"}
	}
}

// stage does the reading for an effect. It returns nil for a skill that runs
// outside the store.
func (l *Line) stage(job job) effect {
	if job.work.stage == nil {
		return nil
	}
	staged, err := isolated(job.skill, job.task.call(), job.work.stage)
	if err != nil {
		failure := l.publicPart(job.task.Skill, err)
		return func(storage.Tx, *record) (jsontext.Value, error) { return nil, failure }
	}
	return staged
}

// start stores an allowed task: ended, if it has a staged effect, or else running.
func (l *Line) start(ctx context.Context, tx storage.Tx, task *record, skill *offered, staged effect) error {
	if staged == nil {
		l.lease(task, skill)
		return l.saveTask(tx, task)
	}
	result, err := staged(tx, task)
	if failure, ok := errors.AsType[*PublicError](err); ok {
		return l.finish(ctx, tx, task, outcome{failure: failure})
	}
	if err != nil {
		return err
	}
	task.end(Completed, "", result)
	return l.saveTask(tx, task)
}

func (l *Line) lease(task *record, skill *offered) {
	task.State, task.Paused, task.Deadline = Running, false, l.now().Add(skill.timeout+leaseGrace)
}

// resume binds a stored task to its skill, which a redeploy may have changed.
func (l *Line) resume(task *record) (job, error) {
	skill := l.skills[task.Skill]
	if skill == nil {
		return job{}, ErrUnknownSkill
	}
	if _, err := skill.parse(task.Args); err != nil {
		return job{}, err
	}
	bound, err := skill.bind(task.Args)
	return job{task: *task, skill: skill, work: bound}, err
}

// run carries out a task that is stored as running, and stores how it ended.
func (l *Line) run(task *record, job job) Task {
	result, err := isolated(job.skill, task.call(), job.work.run)
	ended := outcome{taskID: task.ID, result: result, pending: job.skill.info.Idempotent && errors.Is(err, ErrStillRunning)}
	if err != nil && !ended.pending {
		ended.failure = l.publicPart(task.Skill, err)
	}
	if stored := l.report(context.Background(), ended); stored != nil {
		return stored.Task
	}
	// The skill has acted, so an error, which invites a retry, would mislead.
	return task.Task
}

// report stores an outcome, or keeps it for the next sweep and returns nil.
func (l *Line) report(ctx context.Context, ended outcome) *record {
	task, err := write(ctx, l, func(tx storage.Tx) (*record, error) {
		task, err := loadTask(tx, ended.taskID)
		switch {
		case err != nil:
			return nil, err
		case ended.pending:
			task.Paused = task.State == Running
			return task, l.saveTask(tx, task)
		case task.State != Running && task.Reason != outcomeUnknown:
			return task, nil // an earlier try, or another run, got there first
		}
		return task, l.finish(ctx, tx, task, ended)
	})
	if err != nil && !errors.Is(err, ErrTaskNotFound) {
		l.config.Logger.Error("a skill's outcome could not be stored yet", "error", err)
		l.unsavedMu.Lock()
		defer l.unsavedMu.Unlock()
		l.unsaved = append(l.unsaved, ended)
	}
	return task
}

// finish ends a task with its outcome, which also replaces an unknown one.
func (l *Line) finish(ctx context.Context, tx storage.Tx, task *record, ended outcome) error {
	task.end(Completed, "", ended.result)
	if ended.failure != nil {
		task.fail(ended.failure)
	}
	if err := l.attest(ctx, tx, task, receipts.ByLine(), Verdict{Allow, "the skill " + string(task.State)}, string(task.State)); err != nil {
		return err
	}
	return l.saveTask(tx, task)
}

func (t *Task) fail(failure *PublicError) {
	message := strings.ToValidUTF8(failure.Message, "\uFFFD")
	result, err := encodeResult(failure)
	if err != nil {
		result, _ = encodeResult(PublicError{Message: message}) // only Details can fail to encode
	}
	t.end(Failed, message, result)
}
