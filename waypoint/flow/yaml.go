package flow

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

var (
	yamlComplaint = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	jsonTags      = []string{"!!map", "!!seq", "!!str", "!!int", "!!float", "!!bool", "!!null"}
)

// readFrontMatter takes the YAML with its opening "---", so that line numbers are the file's.
func readFrontMatter(matter, body string) (document, *Error) {
	var file yaml.Node
	if err := yaml.Unmarshal([]byte(matter), &file); err != nil {
		parts := yamlComplaint.FindStringSubmatch(err.Error())
		line, _ := strconv.Atoi(parts[1])
		return document{}, &Error{Line: max(line, 1), Reason: parts[2]}
	}
	if len(file.Content) == 0 || file.Content[0].Kind != yaml.MappingNode {
		return document{}, &Error{Line: 1, Reason: `the front matter must hold "name: value" lines`}
	}
	root := file.Content[0]
	var members bytes.Buffer
	if fault := writeJSON(jsontext.NewEncoder(&members), root, false); fault != nil {
		return document{}, fault
	}
	return document{members.Bytes(), &body, func(member jsontext.Pointer) int { return yamlLine(root, member) }}, nil
}

// writeJSON translates a node, refusing whatever YAML has and JSON lacks.
func writeJSON(encoder *jsontext.Encoder, node *yaml.Node, isKey bool) *Error {
	refuse := func(format string, args ...any) *Error {
		return &Error{Line: node.Line, Reason: fmt.Sprintf(format, args...)}
	}
	var err error
	switch tag := node.ShortTag(); {
	case node.Anchor != "" || node.Kind == yaml.AliasNode || tag == "!!merge":
		return refuse("anchors, aliases and merges are not allowed")
	case node.Style&yaml.TaggedStyle != 0 && !slices.Contains(jsonTags, tag):
		return refuse("the tag %s is not allowed", tag)
	case isKey && node.Kind != yaml.ScalarNode:
		return refuse(`a key must be text; write a placeholder in quotes, as "{{name}}"`)
	case node.Kind != yaml.ScalarNode:
		return writeChildren(encoder, node)
	case isKey, tag == "!!str", tag == "!!timestamp":
		err = encoder.WriteToken(jsontext.String(node.Value))
	case tag == "!!null":
		err = encoder.WriteToken(jsontext.Null)
	default: // 010 and 1_000 mean different things to different readers of YAML
		literal := jsontext.Value(strings.ToLower(node.Value))
		if kind := typeOf(literal); kind != Number && kind != Boolean || encoder.WriteValue(literal) != nil {
			return refuse("%s is ambiguous; write it as JSON would, or in quotes", node.Value)
		}
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return refuse("the key %q is repeated", node.Value)
	} else if err != nil {
		return refuse("%v", err)
	}
	return nil
}

func writeChildren(encoder *jsontext.Encoder, node *yaml.Node) *Error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	if node.Kind == yaml.MappingNode {
		begin, end = jsontext.BeginObject, jsontext.EndObject
	}
	if encoder.WriteToken(begin) != nil {
		return &Error{Line: node.Line, Reason: "nested too deeply"}
	}
	for i, child := range node.Content {
		if fault := writeJSON(encoder, child, node.Kind == yaml.MappingNode && i%2 == 0); fault != nil {
			return fault
		}
	}
	_ = encoder.WriteToken(end) // it matches begin, and a buffer takes any write
	return nil
}

// yamlLine returns the line of a member or, if it is missing, of the nearest one around it.
func yamlLine(node *yaml.Node, member jsontext.Pointer) int {
	line := node.Line
	for name := range member.Tokens() {
		parent := node
		for i, child := range parent.Content {
			switch {
			case parent.Kind == yaml.SequenceNode && strconv.Itoa(i) == name:
				node, line = child, child.Line
			case parent.Kind == yaml.MappingNode && i%2 == 0 && child.Value == name:
				node, line = parent.Content[i+1], child.Line
			}
		}
		if node == parent {
			break
		}
	}
	return line
}
