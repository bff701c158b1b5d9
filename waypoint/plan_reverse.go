package waypoint

import (
	"context"
	"maps"
	"slices"

	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// reversal returns a plan, not yet stored, that reverses p's successful steps, last first.
func (h *Host) reversal(ctx context.Context, p *plan) (*plan, error) {
	undo := h.offspring(p)
	undo.Reverses = p.ID
	var changes []Change
	var left []Rows
	for _, s := range slices.Backward(p.Steps) {
		if s.progress() != recovery.Succeeded {
			continue
		}
		if s.Undo == UndoNone {
			undo.Reason = h.title(s.Operation) + " cannot be undone, and stays."
			continue
		}
		versions, err := h.versionsLeftBy(ctx, p.Principal, s)
		if err != nil {
			return nil, err
		}
		changes, left = append(changes, h.reverse(s, versions)), append(left, Rows{Values: s.Values, Versions: versions})
	}
	if len(changes) == 0 {
		return undo, nil
	}
	var err error
	if undo.Steps, err = h.compile(changes); err != nil {
		return nil, err
	}
	for i := range undo.Steps {
		s := &undo.Steps[i]
		s.Found = &Rows{Values: map[string]Values{}, Versions: left[i].Versions}
		for _, row := range s.Rows {
			s.Found.Values[row] = left[i].Values[row].only(s.Fields)
		}
	}
	return undo, nil
}

// reverse returns the change that undoes a step on the rows in versions.
func (h *Host) reverse(s step, versions map[string]string) Change {
	change := Change{ID: s.ID, Operation: h.reverseOperation(s), Rows: sortedKeys(versions), Versions: versions, PerRow: map[string]Values{}}
	for row := range versions {
		earlier := maps.Clone(s.Found.Values[row])
		for field := range earlier {
			if tier := h.operations[change.Operation].Fields[field]; tier != Low && tier != Sensitive && s.Undo != UndoCompareAndSet {
				delete(earlier, field)
			}
		}
		change.PerRow[row] = earlier
	}
	return change
}

func (h *Host) reverseOperation(s step) string {
	return Operation{ID: s.Operation, Undo: s.Undo, Archive: h.operations[s.Operation].Archive}.reverse()
}

// obstacleToUndo returns an operation that the plan's undo would need before its last
// step, and that cannot itself be undone. No client runs such a plan.
func (h *Host) obstacleToUndo(p *plan) (operation string, found bool) {
	for _, s := range p.Steps[1:] {
		if reverse := h.reverseOperation(s); h.operations[reverse].Undo == UndoNone {
			return reverse, true
		}
	}
	return "", false
}

// versionsLeftBy returns the version of each row that a step changed. Where the
// business API named none, the row's present one will do if it still holds the step's values.
func (h *Host) versionsLeftBy(ctx context.Context, principal string, s step) (map[string]string, error) {
	switch {
	case len(s.Produced) == 0:
		return nil, errCannotUndo.because("the business API did not say which row step %s created", s.ID)
	case filled(slices.Collect(maps.Values(s.Produced))...):
		return s.Produced, nil
	case h.config.Rows == nil || len(s.Fields) == 0:
		return nil, errCannotUndo.because("the business API did not say which version step %s left", s.ID)
	}
	if s.Kind == KindCreate {
		s.Rows = sortedKeys(s.Produced)
		s.Values = map[string]Values{s.Rows[0]: s.Values[""]}
	}
	present, err := h.readRows(ctx, principal, []step{s})
	if err != nil {
		return nil, err
	}
	versions := s.stillHeld(present[s.Resource])
	if len(versions) < len(s.Rows) {
		return nil, ErrStale.because("a row of step %s has changed since", s.ID)
	}
	return versions, nil
}

// stillHeld returns the versions of the step's rows that hold the values it set.
func (s *step) stillHeld(present Rows) map[string]string {
	versions := map[string]string{}
	for _, row := range s.Rows {
		if values, exists := present.Values[row]; exists && values.only(s.Fields).equal(s.Values[row]) && usableVersion(present.Versions[row]) {
			versions[row] = present.Versions[row]
		}
	}
	return versions
}
