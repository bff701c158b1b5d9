package waypoint

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

var null = jsontext.Value("null")

// Values maps field names to JSON values. Numbers keep every digit.
type Values map[string]jsontext.Value

// Value returns v as JSON. It is empty if v has no JSON form, such as NaN, and a
// proposal that holds it is then refused.
func Value[T any](v T) jsontext.Value {
	data, err := json.Marshal(&v, json.Deterministic(true))
	if err != nil {
		return nil
	}
	return data
}

// only returns the named fields, with null for any that is missing.
func (v Values) only(fields []string) Values {
	kept := make(Values, len(fields))
	for _, field := range fields {
		if kept[field] = v[field]; len(kept[field]) == 0 {
			kept[field] = null
		}
	}
	return kept
}

func (v Values) size() (bytes int) {
	for name, value := range v {
		bytes += len(name) + len(value)
	}
	return bytes
}

func (v Values) equal(other Values) bool { return maps.EqualFunc(v, other, sameJSON) }

// sameJSON ignores member order and spelling, but not digits that a float64 would lose.
func sameJSON(a, b jsontext.Value) bool {
	return bytes.Equal(a, b) || bytes.Equal(normalised(a), normalised(b))
}

func normalised(value jsontext.Value) jsontext.Value {
	value = value.Clone()
	exact := canonical.CheckNumbers(value) == nil
	_ = value.Canonicalize(jsontext.CanonicalizeRawInts(exact), jsontext.CanonicalizeRawFloats(exact)) // invalid JSON stays as it is
	return value
}

// text returns a JSON string's content, and false for any other value.
func text(value jsontext.Value) (string, bool) {
	var content string
	isText := value.Kind() == '"' && json.Unmarshal(value, &content) == nil
	return content, isText
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// clip cuts s to limit code points, which is how the protocol counts, and shows that it did.
func clip(s string, limit int) string { return safetext.Cut(strings.ToValidUTF8(s, "\uFFFD"), limit) }

// joinObjects returns the members of two non-empty values as one JSON object.
func joinObjects[A, B any](a A, b B) ([]byte, error) {
	first, err := json.Marshal(&a, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	second, err := json.Marshal(&b, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	first[len(first)-1] = ','
	return append(first, second[1:]...), nil
}

// rowID reads a string or a number as a row's id, and anything else as "".
func rowID(value jsontext.Value) string {
	if value.Kind() == '0' {
		return string(value)
	}
	id, _ := text(value)
	return id
}

// timestamp is RFC 3339, or nil for zero.
func timestamp(milliseconds int64) *string {
	if milliseconds == 0 {
		return nil
	}
	return new(time.UnixMilli(milliseconds).UTC().Format(time.RFC3339Nano))
}

var tokenPattern = regexp.MustCompile(`^[A-Za-z0-9._~-]{1,128}$`)

func need(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New(what)
}

func filled(texts ...string) bool { return !slices.Contains(texts, "") }
