package console

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

// maxIndented is the size up to which JSON is laid out. Indenting deep nesting multiplies it.
const maxIndented = 16 << 10

// badge is a word or two in a colour.
type badge struct {
	Tone tone
	Text string
}

var (
	decisionBadges = map[agentline.Decision]badge{agentline.Allow: {good, "Allow"}, agentline.StepUp: {warn, "Ask me"}, agentline.Deny: {bad, "Deny"}}
	decidedBadges  = map[agentline.Decision]badge{agentline.Allow: {good, "Allowed"}, agentline.StepUp: {warn, "Held"}, agentline.Deny: {bad, "Denied"}}
	stateBadges    = map[agentline.State]badge{
		agentline.Waiting: {warn, "Waiting"}, agentline.Running: {warn, "Running"}, agentline.Completed: {good, "Done"},
		agentline.Rejected: {"", "Denied"}, agentline.Failed: {bad, "Failed"}, agentline.Canceled: {"", "Withdrawn"},
	}
)

func (c *console) templateFuncs() template.FuncMap {
	return template.FuncMap{
		"url":      c.url,
		"origin":   func() string { return c.Origin },
		"skill":    c.skillTitle,
		"decision": func(d agentline.Decision) badge { return decisionBadges[d] },
		"decided":  func(d agentline.Decision) badge { return decidedBadges[d] },
		"action":   func(action string) string { return c.skillTitle(strings.TrimPrefix(action, "agentline.")) },
		"state":    func(s agentline.State) badge { return stateBadges[s] },
		"brief": func(limit int, text string) string {
			return safetext.Cut(safetext.Line(safetext.Cut(text, 2*limit)), limit)
		},
		"sentence": page.Sentence,
		"count":    count,
		"members":  members,
		"value":    valueOf,
		"indent":   indent,
		"gist":     gist,
	}
}

// url is the console's path followed by segments, which may hold anything.
func (c *console) url(path string, segments ...string) string {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return c.Prefix + path
}

func (c *console) skillTitle(id string) string {
	skill, _ := c.skill(id)
	return cmp.Or(skill.Title, id)
}

// count words a number of things, as in "1,200 reports".
func count(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return message.NewPrinter(language.English).Sprintf("%d %s", n, thing)
}

// value is a JSON value for a person: a string as its words, anything else as JSON.
type value struct {
	Words string
	Time  time.Time // if the words are one
	JSON  string
}

func valueOf(raw jsontext.Value) (v value) {
	if raw.Kind() != '"' || json.Unmarshal(raw, &v.Words) != nil || v.Words != strings.TrimSpace(v.Words) || v.Words == "" {
		return value{JSON: indent(raw)}
	}
	v.Time, _ = time.Parse(time.RFC3339, v.Words)
	return v
}

type member struct {
	Name string
	value
}

// members lists an object's members in order.
func members(object jsontext.Value) (all []member) {
	decoder := jsontext.NewDecoder(bytes.NewReader(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil
	}
	for decoder.PeekKind() == '"' {
		token, _ := decoder.ReadToken() // a fault here fails the next read too
		name := token.String()
		raw, err := decoder.ReadValue()
		if err != nil {
			break
		}
		all = append(all, member{Name: name, value: valueOf(raw)})
	}
	return all
}

func indent(raw jsontext.Value) string {
	laidOut := raw.Clone()
	if len(raw) > maxIndented || laidOut.Indent(jsontext.WithIndent("  ")) != nil || len(laidOut) > 4*maxIndented {
		return string(raw)
	}
	return string(laidOut)
}

// gist is what a task asks for, on one line.
func gist(task agentline.Task) string {
	var parts []string
	for _, change := range task.Preview.Changes {
		parts = append(parts, change.Subject)
	}
	if parts != nil {
		return strings.Join(slices.Compact(parts), " · ")
	}
	for _, m := range members(task.Args) {
		parts = append(parts, fmt.Sprint(m.Name, ": ", m.Words, m.JSON))
	}
	return strings.Join(parts, " · ")
}
