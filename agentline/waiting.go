package agentline

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// The limits on tasks that wait for the owner. Each tier has its own, so that
// strangers cannot crowd out verified callers.
const (
	MaxWait             = 24 * time.Hour
	MaxWaitingPerCaller = 20
	MaxWaitingPerTier   = 1000
)

// prepareToWait frees the places of overdue tasks and gets the skill's preview,
// which may turn the verdict into a denial.
func (l *Line) prepareToWait(ctx context.Context, job *job, verdict Verdict) (Verdict, error) {
	if err := l.expireOverdue(ctx); err != nil || job.skill.preview == nil {
		return verdict, err
	}
	var preview Preview
	err := isolated(job.skill, func(ctx context.Context) (err error) {
		preview, err = job.skill.preview(ctx, job.task.call())
		return err
	})
	if refusal, ok := errors.AsType[*PublicError](err); ok {
		job.task.Reason = refusal.text()
		return Verdict{Deny, "the skill refused the request"}, nil
	}
	if err != nil {
		return verdict, fmt.Errorf("agentline: previewing %s: %w", job.task.Skill, err)
	}
	job.task.Preview = preview
	return verdict, nil
}

// hold stores a task as waiting, with draft as its receipt, or denies it if too many are.
func (l *Line) hold(ctx context.Context, tx storage.Tx, task *record, draft receipts.Draft) error {
	full, err := whyFull(tx, task.Caller)
	if err != nil {
		return err
	}
	if full != "" {
		task.Decision = Deny
		return l.refuse(ctx, tx, task, Rejected, receipts.ByLine(), full)
	}
	task.State, task.Deadline = Waiting, l.now().Add(MaxWait)
	if err := l.attach(ctx, tx, task, draft); err != nil {
		return err
	}
	if err := l.saveTask(tx, task); err != nil {
		return err
	}
	if task.Skill == UrgentPatchThrough { // waiting out the quiet hours would defeat it
		return l.queueAlert(tx, l.alert(AlertUrgent, task.call(), "asks to be put through urgently", ""))
	}
	return l.queueAlert(tx, l.alert(AlertWaiting, task.call(), "asks for "+task.Skill, ""))
}

func whyFull(r storage.Reader, caller Caller) (string, error) {
	own, err := r.Scan(storage.Range{Prefix: caller.waitingPrefix()})
	if err != nil {
		return "", err
	}
	if len(own) >= MaxWaitingPerCaller {
		return fmt.Sprintf("%d requests from this caller are already waiting for the owner", MaxWaitingPerCaller), nil
	}
	inTier, _, err := storage.Load[int](r, waitingCountKey+string(caller.Tier()))
	if inTier >= MaxWaitingPerTier {
		return fmt.Sprintf("%d requests from %s callers are already waiting for the owner", MaxWaitingPerTier, caller.Tier()), nil
	}
	return "", err
}

// refuse ends a task that will never run.
func (l *Line) refuse(ctx context.Context, tx storage.Tx, task *record, state State, actor receipts.Actor, reason string) error {
	task.end(state, reason, nil)
	if err := l.attest(ctx, tx, task, actor, Verdict{Deny, reason}, ending{}); err != nil {
		return err
	}
	return l.saveTask(tx, task)
}

// settle lets decide end the wait of a task. It fails with ErrAlreadyDecided if
// something else ended it first, which may be the deadline, noticed only now.
func (l *Line) settle(ctx context.Context, id string, decide func(storage.Tx, *record) error) (*record, error) {
	var expired bool
	task, err := l.writeDecision(ctx, func(tx storage.Tx) (*record, error) {
		task, err := loadTask(tx, id)
		if err != nil {
			return nil, err
		}
		if task.State != Waiting {
			return nil, alreadyDecided(task)
		}
		if expired = task.overdue(l.now()); expired {
			return task, l.refuse(ctx, tx, task, Rejected, receipts.BySystem(), "the owner did not answer within 24 hours")
		}
		return task, decide(tx, task)
	})
	if err != nil {
		return nil, err
	}
	if task.State == Rejected || task.State == Canceled {
		l.withdraw(task)
	}
	if expired {
		return nil, alreadyDecided(task)
	}
	return task, nil
}

func alreadyDecided(task *record) error {
	if task.Reason != "" {
		return fmt.Errorf("%w: it is %s (%s)", ErrAlreadyDecided, task.State, task.Reason)
	}
	return fmt.Errorf("%w: it is %s", ErrAlreadyDecided, task.State)
}

// expire rejects a task if it has waited past its deadline.
func (l *Line) expire(ctx context.Context, id string) error {
	_, err := l.settle(ctx, id, func(storage.Tx, *record) error { return nil })
	if errors.Is(err, ErrAlreadyDecided) {
		return nil
	}
	return err
}

// expireOverdue expires tasks oldest first, which is the order of their deadlines.
func (l *Line) expireOverdue(ctx context.Context) error {
	for {
		oldest, err := l.loadState(ctx, storage.Range{Prefix: statePrefix(Waiting), Limit: 1})
		if err != nil || len(oldest) == 0 || !oldest[0].overdue(l.now()) {
			return err
		}
		if err := l.expire(ctx, oldest[0].ID); err != nil {
			return err
		}
	}
}

// withdraw tells a skill that what it previewed will never run.
func (l *Line) withdraw(task *record) {
	skill := l.skills[task.Skill]
	if skill == nil || skill.withdrawn == nil || task.Preview.Ref == "" && task.Preview.Changes == nil {
		return
	}
	err := isolated(skill, func(ctx context.Context) error { return skill.withdrawn(ctx, task.call()) })
	if err != nil {
		l.config.Logger.Error("a skill failed to withdraw a request", "skill", task.Skill, "error", err)
	}
}
