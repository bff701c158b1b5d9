package feedback

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

var envelopeMembers = [...]string{
	"kind", "schema_version", "key", "summary", "machine", "model", "harness", "project", "occurred_at", "context", "payload",
}

const (
	unknownKind      = "unknown"
	maxSchemaVersion = 1<<53 - 1
)

// inference turns any JSON object into a row, and says what it had to change.
type inference struct {
	*document
	row      storage.FeedbackRow
	warnings collector

	// sent has the envelope's members, for as long as they stay in their place.
	sent      [len(envelopeMembers)]ref
	payload   ref
	placement placement
	originals map[ref]ref // of the containers that became strings, for the notes on their parts
}

// infer applies the contract's steps to the members of a body, in its order.
// Unless project is empty, it stands in for a missing one.
func infer(d *document, body ref, kinds kindSet, project string) *inference {
	e := &inference{document: d}
	d.settle(body)
	others := e.sortOut(body)
	e.inferPayload()
	for _, member := range others {
		e.place(member, noteMoved)
	}
	kindWasSent := e.inferKind()
	e.inferSchemaVersion()
	e.inferTexts(project)
	e.inferContext()
	e.placement.finish()
	if kindWasSent {
		e.applyKindSchema(kinds)
	}
	e.recommend()
	for _, member := range e.sent {
		e.reportNotes(member)
	}
	e.reportNotes(e.payload)
	e.derive()
	return e
}

func envelopeIndex[T string | []byte](name T) int {
	return slices.IndexFunc(envelopeMembers[:], func(member string) bool { return member == string(name) })
}

// sortOut files the envelope's members, and returns the others.
func (e *inference) sortOut(body ref) (others []ref) {
	for member := range e.children(body) {
		index := envelopeIndex(e.name(member))
		if index < 0 {
			others = append(others, member)
			continue
		}
		e.sent[index] = member
		if e.kind(member) == jsonNull {
			e.node(member).notes |= noteNull
		}
	}
	return others
}

// present returns an envelope member, or zero if it is absent or null.
func (e *inference) present(name string) ref {
	if member := e.sent[envelopeIndex(name)]; e.kind(member) != jsonNull {
		return member
	}
	return 0
}

// remove is [inference.present] for a member that is about to move.
func (e *inference) remove(name string) ref {
	member := e.present(name)
	if member != 0 {
		e.sent[envelopeIndex(name)] = 0
	}
	return member
}

func (e *inference) inferPayload() {
	switch e.payload = e.remove("payload"); {
	case e.payload == 0:
		e.payload = e.renamed(e.object(), "payload")
		e.warnings.warnAt("payload", "payload_inferred", "no payload was sent; it was built from the members that the envelope does not name")
	case e.kind(e.payload) != jsonObject:
		e.payload = e.renamed(e.wrap(e.payload), "payload")
	}
}

func (e *inference) inferKind() (wasSent bool) {
	if member := e.present("kind"); e.kind(member) == jsonString {
		e.row.Kind = string(appendToken(e.out[:0], e.value(member), math.MaxInt))
	}
	if e.row.Kind != "" {
		return true
	}
	e.row.Kind = unknownKind
	e.warnings.warnAt("kind", "missing_kind", `kind should be a string such as "friction"; it was stored as "unknown"`)
	return false
}

func (e *inference) inferSchemaVersion() {
	e.row.SchemaVersion = 1
	member := e.present("schema_version")
	if version, plain := e.positive(member); plain && version <= maxSchemaVersion {
		e.row.SchemaVersion = version
	} else if member != 0 {
		e.warnings.warnAt("schema_version", "schema_version_defaulted", "schema_version should be a whole number from 1 to 9007199254740991; 1 was stored")
	}
}

// positive reads a number that is a plain positive integer.
func (d *document) positive(value ref) (int64, bool) {
	if d.kind(value) != jsonNumber {
		return 0, false
	}
	return plainPositive(d.value(value))
}

