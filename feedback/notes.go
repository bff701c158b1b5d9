package feedback

import (
	"bytes"
	"math/bits"
)

// note is a set of warnings attached to a value. They follow it when it moves,
// vanish when it is replaced, and get their pointers only at the end.
type note uint16

const (
	noteRepairedValue note = 1 << iota
	noteRepairedName
	noteRepeated
	noteReplacing
	noteNull
	noteStringified
	noteMoved
	noteWrapped
	noteCut
	noteOverflow
	noteNotATime
)

// noteWordings is in the order of the constants.
var noteWordings = [...]struct{ code, message string }{
	{"invalid_utf8", "ill-formed Unicode in the value was replaced with U+FFFD"},
	{"invalid_utf8", "ill-formed Unicode in the name was replaced with U+FFFD"},
	{"duplicate_key", "the name was sent more than once; the last value was kept"},
	{"duplicate_key", "the value replaced another one under this name"},
	{"coerced", "null was taken as absent"},
	{"coerced", "a string was expected; the value was stored as its JSON text"},
	{"moved_to_payload", "the envelope has no place for this value, so it was moved into the payload"},
	{"payload_wrapped", `an object was expected; the value was stored under "value"`},
	{"truncated", "the text was cut to its limit"},
	{"truncated", "context holds at most 32 entries; the rest were moved here"},
	{"invalid_format", "occurred_at is not an RFC 3339 date-time, such as 2027-03-01T08:00:00Z; its text was kept here"},
}

// reportNotes turns the notes on and below a member into warnings.
func (e *inference) reportNotes(member ref) {
	if e.mayHaveNotes(member) {
		outer := enter(&e.warnings, e.name(member))
		e.reportNotesHere(member, false)
		e.warnings.leave(outer)
	}
}

// reportNotesHere does so for the value at the current pointer. The notes on the
// parts of a value that became a string all land on that string.
func (e *inference) reportNotesHere(value ref, inString bool) {
	for notes := e.node(value).notes; notes != 0; notes &= notes - 1 {
		wording := noteWordings[bits.TrailingZeros16(uint16(notes))]
		if notes&-notes == noteMoved {
			wording.message = suggestMember(e.name(value), wording.message)
		}
		e.warnings.warn(wording.code, wording.message)
	}
	if e.node(value).notes&noteStringified != 0 {
		e.reportNotesHere(e.originals[value], true)
	}
	index := 0
	for child := range e.children(value) {
		switch {
		case inString:
			e.reportNotesHere(child, true)
		case e.kind(value) == jsonObject:
			e.reportNotes(child)
		case e.mayHaveNotes(child):
			outer := e.warnings.enterItem(index)
			e.reportNotesHere(child, false)
			e.warnings.leave(outer)
		}
		index++
	}
}

func (d *document) mayHaveNotes(value ref) bool {
	return d.node(value).notes != 0 || d.first(value) != 0
}

func suggestMember(name []byte, message string) string {
	for _, member := range envelopeMembers {
		if bytes.EqualFold(name, []byte(member)) {
			return message + `; did you mean "` + member + `"?`
		}
	}
	return message
}
