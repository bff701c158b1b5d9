package waypoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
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

// checkPins refuses a step that names a secret version, whether or not it is right.
func (h *Host) checkPins(steps []step, found map[string]Rows) error {
	for i := range steps {
		s := &steps[i]
		for _, row := range sortedKeys(s.Pinned) {
			if _, exists := found[s.Resource].Values[row]; exists && h.secretVersion(s.Resource, row, found[s.Resource]) {
				return invalidProposal("step %d: no low field of %s holds a row's version, so a proposal cannot name one", i+1, s.Resource)
			}
		}
	}
	return nil
}

// secretVersion holds unless one of the manifest's reads gives the version out anyway. It
// may be a hash of all the row's fields, so guesses at it are guesses at a sensitive value.
func (h *Host) secretVersion(resource, row string, rows Rows) bool {
	return !slices.ContainsFunc(h.config.Manifest, func(o Operation) bool {
		return o.Kind == KindRead && o.Resource == resource && slices.ContainsFunc(o.Returns, func(field string) bool {
			value := rows.Values[row][field]
			content, _ := text(value)
			return o.Fields[field] == Low && bareTag(cmp.Or(content, string(value))) == bareTag(rows.Versions[row])
		})
	})
}

// bareTag takes off what makes a version an ETag.
func bareTag(version string) string { return strings.Trim(strings.TrimPrefix(version, "W/"), `"`) }
