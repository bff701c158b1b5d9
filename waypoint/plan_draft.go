package waypoint

import (
	"context"
	"errors"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// takeValues checks what the client read for a draft, against live data if there is a reader.
func (s Session) takeValues(ctx context.Context, conversationID string, reply replyPlanValues) (effect, error) {
	h := s.host
	draft, err := h.currentPlan(ctx, reply.PlanID, allSteps)
	if errors.Is(err, ErrNotFound) || err == nil && (draft.Conversation != conversationID || draft.state() != Proposed) {
		err = errValues
	}
	if err != nil {
		return effect{}, err
	}
	positions := make([]int, len(reply.Steps))
	var claimed []step
	for n, values := range reply.Steps {
		i := slices.IndexFunc(draft.Steps, func(s step) bool { return s.ID == values.StepID })
		if i < 0 || slices.Contains(positions[:n], i) || !draft.Steps[i].fits(values.Rows) {
			return effect{}, errValues
		}
		claim := draft.Steps[i]
		if claim.Found, err = claim.cut(values.Rows); err != nil {
			return effect{}, errValues
		}
		positions[n], claimed = i, append(claimed, claim)
	}
	if h.config.Rows != nil {
		live, err := h.observe(ctx, s.principal, claimed)
		if errors.Is(err, ErrStale) || err == nil && !slices.EqualFunc(live, claimed, sameRows) {
			err = errValues
		}
		if err != nil {
			return effect{}, err
		}
	}
	return effect{locks: []string{planLock(draft.ID)}, apply: func(tx storage.Tx, _ *conversation) error {
		p, err := loadPlan(tx, draft.ID, allSteps)
		if err != nil {
			return err
		}
		if p.state() != Proposed {
			return errValues
		}
		for n, i := range positions {
			p.Steps[i].Found = claimed[n].Found
		}
		if p.foundSize() > MaxPlanSize {
			return errValues.because("a plan's present values take at most %d bytes", MaxPlanSize)
		}
		if err := h.finalise(p); err != nil {
			return err
		}
		return h.savePlan(tx, p)
	}}, nil
}

func (p *plan) foundSize() (size int) {
	for i := range p.Steps {
		if found := p.Steps[i].Found; found != nil {
			for _, values := range found.Values {
				size += values.size()
			}
		}
	}
	return size
}

// fits reports whether rows hold nothing that the step's template did not ask for.
func (s *step) fits(rows Rows) bool {
	for _, values := range rows.Values {
		for field := range values {
			if !slices.Contains(s.Fields, field) {
				return false
			}
		}
	}
	return len(rows.Values) == len(s.Rows) && len(rows.Versions) == len(s.Rows)
}

// planningReads returns the reads that a draft still waits for.
func (p *plan) planningReads() (reads []framePlanningRead) {
	for i := range p.Steps {
		if s := &p.Steps[i]; s.Found == nil && p.state() == Proposed {
			reads = append(reads, framePlanningRead{PlanID: p.ID, StepID: s.ID, Template: *s.PlanningRead})
		}
	}
	return reads
}
