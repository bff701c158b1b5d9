package waypoint

import (
	"cmp"
	"slices"
	"strings"
)

// A row's version may be a hash of all its fields. Whoever could test guesses of such a
// version could test guesses of a sensitive value, so a version is treated as secret
// unless one of the manifest's reads gives it out anyway.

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
