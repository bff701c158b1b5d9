package feedback

import (
	"cmp"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/storage"
)

// Mark is what was done about a submission. A nil text keeps the stored one, and a
// blank one clears it, except that a resolution cannot be blank.
type Mark struct {
	Reopen bool // clears the whole mark; no text may be set beside it

	// Verdict is any token. The usual ones are fixed, invalid, duplicate, wont_fix,
	// deferred, upstream and unverifiable.
	Verdict     *string
	Resolution  *string
	Ref         *string // a commit, a ticket, or the uid of another submission
	ProcessedBy *string
}

// markText describes one of a mark's texts.
type markText struct {
	name      string
	limit     int
	normalise func(string) string
	sent      **string
	stored    *string
}

// texts pairs the mark's texts with those of a stored one.
func (m *Mark) texts(stored *storage.FeedbackMark) []markText {
	return []markText{
		{"verdict", 64, token, &m.Verdict, &stored.Verdict},
		{"resolution", 2000, strings.TrimSpace, &m.Resolution, &stored.Resolution},
		{"ref", 200, strings.TrimSpace, &m.Ref, &stored.Ref},
		{"processed_by", 200, strings.TrimSpace, &m.ProcessedBy, &stored.ProcessedBy},
	}
}

// set checks a text and keeps its normal form.
func (t markText) set(text string) error {
	switch text = t.normalise(strings.ToValidUTF8(text, "\uFFFD")); {
	case len(text) > t.limit:
		return Invalidf("too_long", "/"+t.name, "%s must be at most %d bytes, not %d", t.name, t.limit, len(text))
	case text == "" && t.name == "resolution":
		return Invalidf("out_of_range", "/resolution", "resolution must not be blank")
	}
	*t.sent = &text
	return nil
}

func textOnReopen(name string) error {
	return Invalidf("invalid_value", "/"+name, "%s cannot be sent when processed is false", name)
}

func (m *Mark) normalise() error {
	for _, text := range m.texts(&storage.FeedbackMark{}) {
		if *text.sent == nil {
			continue
		}
		if m.Reopen {
			return textOnReopen(text.name)
		}
		if err := text.set(**text.sent); err != nil {
			return err
		}
	}
	return nil
}

// applyTo returns a stored mark as it is after this one.
func (m *Mark) applyTo(stored storage.FeedbackMark, now storage.Instant) storage.FeedbackMark {
	if m.Reopen {
		return storage.FeedbackMark{}
	}
	stored.ProcessedAt = cmp.Or(stored.ProcessedAt, now)
	for _, text := range m.texts(&stored) {
		if *text.sent != nil {
			*text.stored = **text.sent
		}
	}
	return stored
}

// ParseMark reads the contract's ProcessingMark.
func ParseMark(body []byte) (Mark, error) {
	return parseMark(body, nil)
}

// ParseBatchMark reads the contract's BatchMark.
func ParseBatchMark(body []byte) (ids []int64, mark Mark, err error) {
	if mark, err = parseMark(body, &ids); err == nil && ids == nil {
		err = Invalidf("required", "/ids", "ids is required")
	}
	return ids, mark, err
}

// parseMark reports the first fault in the order sent. ids is nil unless allowed.
func parseMark(body []byte, ids *[]int64) (mark Mark, err error) {
	d := newDocument()
	defer d.release()
	root, err := d.loadBody(body)
	if err != nil {
		return mark, err
	}
	texts, firstText, seen := mark.texts(&storage.FeedbackMark{}), "", map[string]bool{}
	for member := range d.children(root) {
		name, kind := string(d.name(member)), d.kind(member)
		text := slices.IndexFunc(texts, func(text markText) bool { return text.name == name })
		switch {
		case seen[name]:
			err = Invalidf("duplicate_key", "/"+name, "%s was sent twice", name)
		case name == "ids" && ids != nil:
			*ids, err = d.readIDs(member)
		case name == "processed":
			mark.Reopen, err = string(d.value(member)) == "false", requireKind(name, kind, jsonBoolean)
		case text >= 0:
			firstText = cmp.Or(firstText, name)
			err = cmp.Or(requireKind(name, kind, jsonString), texts[text].set(string(d.value(member))))
		default:
			err = Invalidf("unknown_field", pointerTo(name), "a mark has no member %s; it takes processed, verdict, resolution, ref and processed_by", quoted(name))
		}
		if seen[name] = true; err != nil {
			return mark, err
		}
	}
	if mark.Reopen && firstText != "" {
		return mark, textOnReopen(firstText)
	}
	return mark, nil
}

func requireKind(name string, kind, wanted jsonKind) error {
	if kind != wanted {
		return Invalidf("type_mismatch", "/"+name, "%s must be %s, not %s", name, wanted, kind)
	}
	return nil
}

func (d *document) readIDs(list ref) (ids []int64, err error) {
	if err := cmp.Or(requireKind("ids", d.kind(list), jsonArray), validateIDCount(d.count(list))); err != nil {
		return nil, err
	}
	for item := range d.children(list) {
		id, plain := d.positive(item)
		if !plain {
			return nil, invalidID(len(ids))
		}
		ids = append(ids, id)
	}
	return ids, nil
}
