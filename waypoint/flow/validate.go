package flow

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Validate checks a flow built in Go; [Parse] and [Load] do it themselves. A step
// may name only an operation that allowed accepts. A nil allowed accepts any, which
// suits flows bound for a host, since it checks them against its manifest.
func (f Flow) Validate(allowed func(operation string) bool) error {
	if fault := f.check(allowed); fault != nil {
		return fault
	}
	return nil
}

func (f Flow) check(allowed func(string) bool) *Error {
	switch {
	case f.Format != Format:
		return badMember("/format", "must be the quoted string %q", Format)
	case f.ID == "":
		return badMember("/id", "is missing or empty")
	case f.Title == "":
		return badMember("/title", "is missing or empty")
	case f.Kind != Structured && f.Kind != Prompt:
		return badMember("/kind", "must be %s or %s", Structured, Prompt)
	case f.Kind == Prompt && f.Steps != nil:
		return badMember("/steps", "a prompt flow has no steps")
	case f.Kind == Structured && len(f.Steps) == 0:
		return badMember("/steps", "a structured flow needs at least one step")
	}
	if i := slices.Index(f.Tags, ""); i >= 0 {
		return badMember(jsontext.Pointer(fmt.Sprint("/tags/", i)), "is empty")
	}
	declared := make(map[string]bool, len(f.Parameters))
	for i, parameter := range f.Parameters {
		switch {
		case parameter.Name == "":
			return badMember(item("parameters", i, "name"), "is missing or empty")
		case declared[parameter.Name]:
			return badMember(item("parameters", i, "name"), "%q is declared twice", parameter.Name)
		case parameter.Type != String && parameter.Type != Number && parameter.Type != Boolean:
			return badMember(item("parameters", i, "type"), "must be %s, %s or %s", String, Number, Boolean)
		case parameter.Label == "":
			return badMember(item("parameters", i, "label"), "is missing or empty")
		case parameter.Default != nil && (typeOf(parameter.Default) != parameter.Type || !parameter.Default.IsValid()):
			return badMember(item("parameters", i, "default"), "must be a %s", parameter.Type)
		}
		declared[parameter.Name] = true
	}
	for i, step := range f.Steps {
		switch {
		case step.Operation == "":
			return badMember(item("steps", i, "operation"), "is missing or empty")
		case allowed != nil && !allowed(step.Operation):
			return badMember(item("steps", i, "operation"), "%q is not an operation that flows may use", step.Operation)
		case step.Arguments.Kind() != '{' || !step.Arguments.IsValid():
			return badMember(item("steps", i, "arguments"), "must be an object")
		}
		if name, where, found := undeclared(step.Arguments, declared); found {
			return badMember(item("steps", i, "arguments")+where, "{{%s}} names no parameter", name)
		}
	}
	return nil
}

// undeclared finds the first placeholder, in a key or a string, that names no parameter.
func undeclared(arguments jsontext.Value, declared map[string]bool) (name string, where jsontext.Pointer, found bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(arguments))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return "", "", false
		}
		for _, match := range placeholder.FindAllStringSubmatch(token.String(), -1) {
			if !declared[match[1]] {
				return match[1], decoder.StackPointer(), true
			}
		}
	}
}
