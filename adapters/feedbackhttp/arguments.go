package feedbackhttp

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/feedback"
)

// arguments are values by name, as a query spells them. They have been checked
// against their parameters, so reading one cannot fail.
type arguments map[string][]string

func (a arguments) text(name string) string {
	if len(a[name]) == 0 {
		return ""
	}
	return a[name][0]
}

func (a arguments) integer(name string) int64 {
	if n := a.optionalInteger(name); n != nil {
		return *n
	}
	return 0
}

func (a arguments) optionalInteger(name string) *int64 {
	if a[name] == nil {
		return nil
	}
	n, _ := strconv.ParseInt(a.text(name), 10, 64)
	return &n
}

func (a arguments) flag(name string) *bool {
	if a[name] == nil {
		return nil
	}
	return new(a.text(name) == "true")
}

func (a arguments) moment(name string) *time.Time {
	if at, ok := feedback.ParseTime(a.text(name)); ok {
		return &at
	}
	return nil
}

// identifier reads {id} or {version}, which is checked only here.
func (a arguments) identifier(name string) (int64, error) {
	value := a.text(name)
	if !isPlainInteger(value) || value == "0" {
		return 0, feedback.Invalidf("invalid_format", "/"+name, "%s must be a positive integer in plain digits, not %.80q", name, value)
	}
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return 0, feedback.Invalidf("out_of_range", "/"+name, "%s is too large", name)
	}
	return n, nil
}

func isPlainInteger(value string) bool {
	return value == "0" || value != "" && value[0] != '0' && strings.Trim(value, "0123456789") == ""
}

// sent is what came under one name, before it is checked.
type sent struct {
	values    []string
	times     int
	malformed error
}

func invalid(code, name, format string, args ...any) error {
	return feedback.Invalidf(code, fmt.Sprintf("?%.200s", name), "%.80s %s", name, fmt.Sprintf(format, args...))
}

func parseQuery(query string, known []parameter) (arguments, error) {
	if query == "" {
		return nil, nil
	}
	all := map[string]sent{}
	for pair := range strings.FieldsFuncSeq(query, func(char rune) bool { return char == '&' }) {
		escapedName, escapedValue, _ := strings.Cut(pair, "=")
		name, err := url.QueryUnescape(escapedName)
		if err != nil || strings.Contains(pair, ";") {
			return nil, feedback.Invalidf("invalid_format", "?", "the query has a raw semicolon, or bad percent-encoding in a name")
		}
		one := all[name]
		value, err := url.QueryUnescape(escapedValue)
		if err != nil {
			one.malformed = invalid("invalid_format", name, "has bad percent-encoding")
		}
		if one.values = append(one.values, value); one.times == 0 || named(known, name).Type != "array" {
			one.times++
		}
		all[name] = one
	}
	return check(all, known)
}

// named returns the zero parameter for an unknown name.
func named(known []parameter, name string) parameter {
	if at := slices.IndexFunc(known, func(p parameter) bool { return p.Name == name }); at >= 0 {
		return known[at]
	}
	return parameter{}
}

// check looks at every name, in order, before it types any value.
func check(all map[string]sent, known []parameter) (arguments, error) {
	args := make(arguments, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch one := all[name]; {
		case named(known, name).Type == "":
			return nil, invalid("unknown_field", name, "is not a parameter here; %s", offer(known))
		case one.malformed != nil:
			return nil, one.malformed
		case one.times > 1:
			return nil, invalid("duplicate_key", name, "was sent more than once")
		case slices.Contains(one.values, ""):
			return nil, invalid("empty", name, "has no value")
		default:
			args[name] = one.values
		}
	}
	for _, p := range known {
		if len(args[p.Name]) > 0 {
			if err := p.check(args.text(p.Name)); err != nil {
				return nil, err
			}
		}
	}
	return args, nil
}

func offer(known []parameter) string {
	var names []string
	for _, p := range known {
		names = append(names, p.Name)
	}
	return "this takes " + cmp.Or(strings.Join(names, ", "), "none")
}

func (p parameter) check(value string) error {
	switch {
	case p.Type == "boolean" && value != "true" && value != "false":
		return invalid("type_mismatch", p.Name, "must be true or false, not %.80q", value)
	case p.Enum != nil && !slices.Contains(p.Enum, value):
		return invalid("out_of_range", p.Name, "must be %s, not %.80q", strings.Join(p.Enum, " or "), value)
	case p.Format != "":
		if _, ok := feedback.ParseTime(value); !ok {
			return invalid("invalid_format", p.Name, "must be a date-time such as 2027-03-01T08:00:00Z (in a URL, + is %%2B), not %.80q", value)
		}
	case p.Type == "integer" && !isPlainInteger(value):
		return invalid("type_mismatch", p.Name, "must be an integer in plain digits, not %.80q", value)
	case p.restPath && value == "0":
		return feedback.Invalidf("out_of_range", "/"+p.Name, "%s must be at least 1", p.Name)
	case p.Type == "integer":
		if n, err := strconv.ParseInt(value, 10, 64); err != nil || n < *p.Minimum || p.Maximum > 0 && n > p.Maximum {
			return invalid("out_of_range", p.Name, "must be from %d to %d, not %.80s", *p.Minimum, cmp.Or(p.Maximum, 1<<63-1), value)
		}
	}
	return nil
}
