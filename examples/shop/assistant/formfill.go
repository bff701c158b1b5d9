package assistant

import (
	"context"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
	"github.com/frontdesk/frontdesk/waypoint"
)

// Where each field is in a note such as "Linen apron, €24.50, 12 in stock. Stonewashed."
var notePatterns = map[string]*regexp.Regexp{
	"name":        regexp.MustCompile(`^\s*(\pL[^,.:;€\n]*)`),
	"price":       regexp.MustCompile(`(?i)€ ?(` + digits + `)|(` + digits + `) ?(?:€|eur)`),
	"stock":       regexp.MustCompile(`(?i)(` + digits + `) (?:in stock|pieces|pcs|units)`),
	"description": regexp.MustCompile(`(?s)(?:\.\s|\n)(.*)`),
}

// FillForm implements waypoint.FormFiller. A field that the note does not give keeps its value.
func (Assistant) FillForm(_ context.Context, form waypoint.FormTurn) (map[string]waypoint.FormFillValue, error) {
	drafts := map[string]waypoint.FormFillValue{}
	for _, field := range form.Fields {
		var found string
		if pattern := notePatterns[field.Name]; pattern != nil {
			found = strings.TrimSpace(firstGroup(pattern, form.Text))
		}
		draft := waypoint.FormFillValue{Value: waypoint.Value(found)}
		number, isNumber := parseNumber(found)
		switch numeric := field.Name == "price" || field.Name == "stock"; {
		case found == "":
			draft.Value, draft.Validation.Guidance = field.Value, "The note does not give this."
		case numeric && !isNumber:
			draft.Value, draft.Validation.Messages = field.Value, []string{"I cannot read " + found + " as a number."}
		case numeric:
			draft.Value = waypoint.Value(number)
		}
		if found != "" && !savable(field.Name, draft) {
			draft.Validation.Messages = append(draft.Validation.Messages, "The shop would not save this.")
		}
		drafts[field.Name] = draft
	}
	return drafts, nil
}

func savable(name string, draft waypoint.FormFillValue) bool {
	details := catalog.Details{Name: "any"}
	return json.Unmarshal(waypoint.Value(waypoint.Values{name: draft.Value}), &details) == nil && details.Check() == nil
}
