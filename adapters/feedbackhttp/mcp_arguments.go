package feedbackhttp

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/feedback"
)

// parseToolArguments spells a tool's arguments as a query would, so that both go
// through the same checks.
func parseToolArguments(raw jsontext.Value, known []parameter) (arguments, error) {
	if len(raw) > smallBody {
		return nil, feedback.OverLimit(smallBody) // no URL is longer either
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(raw), lenient...)
	if opening, _ := decoder.ReadToken(); opening.Kind() != '{' {
		return nil, feedback.Errorf(feedback.BadRequest, "the arguments must be a JSON object")
	}
	all := map[string]sent{}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		one := sent{times: all[name].times + 1}
		one.values, one.malformed = named(known, name).spell(value)
		all[name] = one
	}
	return check(all, known)
}

func (p parameter) spell(value jsontext.Value) (values []string, err error) {
	switch kind, spelling := value.Kind(), string(value); {
	case p.Type == "string" && kind == '"':
		text, _ := jsontext.AppendUnquote(nil, value) // it repairs what it complains of
		return []string{string(text)}, nil
	case p.Type == "boolean" && (kind == 't' || kind == 'f'):
		return []string{spelling}, nil
	case p.Type == "integer" && kind == '0' && !strings.ContainsAny(spelling, ".eE"):
		if spelling[0] == '-' {
			return nil, invalid("out_of_range", p.Name, "must not be negative")
		}
		return []string{spelling}, nil
	case p.Type == "array" && kind == '[':
		var items []jsontext.Value
		if err := json.Unmarshal(value, &items, lenient...); err != nil {
			return nil, err
		}
		for _, item := range items {
			spelled, err := p.Items.spell(item)
			if err != nil {
				return nil, invalid("type_mismatch", p.Name, "must be an array of strings")
			}
			values = append(values, spelled...)
		}
		return values, nil
	default:
		return nil, invalid("type_mismatch", p.Name, "must be of type %s, not %.80s", p.Type, spelling)
	}
}
