package feedback

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// guide is a kind's schema, or part of one.
type guide struct {
	Type          string            `json:"type"`
	Properties    map[string]*guide `json:"properties"`
	Items         *guide            `json:"items"`
	Enum          []string          `json:"enum"`
	Minimum       jsontext.Value    `json:"minimum"`
	Maximum       jsontext.Value    `json:"maximum"`
	MinLength     int               `json:"minLength"`
	MinItems      int               `json:"minItems"`
	MaxItems      *int              `json:"maxItems"`
	MaxProperties *int              `json:"maxProperties"`
	Format        string            `json:"format"`
	MaxBytes      *uint32           `json:"x-max-bytes"`
	OnViolation   string            `json:"x-on-violation"`
	Recommended   []string          `json:"x-recommended"`
	UniqueBy      string            `json:"x-unique-by"`
	Trim          bool              `json:"x-trim"`
	Normalize     string            `json:"x-normalize"`

	annotations

	kind             jsonKind // that Type names; zero is any
	minimum, maximum decimal
	wording          guideWording
}

// annotations are the keywords that have no effect.
type annotations struct {
	Dialect              string         `json:"$schema"`
	ID                   string         `json:"$id"`
	Comment              string         `json:"$comment"`
	Title                string         `json:"title"`
	Description          string         `json:"description"`
	Default              jsontext.Value `json:"default"`
	Examples             jsontext.Value `json:"examples"`
	Deprecated           bool           `json:"deprecated"`
	AdditionalProperties bool           `json:"additionalProperties"` // an unlisted member is warned of and kept either way
}

// guideWording is made once, since one body may earn a warning a million times.
type guideWording struct {
	wrongType, enum, minimum, maximum, minLength, minItems, maxItems, maxProperties, maxBytes, repeat, repeatCode string
}

func compileGuide(schema jsontext.Value) (*guide, error) {
	var root *guide
	err := json.Unmarshal(schema, &root, json.RejectUnknownMembers(true))
	if at, ok := errors.AsType[*json.SemanticError](err); ok {
		return nil, fmt.Errorf("the schema's %q is not a keyword or value that a kind may use", at.JSONPointer)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	return root, root.prepare()
}

func (g *guide) prepare() error {
	if g == nil {
		return errors.New("a schema must be an object")
	}
	kinds := map[string]jsonKind{
		"": 0, "null": jsonNull, "boolean": jsonBoolean, "number": jsonNumber, "integer": jsonNumber,
		"string": jsonString, "array": jsonArray, "object": jsonObject,
	}
	var known bool
	switch g.kind, known = kinds[g.Type]; {
	case !known:
		return fmt.Errorf("unknown type %q", g.Type)
	case !slices.Contains([]string{"", "date-time"}, g.Format):
		return errors.New(`format can only be "date-time"`)
	case !slices.Contains([]string{"", "warn", "truncate"}, g.OnViolation):
		return errors.New(`x-on-violation can only be "warn" or "truncate"`)
	case !slices.Contains([]string{"", "token"}, g.Normalize):
		return errors.New(`x-normalize can only be "token"`)
	case g.UniqueBy == "key":
		return errors.New(`x-unique-by cannot be "key": duplicate_key has another meaning`)
	case g.Minimum != nil && g.Minimum.Kind() != '0', g.Maximum != nil && g.Maximum.Kind() != '0':
		return errors.New("minimum and maximum must be numbers")
	}
	g.minimum, g.maximum = parseDecimal(bytes.TrimSpace(g.Minimum)), parseDecimal(bytes.TrimSpace(g.Maximum))
	g.wording = guideWording{
		wrongType:     "the value should be of type " + g.Type,
		enum:          "the value should be one of " + strings.Join(g.Enum, ", "),
		minimum:       "the value should be at least " + string(g.Minimum),
		maximum:       "the value should be at most " + string(g.Maximum),
		minLength:     wordLimit("the text's length should be at least %d", &g.MinLength),
		minItems:      wordLimit("the number of items should be at least %d", &g.MinItems),
		maxItems:      wordLimit("the number of items should be at most %d", g.MaxItems),
		maxProperties: wordLimit("the number of members should be at most %d", g.MaxProperties),
		maxBytes:      wordLimit("the text should be at most %d bytes long", g.MaxBytes),
		repeat:        "an earlier item has the same " + g.UniqueBy,
		repeatCode:    "duplicate_" + g.UniqueBy,
	}
	for name, member := range g.Properties {
		if err := member.prepare(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if g.Items != nil {
		return g.Items.prepare()
	}
	return nil
}

func wordLimit[T int | uint32](format string, limit *T) string {
	if limit == nil {
		return ""
	}
	return fmt.Sprintf(format, *limit)
}
