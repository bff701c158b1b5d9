// Package flow reads Waypoint flows: saved requests that a user runs by filling
// in a few parameters. Running one only ever produces a proposal.
//
// Start with [Load], which reads a folder of documents, and hand the result to the
// Waypoint host. A document is a [Flow] as JSON, or YAML between two "---" lines
// followed by the flow's body. [Flow.Bind] fills in the parameters.
package flow

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Format is the only version of the document format.
const Format = "1.0"

// Flow is a saved request.
type Flow struct {
	Format     string      `json:"format"`
	ID         string      `json:"id"`
	Title      string      `json:"title"`
	Kind       Kind        `json:"kind"`
	Parameters []Parameter `json:"parameters"`
	Steps      []Step      `json:"steps,omitzero"` // Structured only
	Tags       []string    `json:"tags"`
	Body       string      `json:"body"` // a Prompt's text, or a Structured flow's description
}

// Kind says what running a flow gives.
type Kind string

// The kinds of flow.
const (
	Structured Kind = "structured" // its steps become a proposal
	Prompt     Kind = "prompt"     // its body becomes the user's first message
)

// Parameter is a value that the user is asked for, and that {{name}} stands for.
type Parameter struct {
	Name     string         `json:"name"`
	Type     Type           `json:"type"`
	Label    string         `json:"label"`
	Required bool           `json:"required"`
	Default  jsontext.Value `json:"default,omitzero"`
}

// Type is the JSON type of a parameter.
type Type string

// The types of parameter.
const (
	String  Type = "string"
	Number  Type = "number"
	Boolean Type = "boolean"
)

func typeOf(value jsontext.Value) Type {
	switch value.Kind() {
	case '"':
		return String
	case '0':
		return Number
	case 't', 'f':
		return Boolean
	}
	return ""
}

// Step is one operation of a structured flow.
type Step struct {
	Operation string         `json:"operation"`
	Arguments jsontext.Value `json:"arguments"` // an object
}

var placeholder = regexp.MustCompile(`\{\{([^{}]*)\}\}`)

// Error says what is wrong with a flow, and where.
type Error struct {
	File   string           // empty unless the flow came from a document
	Line   int              // from 1; 0 if the fault is the whole file's
	Member jsontext.Pointer // such as /parameters/0/type; may be empty
	Reason string
}

func (e *Error) Error() string {
	var parts []string
	if e.Line > 0 {
		parts = append(parts, fmt.Sprintf("%s:%d", e.File, e.Line))
	} else if e.File != "" {
		parts = append(parts, e.File)
	}
	if e.Member != "" {
		parts = append(parts, string(e.Member[1:]))
	}
	return strings.Join(append(parts, e.Reason), ": ")
}

func badMember(member jsontext.Pointer, format string, args ...any) *Error {
	return &Error{Member: member, Reason: fmt.Sprintf(format, args...)}
}

func item(list string, index int, member string) jsontext.Pointer {
	return jsontext.Pointer(fmt.Sprintf("/%s/%d/%s", list, index, member))
}
