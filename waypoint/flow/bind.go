package flow

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxBoundBytes is the most that values may add to a flow, counting each use of one.
const MaxBoundBytes = 1 << 20

// Bind returns the flow with its parameters filled in from values, or from their
// defaults where a value is absent or null. Nothing is converted, and values with
// other names are ignored. An error is the user's to fix, and quotes no value.
//
// In a step's arguments, a string that is exactly {{name}} becomes the value, with
// its type; an optional parameter with no value drops the member, or is null in an
// array. In a prompt's body, each {{name}} becomes the value as text.
func (f Flow) Bind(values map[string]jsontext.Value) (Flow, error) {
	bound := make(bindings, len(f.Parameters))
	for _, parameter := range f.Parameters {
		value := values[parameter.Name]
		if len(value) == 0 || value.Kind() == 'n' {
			value = parameter.Default
		}
		switch {
		case value == nil && parameter.Required:
			return Flow{}, fmt.Errorf("%q is required", parameter.Name)
		case value != nil && (typeOf(value) != parameter.Type || !value.IsValid()):
			return Flow{}, fmt.Errorf("%q must be a %s", parameter.Name, parameter.Type)
		}
		bound["{{"+parameter.Name+"}}"] = value
	}
	if f.growth(bound) > MaxBoundBytes {
		return Flow{}, fmt.Errorf("the values, each as often as it is used, take more than %d KiB", MaxBoundBytes>>10)
	}
	if f.Kind == Prompt {
		f.Body = placeholder.ReplaceAllStringFunc(f.Body, bound.text)
		return f, nil
	}
	steps := make([]Step, len(f.Steps))
	for i, step := range f.Steps {
		arguments, err := bound.fill(step.Arguments)
		if err != nil {
			return Flow{}, badMember(item("steps", i, "arguments"), "%v", err)
		}
		steps[i] = Step{step.Operation, arguments}
	}
	f.Steps = steps
	return f, nil
}

// growth is worked out beforehand, since a long value in many places would fill memory.
func (f Flow) growth(bound bindings) (size int64) {
	count := func(text string) {
		for _, use := range placeholder.FindAllString(text, -1) {
			size += int64(len(bound[use]))
		}
	}
	if f.Kind == Prompt {
		count(f.Body)
	}
	for _, step := range f.Steps {
		arguments := step.Arguments.Clone()
		_ = arguments.Format() // spells out an escaped brace; fill reports bad JSON
		count(string(arguments))
	}
	return size
}

// bindings map each {{name}} to its value, which is nil if it has none.
type bindings map[string]jsontext.Value

func (b bindings) text(placeholder string) string {
	value, declared := b[placeholder]
	if !declared {
		return placeholder
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// fill copies arguments token by token, so that members keep their order and numbers their digits.
func (b bindings) fill(arguments jsontext.Value) (jsontext.Value, error) {
	var out bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(arguments)), jsontext.NewEncoder(&out)
	var held []jsontext.Token // a member's name, until its value shows that it stays
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		parent, read := decoder.StackIndex(decoder.StackDepth())
		if parent == '{' && read%2 == 1 && token.Kind() == '"' {
			held = append(held[:0], token.Clone())
			continue
		}
		value, isPlaceholder := b[token.String()]
		switch {
		case isPlaceholder && value == nil && parent == '{':
		case isPlaceholder && value == nil:
			err = writeTokens(encoder, jsontext.Null)
		case isPlaceholder:
			if err = writeTokens(encoder, held...); err == nil {
				err = encoder.WriteValue(value)
			}
		default:
			err = writeTokens(encoder, append(held, token)...)
		}
		held = held[:0]
		if err != nil || decoder.StackDepth() == 0 {
			return bytes.TrimSpace(out.Bytes()), err
		}
	}
}

func writeTokens(encoder *jsontext.Encoder, tokens ...jsontext.Token) error {
	for _, token := range tokens {
		if err := encoder.WriteToken(token); err != nil {
			return err
		}
	}
	return nil
}
