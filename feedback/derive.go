package feedback

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/frontdesk/frontdesk/storage"
)

// derive fills in the row's payload and all that follows from its content.
func (e *inference) derive() {
	row := &e.row
	e.out = appendSearchable(e.out[:0], []byte(row.Summary))
	gist := len(e.out)
	e.out = e.appendStrings(e.out, e.payload)
	row.Search = string(e.out)
	if gist == 0 {
		gist = len(cut(row.Search, MaxSummaryBytes))
	}
	row.Fingerprint = fingerprint(row.Kind, row.Project, row.Search[:gist])
	if row.Kind == frictionKind {
		row.Category, row.FixStatus = e.facet("category"), e.facet("fix_status")
	}
	e.hash() // last, since the payload may stay in the scratch buffer
}

// hash encodes the members that count as content, in name order.
func (e *inference) hash() {
	row := &e.row
	content := appendQuoted(append(appendMember(e.out[:0], `{"harness":`, row.Harness), `,"kind":`...), row.Kind)
	content[0] = '{' // whichever member came first
	content = appendMember(content, `,"machine":`, row.Machine)
	content = appendMember(content, `,"model":`, row.Model)
	content = append(content, `,"payload":`...)
	start := len(content)
	content = e.appendCanonical(content, e.payload)
	if row.Payload = slices.Clip(content[start:]); e.reusable() || 2*len(row.Payload) < cap(content) {
		row.Payload = bytes.Clone(row.Payload)
	}
	content = appendMember(content, `,"project":`, row.Project)
	content = strconv.AppendInt(append(content, `,"schema_version":`...), row.SchemaVersion, 10)
	row.ContentHash = sha256.Sum256(append(appendMember(content, `,"summary":`, row.Summary), '}'))
}

// appendMember writes an optional string after its lead-in, unless it is unset.
func appendMember(out []byte, leadIn, text string) []byte {
	if text == "" {
		return out
	}
	return appendQuoted(append(out, leadIn...), text)
}

// facet returns a payload member as filters and stats see it. Booleans are 1 and
// 0 because the original server reads them through SQLite.
func (e *inference) facet(name string) *string {
	switch member := e.member(e.payload, name); {
	case member == 0 || e.kind(member) == jsonNull:
		return nil
	case e.kind(member) == jsonString:
		return new(label(e.value(member)))
	case e.kind(member) != jsonBoolean:
		return new(label(e.canonical(member)))
	case string(e.value(member)) == "true":
		return new("1")
	default:
		return new("0")
	}
}

// label returns a facet's text. One of megabytes would be stored twice and read by
// every count, so its end gives way to a digest, which keeps the counts exact.
func label(text []byte) string { return strings.Clone(storage.Abridge(asString(text))) }

// Searchable text is in lower case, which frees capitals for other uses. They are
// stored, so they never change.
const (
	searchSeparator = 'S' // between strings, so that no match spans two
	searchNUL       = 'N' // for U+0000, which text indexes cannot hold
	searchRepair    = 'R' // for U+FFFD, so that repairing a text does not triple it here too
)

func (d *document) appendStrings(out []byte, value ref) []byte {
	if d.kind(value) == jsonString {
		return appendSearchable(append(out, searchSeparator), d.value(value))
	}
	for child := d.first(value); child != 0; child = d.node(child).next {
		out = d.appendStrings(out, child)
	}
	return out
}

func appendSearchable(out, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			char, size := utf8.DecodeRune(text[i:])
			if char == utf8.RuneError {
				out = append(out, searchRepair)
			} else {
				out = utf8.AppendRune(out, unicode.ToLower(char))
			}
			i += size - 1
		case c-'A' <= 'Z'-'A':
			out = append(out, c+'a'-'A')
		case c == 0:
			out = append(out, searchNUL)
		default:
			out = append(out, c)
		}
	}
	return out
}
