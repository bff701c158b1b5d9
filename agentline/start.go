package agentline

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// ruling is a verdict on a job, with all that can be done for it before its transaction.
type ruling struct {
	Verdict
	actor   receipts.Actor
	draft   receipts.Draft
	failure *PublicError // met while gathering for an allowed job
}

func (l *Line) rule(job *job, actor receipts.Actor, verdict Verdict) (r ruling, err error) {
	r.Verdict, r.actor = verdict, actor
	if verdict.Decision == Allow && job.work.gather != nil {
		if err := isolated(job.skill, job.work.gather); err != nil {
			r.failure = l.publicPart(job.task.Skill, err)
		}
	}
	r.draft, err = l.draft(&job.task, actor, verdict, ending{Follows: verdict.Decision == Allow && job.work.run != nil})
	return r, err
}

// start stores an allowed task with its receipt: running, or already ended if its
// skill acts only on the store.
func (l *Line) start(ctx context.Context, tx storage.Tx, task *record, job *job, allowed ruling) error {
	failure := allowed.failure
	if failure == nil && job.work.check != nil {
		if err := job.work.check(tx); err != nil && !errors.As(err, &failure) {
			return err
		}
	}
	if failure != nil { // the draft will not do: alone, it would pass for a success
		if err := l.attest(ctx, tx, task, allowed.actor, allowed.Verdict, ending{Follows: true}); err != nil {
			return err
		}
		return l.finish(ctx, tx, task, outcome{failure: failure})
	}

	if err := l.attach(ctx, tx, task, allowed.draft); err != nil {
		return err
	}
	if job.work.run != nil {
		l.lease(task, job.skill)
		return l.saveTask(tx, task)
	}
	result, err := job.work.apply(tx, task)
	if err != nil {
		return err
	}
	task.end(Completed, "", result)
	return l.saveTask(tx, task)
}
