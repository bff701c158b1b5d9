package agentline

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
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
func isolated(skill *offered, fn func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), skill.timeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return fn(ctx)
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

func (l *Line) lease(task *record, skill *offered) {
	task.State, task.Paused, task.Deadline = Running, false, l.now().Add(skill.timeout+leaseGrace)
}

// resume binds a stored task to its skill, which a redeploy may have changed.
func (l *Line) resume(task *record) (*job, error) {
	skill := l.skills[task.Skill]
	if skill == nil {
		return nil, ErrUnknownSkill
	}
	if _, err := skill.parse(task.Args); err != nil {
		return nil, err
	}
	bound, err := skill.bind(task.Args)
	return &job{task: *task, skill: skill, work: bound}, err
}

// run carries out a task that is stored as running, and stores how it ended.
func (l *Line) run(task *record, job *job) Task {
	ended := outcome{taskID: task.ID}
	err := isolated(job.skill, func(ctx context.Context) (err error) {
		ended.result, err = job.work.run(ctx, task.call())
		return err
	})
	ended.pending = job.skill.info.Idempotent && errors.Is(err, ErrStillRunning)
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
	if err := l.attest(ctx, tx, task, receipts.ByLine(), Verdict{Allow, "the skill " + string(task.State)}, ending{Outcome: string(task.State)}); err != nil {
		return err
	}
	return l.saveTask(tx, task)
}

func (t *Task) fail(failure *PublicError) {
	message := failure.text()
	result, err := encodeResult(failure)
	if err != nil {
		result, _ = encodeResult(PublicError{Message: message}) // only Details can fail to encode
	}
	t.end(Failed, message, result)
}