func (e *inference) inferTexts(project string) {
	const unlimited = 1 << 30
	e.row.Key = e.inferText("key", nil, unlimited)
	e.row.Summary = e.inferText("summary", oneLine, MaxSummaryBytes)
	e.row.Machine = e.inferText("machine", nil, MaxIdentifierBytes)
	e.row.Model = e.inferText("model", nil, MaxIdentifierBytes)
	e.row.Harness = e.inferText("harness", tokenWithin, MaxIdentifierBytes)
	e.row.Project = cmp.Or(e.inferText("project", nil, MaxIdentifierBytes), project)
}

// inferText trims a member and cuts it. In between, normalise may stop once it is past the limit.
func (e *inference) inferText(name string, normalise func(text []byte, limit int) []byte, limit int) string {
	member := e.present(name)
	if member == 0 {
		return ""
	}
	text := bytes.TrimSpace(e.stringify(member))
	if normalise != nil {
		text = normalise(text, limit)
	}
	if len(text) > limit {
		e.node(member).notes |= noteCut
	}
	return string(bytes.TrimSpace(cut(text, limit)))
}

// stringify makes value a string, of its canonical JSON if it was none, and
// returns the text. A value that stays in the document needs setText next.
func (e *inference) stringify(value ref) []byte {
	n := e.node(value)
	if n.kind == jsonString {
		return e.value(value)
	}
	text := e.canonical(value)
	if e.first(value) != 0 {
		if e.originals == nil {
			e.originals = map[ref]ref{}
		}
		e.originals[value], n.text = e.add(n.kind, n.text), span{}
	}
	n.kind, n.notes = jsonString, n.notes|noteStringified
	return text
}

func (e *inference) inferContext() {
	context := e.present("context")
	if context != 0 && e.kind(context) != jsonObject {
		e.place(e.renamed(e.remove("context"), "context_raw"), noteMoved)
		context = 0
	}
	if raw := e.inferOccurredAt(); raw != 0 {
		if context == 0 {
			// A null context stays where it is, with its notes; this takes the freed place.
			context = e.renamed(e.object(), "context")
			e.sent[envelopeIndex("occurred_at")] = context
		}
		entries := e.open(context)
		entries.put(raw)
		entries.close()
	}
	entries := 0
	for entry := range e.children(context) {
		text := e.stringify(entry)
		if e.setText(entry, cut(text, MaxContextValueBytes)); len(text) > MaxContextValueBytes {
			e.node(entry).notes |= noteCut
		}
		if entries++; entries == MaxContextEntries && e.node(entry).next != 0 {
			overflow := e.renamed(e.object(), "context_overflow")
			e.setFirst(overflow, e.node(entry).next)
			e.node(entry).next = 0
			e.place(overflow, noteOverflow)
		}
	}
	if entries > 0 {
		e.row.Context = bytes.Clone(e.canonical(context))
	}
	if origin := e.member(context, "origin"); origin != 0 {
		e.row.Origin = new(string(e.value(origin)))
	}
}

// inferOccurredAt returns the context entry that keeps a time that is none.
func (e *inference) inferOccurredAt() (raw ref) {
	member := e.present("occurred_at")
	if member == 0 {
		return 0
	}
	if e.kind(member) != jsonString {
		e.setAside(member, e.stringify(member))
	} else if at, ok := ParseTime(asString(e.value(member))); ok {
		e.row.OccurredAt = storage.InstantOf(at)
		return 0
	}
	e.node(member).notes |= noteNotATime
	return e.renamed(e.remove("occurred_at"), "occurred_at_raw")
}

func (e *inference) applyKindSchema(kinds kindSet) {
	switch versions := kinds[e.row.Kind]; {
	case versions == nil:
		e.warnings.warnAt("kind", "no_schema", "this server has no schema for the kind, so the payload was stored unchecked")
	case versions[e.row.SchemaVersion] == nil:
		e.warnings.warnAt("schema_version", "unknown_schema_version", "this server has no such version of the kind, so the payload was stored unchecked")
	default:
		outer := enter(&e.warnings, "payload")
		e.check(e.payload, versions[e.row.SchemaVersion].guide)
		e.warnings.leave(outer)
	}
}

func (e *inference) recommend() {
	for _, member := range [...]struct{ name, text string }{{"summary", e.row.Summary}, {"machine", e.row.Machine}, {"model", e.row.Model}} {
		if member.text == "" {
			e.warnings.warnAt(member.name, "missing_recommended", recommended)
		}
	}
}

const recommended = "this member is recommended"
