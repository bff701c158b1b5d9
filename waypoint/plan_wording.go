package waypoint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/safetext"
)

const maxWording = 2000

// word describes a plan from its frozen steps and the manifest, never from anything
// that its proposer said about it.
func (h *Host) word(p *plan) *ConfirmationRecord {
	record := &ConfirmationRecord{
		PlanID: p.ID, ConversationID: cmp.Or(p.Conversation, noConversation), Heading: h.heading(p),
		Undo: "This can be undone, as long as nobody changes the same rows first.", VerificationCount: p.stepUps(),
	}
	for i := range p.Steps {
		record.Items = append(record.Items, h.items(&p.Steps[i])...)
	}
	obstacle, obstructed := h.obstacleToUndo(p)
	switch last := p.Steps[len(p.Steps)-1]; {
	case p.Window != nil:
		record.Schedule = &ConfirmationSchedule{
			Start: timestamp(p.Window.Start), StartText: inWords(p.Window.Start, "As soon as you confirm"),
			End: timestamp(p.Window.End), EndText: inWords(p.Window.End, "No end"),
		}
		record.Undo = "This can be cancelled until it starts."
		if p.Window.End != 0 {
			record.Undo += " The earlier values come back at the end, or when you cancel it later, unless somebody has changed them."
		}
	case last.Undo == UndoNone:
		record.Irreversible, record.Undo = true, clip(h.title(last.Operation)+" cannot be undone.", maxWording)
	case obstructed:
		record.Undo = clip("This cannot be undone as one plan, because "+h.title(obstacle)+" is final.", maxWording)
	}
	return record
}

func (h *Host) title(operation string) string {
	return cmp.Or(h.operations[operation].Title, operation)
}

func (h *Host) heading(p *plan) string {
	operations := slices.Compact(p.operations())
	heading := fmt.Sprintf("Make %d changes", len(p.Steps))
	if len(operations) == 1 {
		if heading = h.title(operations[0]); len(p.Steps) > 1 {
			heading += fmt.Sprintf(" (%d steps)", len(p.Steps))
		}
	}
	if p.Reverses != "" {
		heading = "Undo: " + heading
	}
	return clip(heading, maxWording)
}

func (h *Host) items(s *step) (items []ConfirmationItem) {
	for _, row := range s.targets() {
		subject := safetext.Visible(row)
		if name := s.Names[row]; name != "" {
			subject = name + " (" + subject + ")" // the id stays, since two rows may share a name
		}
		subject = strings.TrimSpace(h.title(s.Operation) + " " + subject)
		if len(s.Fields) == 0 {
			items = append(items, ConfirmationItem{Label: clip(subject, maxWording)})
		}
		for _, field := range s.Fields {
			before, after := shown(s.Found.Values[row][field]), shown(s.Values[row][field])
			item := ConfirmationItem{
				Label:  clip(subject+": "+cmp.Or(h.operations[s.Operation].Labels[field], field), maxWording),
				Before: clip(before, maxWording), After: clip(after, maxWording),
			}
			if item.Before != before || item.After != after {
				item.Note = "Shortened here. The plan's step has the whole value."
			}
			items = append(items, item)
		}
	}
	return items
}

// shown is a string's own text, and JSON for any other value or a blank string.
func shown(value jsontext.Value) string {
	if content, _ := text(value); strings.TrimSpace(content) != "" {
		return safetext.Visible(content)
	}
	if len(value) == 0 {
		return ""
	}
	return safetext.Visible(string(Value(value)))
}

func inWords(milliseconds int64, none string) string {
	if milliseconds == 0 {
		return none
	}
	return time.UnixMilli(milliseconds).UTC().Format("Monday, 2 January 2006 at 15:04 MST")
}
