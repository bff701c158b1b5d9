// Package strictjson reads a stranger's JSON so that no two readers could
// disagree about it, with errors that the stranger can act on.
package strictjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Check reports why data is not exactly one JSON value of valid Unicode, with no
// repeated member name and at most maxDepth containers open at once.
func Check(data []byte, maxDepth int, options ...jsontext.Options) error {
	if bytes.HasPrefix(data, []byte("\uFEFF")) {
		return errors.New("the JSON begins with a byte-order mark")
	}
	return Scan(data, func(decoder *jsontext.Decoder) error {
		if err := skipValue(decoder, maxDepth); err != nil {
			return err
		}
		if len(bytes.Trim(data[decoder.InputOffset():], " \t\r\n")) > 0 {
			return errors.New("the JSON has more text after its value")
		}
		return nil
	}, options...)
}

func skipValue(decoder *jsontext.Decoder, maxDepth int) error {
	for {
		switch _, err := decoder.ReadToken(); {
		case errors.Is(err, io.EOF):
			return errors.New("the JSON is empty")
		case err != nil:
			return explain(err)
		case decoder.StackDepth() > maxDepth:
			return fmt.Errorf("the JSON is nested more than %d levels deep", maxDepth)
		case decoder.StackDepth() == 0:
			return nil
		}
	}
}

// decoded spares a text that json.Unmarshal has accepted a second round of its checks.
var decoded = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Unmarshal is json.Unmarshal, but it refuses a member that differs from one of
// T's only in case, which a laxer reader would take for it.
func Unmarshal[T any](data []byte, value *T, options ...json.Options) error {
	if err := json.Unmarshal(data, value, options...); err != nil {
		return explain(err)
	}
	return Scan(data, func(decoder *jsontext.Decoder) error { return refuseCaseVariants(decoder, reflect.TypeFor[T]()) }, decoded)
}

// explain words a library error without the names of Go types.
func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("duplicate member name at %q", syntax.JSONPointer)
		}
		return fmt.Errorf("invalid JSON at byte %d: %w", syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	where := strings.TrimPrefix(string(semantic.JSONPointer), "/")
	if where == "" {
		where = "the value"
	}
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Errorf("unknown member %q", where)
	case semantic.Err != nil:
		return fmt.Errorf("%s is not valid: %w", where, semantic.Err)
	default:
		return fmt.Errorf("%s must not be %s", where, describe(semantic.JSONKind))
	}
}

func describe(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"', '0':
		return "a " + kind.String()
	default:
		return kind.String()
	}
}
