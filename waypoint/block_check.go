package waypoint

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
)

var (
	errNoBody     = errors.New("a block has no body")
	extensionType = regexp.MustCompile(`^[a-zA-Z0-9._-]+/[a-zA-Z0-9._-]+$`)
)

// checkedCopy returns a block that fits the protocol and shares no memory with
// the assistant's, and its size as JSON.
func checkedCopy(block Block) (copied Block, size int, err error) {
	if err := checkBlock(block, 1); err != nil {
		return Block{}, 0, err
	}
	data, err := json.Marshal(block)
	if err != nil {
		return Block{}, 0, err
	}
	if err := json.Unmarshal(data, &copied); err != nil {
		return Block{}, 0, err
	}
	// A body given by pointer hid its children from the first check.
	return copied, len(data), checkBlock(copied, 1)
}

func checkBlock(block Block, depth int) error {
	switch {
	case depth > MaxBlockDepth:
		return fmt.Errorf("blocks are nested more than %d deep", MaxBlockDepth)
	case block.Body == nil:
		return errNoBody
	case block.Fallback == "":
		return fmt.Errorf("a %s block has no fallback", block.Body.blockType())
	case block.Answer != nil:
		return errors.New("only the user answers a block")
	}
	if err := block.Body.check(); err != nil {
		return fmt.Errorf("a %s block: %w", block.Body.blockType(), err)
	}
	for _, child := range block.children() {
		if err := checkBlock(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (Markdown) check() error   { return nil }
func (Diff) check() error       { return nil }
func (c Card) check() error     { return need(c.Title != "", "the title is empty") }
func (l List) check() error     { return need(filled(l.Items...), "an item is empty") }
func (t Table) check() error    { return need(filled(t.Columns...), "a column has no heading") }
func (p PlanLink) check() error { return need(p.PlanID != "", "the plan id is empty") }
func (r RouteLink) check() error {
	return need(filled(r.Label, r.Route), "the label or route is empty")
}
func (FormFill) check() error { return errors.New("only a FormFiller's answer makes one") }

func (d Details) check() error {
	return need(d.Summary != "" && utf8.RuneCountInString(d.Summary) <= 200, "the summary must have 1 to 200 characters")
}

func (f Form) check() error {
	blank := func(field FormField) bool { return !filled(field.Name, field.Label) }
	return need(!slices.ContainsFunc(f.Fields, blank), "a field has no name or label")
}

func (c Choice) check() error {
	return errors.Join(
		need(c.Mode == ChooseOne || c.Mode == ChooseMany || c.Mode == ChooseText, "the mode must be single, multi or text"),
		need(filled(c.Options...), "an option is empty"))
}

func (b Buttons) check() error {
	blank := func(action Action) bool { return !filled(action.ID, action.Label) }
	return need(!slices.ContainsFunc(b.Actions, blank), "an action has no id or label")
}

func (n Notice) check() error {
	return errors.Join(
		need(n.Text != "", "the text is empty"),
		need(slices.Contains([]string{"", "info", "warning", "error"}, n.Tone), "the tone must be info, warning or error"))
}

func (e Extension) check() error {
	return need(extensionType.MatchString(e.Type), `the type must look like "vendor/name"`)
}
