package flow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

// MaxDocumentBytes is the size of the largest document that is read.
const MaxDocumentBytes = 256 << 10

var (
	frontMatter = regexp.MustCompile(`(?s)^(\s*---[ \t]*\n(?:.*?\n)??)---[ \t]*(?:\n|$)(.*)$`)
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// Parse reads and validates one document. A byte-order mark and the style of line
// ends make no difference. The error is an [*Error], which gives name as its file.
// For allowed, see [Flow.Validate].
func Parse(name string, data []byte, allowed func(operation string) bool) (Flow, error) {
	flow, fault := parse(data, allowed)
	if fault != nil {
		fault.File = name
		return Flow{}, fault
	}
	return flow, nil
}

// A document is a flow's members as JSON, whichever way they were written.
type document struct {
	members jsontext.Value
	body    *string // what follows the front matter
	lineOf  func(member jsontext.Pointer) int
}

func parse(data []byte, allowed func(string) bool) (Flow, *Error) {
	doc, fault := readDocument(data)
	if fault != nil {
		return Flow{}, fault
	}
	flow, fault := doc.decode()
	if fault == nil {
		fault = flow.check(allowed)
	}
	if fault != nil && fault.Line == 0 {
		fault.Line = doc.lineOf(fault.Member)
	}
	return flow, fault
}

func readDocument(data []byte) (document, *Error) {
	if len(data) > MaxDocumentBytes {
		return document{}, &Error{Reason: fmt.Sprintf("larger than %d KiB", MaxDocumentBytes>>10)}
	}
	data, err := io.ReadAll(transform.NewReader(textfile.UTF8(bytes.NewReader(data)), encoding.UTF8Validator))
	text := lineEnds.Replace(string(data))
	if err != nil {
		return document{}, &Error{Line: lineAt(text, int64(len(text))), Reason: "not UTF-8; save the file in that encoding"}
	}
	if parts := frontMatter.FindStringSubmatch(text); parts != nil {
		return readFrontMatter(parts[1], parts[2])
	}
	switch start := strings.TrimSpace(text); {
	case strings.HasPrefix(start, "{"):
		return document{members: jsontext.Value(text), lineOf: func(member jsontext.Pointer) int { return jsonLine(text, member) }}, nil
	case strings.HasPrefix(start, "---"):
		return document{}, &Error{Line: 1, Reason: `no second "---" line ends the front matter`}
	default:
		return document{}, &Error{Line: 1, Reason: `a flow starts with a "---" line, or is a JSON object`}
	}
}

func (d document) decode() (Flow, *Error) {
	var flow Flow
	var written struct { // members whose zero value is a valid one
		Steps      jsontext.Value `json:"steps"`
		Parameters []struct {
			Required *bool `json:"required"`
		} `json:"parameters"`
	}
	err := json.Unmarshal(d.members, &flow)
	if err == nil {
		err = json.Unmarshal(d.members, &written)
	}
	switch {
	case err != nil:
		return Flow{}, d.explain(err)
	case flow.Parameters == nil:
		return Flow{}, badMember("/parameters", "is missing; write [] if there are none")
	case flow.Tags == nil:
		return Flow{}, badMember("/tags", "is missing; write [] if there are none")
	case written.Steps.Kind() == 'n':
		return Flow{}, badMember("/steps", "must be a list, or left out")
	}
	for i, parameter := range written.Parameters {
		if parameter.Required == nil {
			return Flow{}, badMember(item("parameters", i, "required"), "must be true or false")
		}
	}
	for i := range flow.Steps {
		_ = flow.Steps[i].Arguments.Compact() // fails only if they are missing, which check reports
	}
	if d.body != nil {
		flow.Body = *d.body
	}
	return flow, nil
}

var wanted = map[reflect.Kind]string{
	reflect.String: "a string; put it in quotes", reflect.Bool: "true or false", reflect.Slice: "a list", reflect.Struct: "an object",
}

func (d document) explain(err error) *Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &Error{Line: lineAt(string(d.members), syntax.ByteOffset), Reason: fmt.Sprint(syntax.Err)}
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok && mismatch.GoType != nil {
		return badMember(mismatch.JSONPointer, "must be %s", wanted[mismatch.GoType.Kind()])
	}
	return &Error{Reason: err.Error()}
}

func lineAt(text string, offset int64) int {
	return 1 + strings.Count(text[:min(offset, int64(len(text)))], "\n")
}

// jsonLine returns the line of a member or, if it is missing, of the nearest one around it.
func jsonLine(text string, member jsontext.Pointer) int {
	decoder := jsontext.NewDecoder(bytes.NewBufferString(text))
	var offset int64
	for name := range member.Tokens() {
		if !advanceTo(decoder, name) {
			break
		}
		rest := text[decoder.InputOffset():]
		offset = int64(len(text) - len(strings.TrimLeft(rest, " \t\n,:")))
	}
	return lineAt(text, offset)
}

// advanceTo enters the next value and stops before its member or element of that name.
func advanceTo(decoder *jsontext.Decoder, name string) bool {
	opening, err := decoder.ReadToken()
	container := opening.Kind()
	for i := 0; err == nil && (container == '{' || container == '['); i++ {
		key := jsontext.String(strconv.Itoa(i))
		if container == '{' {
			key, err = decoder.ReadToken()
		}
		if err != nil || key.Kind() != '"' {
			break
		}
		if key.String() == name {
			return true
		}
		err = decoder.SkipValue()
	}
	return false
}
