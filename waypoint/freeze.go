package waypoint

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// ErrStale is matched by the refusal of a plan whose row is gone, or has moved on
// from the version that the plan is bound to.
var ErrStale = &Problem{Code: CodeMismatch, ID: "stale"}

var errValues = &Problem{Code: CodeInvalidPlan, ID: "values"}

// readRows reads the rows of steps, by resource.
func (h *Host) readRows(ctx context.Context, principal string, steps []step) (map[string]Rows, error) {
	wanted := map[string][]string{}
	for i := range steps {
		if s := &steps[i]; len(s.Rows) > 0 {
			wanted[s.Resource] = append(wanted[s.Resource], s.Rows...)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, h.config.StepTimeout)
	defer cancel()
	found := map[string]Rows{}
	for _, resource := range sortedKeys(wanted) {
		rows, err := h.config.Rows(ctx, principal, resource, wanted[resource])
		if err != nil {
			return nil, applicationError("Rows", err)
		}
		found[resource] = rows
	}
	return found, nil
}

// observe returns a copy of steps with their rows as they are now.
func (h *Host) observe(ctx context.Context, principal string, steps []step) ([]step, error) {
	found, err := h.readRows(ctx, principal, steps)
	if err != nil {
		return nil, err
	}
	return h.withFound(steps, found)
}

func (h *Host) withFound(steps []step, found map[string]Rows) (_ []step, err error) {
	steps = slices.Clone(steps)
	for i := 0; err == nil && i < len(steps); i++ {
		s := &steps[i]
		rows := found[s.Resource]
		s.Names = h.rowNames(s, rows)
		s.Public = !slices.ContainsFunc(s.Rows, func(row string) bool { return h.secretVersion(s.Resource, row, rows) })
		s.Found, err = s.cut(rows)
	}
	return steps, err
}

func (h *Host) rowNames(s *step, all Rows) map[string]string {
	field := h.operations[s.Operation].RowLabel
	if field == "" {
		return nil
	}
	names := map[string]string{}
	for _, row := range s.Rows {
		names[row] = clip(shown(all.Values[row][field]), 100)
	}
	return names
}

// cut returns the step's own rows and fields out of all.
func (s *step) cut(all Rows) (*Rows, error) {
	own := &Rows{Values: map[string]Values{}, Versions: map[string]string{}}
	for _, row := range s.Rows {
		values, exists := all.Values[row]
		version := all.Versions[row]
		switch pinned, isPinned := s.Pinned[row]; {
		case !exists:
			return nil, ErrStale.because("%s has no row %q", s.Resource, row)
		case !usableVersion(version):
			return nil, errValues.because("the row %q of %s has no version that If-Match can carry", row, s.Resource)
		case isPinned && pinned != version:
			return nil, ErrStale.because("the row %q of %s has changed since the version that the plan rests on", row, s.Resource)
		}
		own.Values[row], own.Versions[row] = values.only(s.Fields), version
	}
	return own, nil
}

func usableVersion(version string) bool {
	unprintable := func(r rune) bool { return r < ' ' || r > '~' }
	return version != "" && version != "*" && len(version) <= maxRowID && version == strings.TrimSpace(version) && !strings.ContainsFunc(version, unprintable)
}

func sameRows(a, b step) bool {
	return maps.Equal(a.Found.Versions, b.Found.Versions) && maps.EqualFunc(a.Found.Values, b.Found.Values, Values.equal)
}

// freeze turns every step into its exact request, if all their rows are known.
func (h *Host) freeze(p *plan) bool {
	if slices.ContainsFunc(p.Steps, func(s step) bool { return s.Found == nil }) {
		return false
	}
	for i := range p.Steps {
		p.Steps[i].freeze()
	}
	p.Digest = PlanDigest(p.ID, p.wireSteps())
	return true
}

func (s *step) freeze() {
	request := &CanonicalRequest{Method: s.Method, Path: s.Path, Headers: map[string]string{}}
	switch s.Kind {
	case KindBulk:
		s.Before, s.After = byField(s.Found.Values, s.Fields), byField(s.Values, s.Fields)
		request.Body = string(Value(Rows{Values: s.Values, Versions: s.Found.Versions}))
	case KindCreate:
		s.Before, s.After = Values{}, s.Values[""]
		request.Body = string(Value(s.After))
	default:
		row := s.Rows[0]
		s.Before, s.After = s.Found.Values[row], s.Values[row]
		request.Body, request.Headers["If-Match"] = string(Value(s.After)), s.Found.Versions[row]
	}
	request.Digest = RequestDigest(*request)
	s.Request, s.PlanningRead = request, nil
}

func byField(rows map[string]Values, fields []string) Values {
	columns := Values{}
	for _, field := range fields {
		column := Values{}
		for row, values := range rows {
			column[row] = values[field]
		}
		columns[field] = Value(column)
	}
	return columns
}

func (h *Host) review(p *plan) recovery.Review {
	review := recovery.Review{ID: h.newID("rev"), Digest: p.Digest}
	for i := range p.Steps {
		review.Steps = append(review.Steps, p.Steps[i].ID)
	}
	return review
}

// finalise puts a stored plan to the user, with a new token, once all its rows are known.
func (h *Host) finalise(p *plan) error {
	if !h.freeze(p) {
		return nil
	}
	if p.Recovery == nil {
		p.move(AwaitingConfirmation, p.Reason)
	} else if err := p.Recovery.Review(h.review(p)); err != nil {
		return err
	}
	h.issue(p)
	return nil
}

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
