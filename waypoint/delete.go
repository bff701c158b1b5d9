package waypoint

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// DeleteConversation erases a user's conversation with its messages and plans. Their
// receipts stay. It refuses while a plan is running, or a timed one has work left.
func (h *Host) DeleteConversation(ctx context.Context, principal, id string) error {
	return h.deleteConversation(ctx, principal, id, math.MaxInt64, func(*plan) bool { return false })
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
			if err := deleteFamily(tx, family, inUse); err != nil {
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

func deleteFamily(tx storage.Tx, family string, inUse func(*plan) bool) error {
	plans, err := storage.LoadRange[plan](tx, storage.Range{Prefix: planKey(family)})
	if err != nil {
		return err
	}
	for i := range plans {
		p := &plans[i]
		if p.state() == Running || p.state() == Submitted && p.Window.Stage != StageOver {
			return errPlanState.because("the plan %s has work left; stop it first", p.ID)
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
