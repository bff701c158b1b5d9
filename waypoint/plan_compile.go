package waypoint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"
)

// checkSize is for what is proposed. The reverse of a plan is as large as the earlier
// values happen to be, and is never refused for that.
func checkSize(changes []Change) error {
	if len(changes) == 0 || len(changes) > MaxSteps {
		return invalidProposal("a plan has 1 to %d steps", MaxSteps)
	}
	items, size := 0, 0
	for _, change := range changes {
		if items += max(1, len(change.Rows)) * max(1, len(change.fields())); items > MaxChanges {
			return invalidProposal("a plan changes at most %d fields", MaxChanges)
		}
		if size += change.size(); size > MaxPlanSize {
			return invalidProposal("a plan's values take at most %d bytes", MaxPlanSize)
		}
	}
	return nil
}

// compile holds changes to the manifest and to what a client will run.
func (h *Host) compile(changes []Change) (steps []step, err error) {
	stepIDs, touched := map[string]bool{}, map[[2]string]bool{}
	for i, change := range changes {
		change.ID = cmp.Or(change.ID, "s"+strconv.Itoa(i+1))
		s, err := h.compileStep(change)
		for _, row := range s.Rows {
			err = cmp.Or(err, need(!touched[[2]string{s.Resource, row}], fmt.Sprintf("the plan already changes the row %q", row)))
			touched[[2]string{s.Resource, row}] = true
		}
		err = cmp.Or(err,
			need(!stepIDs[s.ID], "another step has the same id"),
			need(s.Undo != UndoNone || i == len(changes)-1, s.Operation+" cannot be undone, so it must be the last step"))
		if err != nil {
			return nil, invalidProposal("step %d: %v", i+1, err)
		}
		stepIDs[s.ID] = true
		steps = append(steps, s)
	}
	return steps, nil
}

// size is about how many bytes the change's request will have.
func (c Change) size() int {
	size := max(1, len(c.Rows)) * c.Values.size()
	for _, values := range c.PerRow {
		size += values.size()
	}
	return size
}

func (c Change) fields() []string {
	names := slices.Collect(maps.Keys(c.Values))
	for _, values := range c.PerRow {
		names = slices.AppendSeq(names, maps.Keys(values))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (h *Host) compileStep(c Change) (step, error) {
	o, fields := h.operations[c.Operation], c.fields()
	stray := func(row string) bool { return !slices.Contains(c.Rows, row) }
	err := cmp.Or(
		need(o.Writes(), fmt.Sprintf("the manifest has no operation %q that writes", clip(c.Operation, 100))),
		need(tokenPattern.MatchString(c.ID), "a step id has 1 to 128 letters, digits or ._~-"),
		need(o.Kind != KindCreate || len(c.Rows) == 0, o.ID+" takes no row"),
		need(o.Kind != KindBulk || len(c.Rows) > 0, o.ID+" needs rows"),
		need(o.Kind == KindCreate || o.Kind == KindBulk || len(c.Rows) == 1, o.ID+" takes one row"),
		need(o.Kind != KindUpdate || len(fields) > 0, o.ID+" needs values"),
		need(!slices.ContainsFunc(sortedKeys(c.PerRow), stray) && !slices.ContainsFunc(sortedKeys(c.Versions), stray), "values or a version name a row that the step does not"))
	for _, row := range c.Rows {
		usable := row != "" && len(row) <= maxRowID && utf8.ValidString(row) && safePath(withRows("/"+rowPlaceholder, []string{row}))
		err = cmp.Or(err, need(usable, fmt.Sprintf("%q cannot be a row id, which is one path segment of at most %d bytes", clip(row, 100), maxRowID)))
	}
	s := step{
		Step: Step{
			ID: c.ID, Operation: o.ID, Resource: o.Resource, Rows: slices.Clone(c.Rows), Fields: fields,
			View: withRows(o.View, c.Rows[:min(1, len(c.Rows))]), Tier: Low, Undo: o.Undo, StepUp: o.StepUp,
		},
		Kind: o.Kind, Method: o.Method, Path: withRows(o.Path, c.Rows), Values: map[string]Values{}, Pinned: maps.Clone(c.Versions),
	}
	for _, field := range fields {
		tier := o.Fields[field]
		err = cmp.Or(err, need(tier == Low || tier == Sensitive, fmt.Sprintf("the field %q is human-only or unknown to %s", clip(field, 100), o.ID)))
		if tier == Sensitive {
			s.Tier = Sensitive
		}
	}
	for _, row := range s.targets() {
		values := Values{}
		maps.Copy(values, c.Values)
		maps.Copy(values, c.PerRow[row])
		for _, field := range fields {
			if err == nil && !values[field].IsValid() {
				err = fmt.Errorf("the field %q needs a JSON value for every row", field)
			}
			values[field] = values[field].Clone()
		}
		s.Values[row] = values
	}
	return s, err
}

// targets are the keys of Values.
func (s *step) targets() []string {
	if s.Kind == KindCreate {
		return []string{""}
	}
	return s.Rows
}
