package waypoint

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// deleteBatch bounds what deleting holds in memory, since a record may take a megabyte.
const deleteBatch = 32

var errRetained = errors.New("still in use")

// DeleteConversation erases a user's conversation with its messages and plans. Their
// receipts stay. It refuses while a plan is running, a step is waiting for its answer,
// or a timed plan has work left.
func (h *Host) DeleteConversation(ctx context.Context, principal, id string) error {
	return h.deleteConversation(ctx, principal, id, math.MaxInt64, func(*plan) bool { return false })
}

// Delete is [Host.DeleteConversation] for the user, who must first decide about any
// plan that needs attention.
func (s Session) Delete(ctx context.Context, id string) error {
	err := s.host.deleteConversation(ctx, s.principal, id, math.MaxInt64, (*plan).wantsDecision)
	if errors.Is(err, errRetained) {
		return errPlanState.because("a plan needs attention; decide about it first")
	}
	return err
}

// deleteConversation spares one that has changed after cutoff, or has a plan in use.
func (h *Host) deleteConversation(ctx context.Context, principal, id string, cutoff int64, inUse func(*plan) bool) error {
	var families, locks []string
	err := h.readConversation(ctx, principal, id, func(r storage.Reader, c *conversation) (err error) {
		families, err = c.families(r)
		return err
	})
	if err != nil {
		return err
	}
	for _, family := range families {
		locks = append(locks, planLock(family))
	}
	return h.config.Store.Update(ctx, append(locks, conversationLock(id), conversationCountKey(principal)), func(tx storage.Tx) error {
		c, err := loadConversation(tx, principal, id)
		if err != nil {
			return err
		}
		if c.ChangedAt > cutoff {
			return errRetained
		}
		if now, err := c.families(tx); err != nil || !slices.Equal(now, families) {
			return cmp.Or[error](err, errPlanState.because("a plan was added meanwhile"))
		}
		for _, family := range families {
			if err := h.deleteFamily(tx, family, inUse); err != nil {
				return err
			}
		}
		reschedule(tx, c.job(), &c.Due, 0)
		tx.Delete(c.job().activityKey(c.ChangedAt))
		tx.Delete(conversationsKey(principal) + id)
		if c.Creation != "" {
			tx.Delete(c.Creation)
		}
		tx.Publish(writerTopic(id), Value(writerRequest{}))
		announce(tx, id, staleConversation)
		return errors.Join(h.countConversation(tx, principal, -1), deleteAll(tx, c.contentKey()))
	})
}

func (c *conversation) families(r storage.Reader) ([]string, error) {
	return storage.LoadRange[string](r, storage.Range{Prefix: c.key("family")})
}

func (h *Host) deleteFamily(tx storage.Tx, family string, inUse func(*plan) bool) error {
	plans, err := storage.LoadRange[plan](tx, storage.Range{Prefix: planKey(family)})
	if err != nil {
		return err
	}
	for i := range plans {
		p := &plans[i]
		if p.state() == Running || p.state() == Submitted && p.Window.Stage != StageOver {
			return errPlanState.because("the plan %s has work left; stop it first", p.ID)
		}
		if err := h.checkAnswered(tx, p); err != nil {
			return err
		}
		if inUse(p) {
			return errRetained
		}
		if p.Proposal != "" {
			tx.Delete(p.Proposal)
		}
		reschedule(tx, job{Plan: p.ID}, &p.Due, 0)
		tx.Delete(p.attentionKey())
	}
	return errors.Join(deleteAll(tx, planKey(family)), deleteAll(tx, stepPrefix+family), deleteAll(tx, responsePrefix+family))
}

// checkAnswered refuses while a step's outcome, and so its receipt, may be about to arrive.
func (h *Host) checkAnswered(r storage.Reader, p *plan) error {
	err := p.loadSteps(r, noSteps)
	if i := p.inFlight(); i >= 0 {
		if err = p.loadSteps(r, i); err == nil && h.now() < h.stepDeadline(&p.Steps[i]) {
			return errPlanState.because("a step of the plan %s has yet to be answered", p.ID)
		}
	}
	return err
}

func deleteAll(tx storage.Tx, prefix string) error {
	return scanInBatches(tx, storage.Range{Prefix: prefix, Limit: deleteBatch}, func(record storage.Record) error {
		tx.Delete(record.Key)
		return nil
	})
}
