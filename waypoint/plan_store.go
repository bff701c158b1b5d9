package waypoint

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

const (
	attentionPrefix = "waypoint/attention/" // time of creation, id: id
	stepPrefix      = "waypoint/step/"      // plan id, position: step
	responsePrefix  = "waypoint/response/"  // plan id, position: Response

	// A plan made from another, such as its undo, has an id that begins with the
	// first one's. The whole family shares a lock, and so can change together.
	familyLength = len("plan_") + idLength
	derivedMark  = "-"

	// Each announcement carries the whole plan, so a long run on the server makes only so many.
	progressReports = 16
)

func planKey(id string) string   { return "waypoint/plan/" + id }
func planTopic(id string) string { return planKey(id) }
func family(id string) string    { return id[:min(len(id), familyLength)] }
func planLock(id string) string  { return planKey(family(id)) }

func (p *plan) attentionKey() string { return attentionPrefix + storage.Ordinal(p.CreatedAt) + p.ID }

func (h *Host) derivedID(parent *plan) string {
	return ids.New(h.config.Rand, family(parent.ID)+derivedMark, 12)
}

// planLocks are those of a transaction that changes a plan and may leave a receipt.
func (h *Host) planLocks(id string) []string {
	if h.config.Chain == nil {
		return []string{planLock(id)}
	}
	return []string{planLock(id), receipts.Lock}
}

// appearance is what an idle client is told about when it changes.
type appearance struct {
	state    PlanState
	revision int64
	done     int
	listed   bool
}

func (p *plan) appearance() appearance {
	a := appearance{state: p.state(), listed: p.wantsDecision()}
	switch {
	case a.state != Running:
		a.revision = p.revision()
	case p.OnServer && p.Message != "":
		a.done = p.count(recovery.Succeeded) * progressReports / len(p.Steps)
	}
	return a
}

func loadPlan(r storage.Reader, id string, steps int) (*plan, error) {
	if !tokenPattern.MatchString(id) {
		return nil, ErrNotFound
	}
	p, err := mustLoad[plan](r, planKey(id))
	if err == nil {
		err = p.loadSteps(r, steps)
	}
	if err != nil {
		return nil, err
	}
	p.seen = p.appearance()
	return p, nil
}

func (h *Host) readPlan(ctx context.Context, id string, steps int) (*plan, error) {
	return storage.Read(ctx, h.config.Store, func(r storage.Reader) (*plan, error) { return loadPlan(r, id, steps) })
}

// changePlan runs change and saves the plan, in a transaction that may leave receipts.
// If change returns errNothingToDo, the plan is returned as it stands.
func (h *Host) changePlan(ctx context.Context, id string, change func(storage.Tx, *plan) error) (*plan, error) {
	return h.changePlanUnder(ctx, h.planLocks(id), id, allSteps, change)
}

func (h *Host) changePlanUnder(ctx context.Context, locks []string, id string, steps int, change func(storage.Tx, *plan) error) (*plan, error) {
	var p *plan
	err := h.config.Store.Update(ctx, locks, func(tx storage.Tx) (err error) {
		if p, err = loadPlan(tx, id, steps); err != nil {
			return err
		}
		if err := change(tx, p); err != nil {
			return err
		}
		return h.savePlan(tx, p)
	})
	if refusal, ok := errors.AsType[recovery.Refusal](err); ok {
		return nil, refused(string(refusal))
	}
	if err != nil && !errors.Is(err, errNothingToDo) {
		return nil, err
	}
	return p, nil
}

// savePlan stores a plan with all that follows from its change: its indexes, its
// frames, and the plan that it was made from.
func (h *Host) savePlan(tx storage.Tx, p *plan) error {
	before, now := p.seen, p.appearance()
	p.seen, p.ChangedAt = now, h.now()
	err := p.saveSteps(tx, before.state == "")
	if partial := slices.ContainsFunc(p.Steps, func(s step) bool { return !s.loaded() }); err == nil && partial && (now != before || now.state != Running) {
		err = p.loadSteps(tx, allSteps)
	}
	if err != nil {
		return err
	}
	if now.state != AwaitingConfirmation {
		p.Confirmation = nil
	}
	reschedule(tx, job{Plan: p.ID}, &p.Due, h.due(p))
	switch {
	case now.listed && !before.listed:
		tx.Put(p.attentionKey(), Value(p.ID))
	case before.listed && !now.listed:
		tx.Delete(p.attentionKey())
	}
	tx.Publish(planTopic(p.ID), []byte("changed"))
	if now != before && p.Message != "" {
		announce(tx, p.Conversation, p.frame())
		announce(tx, p.Conversation, stalePlans)
	}
	if err := storage.Save(tx, planKey(p.ID), p); err != nil || now.state == before.state || before.state == "" {
		return err
	}
	switch {
	case p.PartOf != "" && before.state == Running:
		return h.changeRelative(tx, p.PartOf, func(timed *plan) { timed.partEnded(p) })
	case p.Reverses != "" && p.Recovery == nil:
		return h.changeRelative(tx, p.Reverses, func(original *plan) { original.followUndo(p) })
	}
	return nil
}

// changeRelative changes another plan of the family whose lock tx holds.
func (h *Host) changeRelative(tx storage.Tx, id string, change func(*plan)) error {
	relative, err := loadPlan(tx, id, allSteps)
	if err != nil {
		return err
	}
	change(relative)
	return h.savePlan(tx, relative)
}

// due is when the plan next needs [Host.servePlan], or zero.
func (h *Host) due(p *plan) int64 {
	switch state, i := p.state(), p.inFlight(); {
	case state == Proposed, state == Running:
		return p.Lease
	case p.Window != nil:
		return p.Window.due()
	case i >= 0 && h.config.ReadBack != nil && p.ReadBacks < maxReadBacks:
		backoff := readBackDelay * time.Duration(1<<p.ReadBacks-1)
		return h.stepDeadline(&p.Steps[i]) + backoff.Milliseconds()
	}
	return 0
}
