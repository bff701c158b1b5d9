package agentline

import (
	"context"
	"fmt"
	"strings"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

const maxReasonLength = 500

// Approve runs a waiting task on the word of owner, an identity for the receipt,
// and returns it once it has run. The caller and the receipt get the reason,
// which may be empty.
//
// If the mandate now denies the request, or the caller's grant, key or account is
// gone, the task comes back rejected. Of many approvals at once, one succeeds and
// the rest fail with [ErrAlreadyDecided].
func (l *Line) Approve(ctx context.Context, owner, id, reason string) (Task, error) {
	reason, err := ownersReason("approved", reason)
	if err != nil {
		return Task{}, err
	}
	waiting, err := l.loadTask(ctx, id)
	if err != nil {
		return Task{}, err
	}
	if waiting.State != Waiting {
		return Task{}, alreadyDecided(waiting)
	}
	waiting.DecidedBy = owner
	job, bindErr := l.resume(waiting)
	vouched, err := l.hostVouches(ctx, waiting.Caller.Identity)
	if err != nil {
		return Task{}, err
	}

	task, err := underSettings(ctx, l, func(s *settings) (*record, error) {
		ruled := ruling{Verdict: Verdict{Deny, "a change to the skill since it was asked for"}}
		if bindErr == nil {
			if ruled, err = l.ruleAgain(ctx, s, job, owner, reason); err != nil {
				return nil, err
			}
		}
		return l.settle(ctx, id, func(tx storage.Tx, task *record) error {
			if err := s.stillCurrent(tx); err != nil {
				return err
			}
			switch standing, err := l.standing(tx, task.Caller.Identity); {
			case err != nil:
				return err
			case !standing:
				return l.refuse(ctx, tx, task, Rejected, receipts.ByLine(), "the caller's grant or key no longer stands")
			case !vouched:
				return l.refuse(ctx, tx, task, Rejected, receipts.ByLine(), "the service no longer vouches for the caller")
			case ruled.Decision == Deny:
				return l.refuse(ctx, tx, task, Rejected, receipts.ByLine(), "now denied by "+ruled.Reason)
			}
			task.DecidedBy = owner
			return l.start(ctx, tx, task, job, ruled)
		})
	})
	if err == nil && task.State == Running {
		return l.run(task, job), nil
	}
	return l.current(ctx, task, err)
}

// ruleAgain is the owner's approval, unless the mandate or the policy now denies the job.
func (l *Line) ruleAgain(ctx context.Context, s *settings, job *job, owner, reason string) (ruling, error) {
	verdict, err := l.judge(ctx, s, job.skill, job.task.call())
	if err != nil || verdict.Decision == Deny {
		return ruling{Verdict: verdict}, err
	}
	return l.rule(job, receipts.ByOwner(owner), Verdict{Allow, reason})
}

// Deny rejects a waiting task, as [Line.Approve] approves one.
func (l *Line) Deny(ctx context.Context, owner, id, reason string) (Task, error) {
	reason, err := ownersReason("denied", reason)
	if err != nil {
		return Task{}, err
	}
	task, err := l.settle(ctx, id, func(tx storage.Tx, task *record) error {
		task.DecidedBy = owner
		return l.refuse(ctx, tx, task, Rejected, receipts.ByOwner(owner), reason)
	})
	return l.current(ctx, task, err)
}

// Cancel withdraws a caller's own task while it waits.
func (l *Line) Cancel(ctx context.Context, caller Caller, id string) (Task, error) {
	if _, err := l.TaskFor(ctx, caller, id); err != nil {
		return Task{}, err
	}
	task, err := l.settle(ctx, id, func(tx storage.Tx, task *record) error {
		return l.refuse(ctx, tx, task, Canceled, receipts.ByLine(), "canceled by the caller")
	})
	return l.current(ctx, task, err)
}

func ownersReason(verb, reason string) (string, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return verb + " by the owner", nil
	}
	return verb + " by the owner: " + reason, checkTexts(text{"reason", reason, maxReasonLength})
}

func (l *Line) hostVouches(ctx context.Context, identity Identity) (bool, error) {
	subject, fromHost := strings.CutPrefix(identity.ID, "host:")
	if !fromHost || l.config.Recheck == nil {
		return true, nil
	}
	vouched, err := l.config.Recheck(ctx, subject)
	if err != nil {
		return false, fmt.Errorf("agentline: rechecking the caller with the host: %w", err)
	}
	return vouched, nil
}

func (l *Line) standing(r storage.Reader, identity Identity) (bool, error) {
	if identity.Credential == "" {
		return true, nil
	}
	for _, credentials := range l.config.Credentials {
		if stands, err := credentials.Standing(r, identity); stands || err != nil {
			return stands, err
		}
	}
	return false, nil
}
