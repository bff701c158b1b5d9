package agentline

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Call decides a request, records the decision and, if it is allowed, carries it
// out. A denial or a skill's failure is a task like any other. An error means
// that nothing was done, unless it is [storage.ErrInDoubt].
//
// Once the decision is stored, the skill runs to its end even if ctx does not.
func (l *Line) Call(ctx context.Context, request Request) (Task, error) {
	job, err := l.check(request)
	if err != nil {
		return Task{}, err
	}
	// A repeat gets its task although its time has since passed or its code was spent.
	if job.work.moot != nil || request.UpgradeCode != "" {
		if earlier, err := l.readEarlierTask(ctx, &job.task); earlier != nil || err != nil {
			return l.current(ctx, earlier, err)
		}
	}
	if job.work.moot != nil {
		return Task{}, job.work.moot
	}
	if job.task.CallID, err = l.presentUpgradeCode(ctx, job.task.Caller, request.UpgradeCode); err != nil {
		return Task{}, err
	}
	task, err := underSettings(ctx, l, func(s *settings) (*record, error) {
		return l.open(ctx, s, job, request.UpgradeCode)
	})
	if err == nil && task.ID == job.task.ID && task.State == Running {
		return l.run(task, job), nil
	}
	return l.current(ctx, task, err)
}

// open stores a new task with its first receipt, or finds the one that the same
// request made before. The host's code and most of the receipt's cost come
// before the transaction, which only checks that they still apply.
func (l *Line) open(ctx context.Context, s *settings, job *job, upgradeCode string) (*record, error) {
	job.task.Reason, job.task.Preview = "", Preview{} // of an attempt under stale settings
	verdict, err := l.judge(ctx, s, job.skill, job.task.call())
	if err != nil {
		return nil, err
	}
	switch verdict.Decision {
	case StepUp:
		if verdict, err = l.prepareToWait(ctx, job, verdict); err != nil {
			return nil, err
		}
	case Deny:
		job.task.Reason = denial(verdict, s.authority(job.skill), job.task.call())
	}
	ruled, err := l.rule(job, receipts.ByLine(), verdict)
	if err != nil {
		return nil, err
	}

	stored, err := l.writeDecision(ctx, func(tx storage.Tx) (*record, error) {
		task := new(job.task) // a copy, since this may run again
		task.Decision = verdict.Decision
		if err := s.stillCurrent(tx); err != nil {
			return nil, err
		}
		if earlier, err := l.earlierTask(tx, task); err != nil {
			return nil, err
		} else if earlier != nil {
			l.join(tx, task, earlier)
			return earlier, nil
		}
		if err := l.spendUpgradeCode(tx, upgradeCode); err != nil {
			return nil, err
		}
		switch verdict.Decision {
		case Allow:
			return task, l.start(ctx, tx, task, job, ruled)
		case StepUp:
			return task, l.hold(ctx, tx, task, ruled.draft)
		}
		if err := l.attach(ctx, tx, task, ruled.draft); err != nil {
			return nil, err
		}
		task.end(Rejected, task.Reason, nil)
		return task, l.saveTask(tx, task)
	})
	if waits := err == nil && stored.ID == job.task.ID && stored.State == Waiting; !waits && !errors.Is(err, storage.ErrInDoubt) {
		l.withdraw(&job.task)
	}
	return stored, err
}
