package assistant_test

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/examples/shop/assistant"
	"github.com/frontdesk/frontdesk/examples/shop/catalog"
	"github.com/frontdesk/frontdesk/waypoint"
)

func TestPricesAsPeopleWriteThem(t *testing.T) {
	for note, want := range map[string]string{
		"Apron, €24.50.":   "24.5 []",
		"Apron, 24,50 EUR": "24.5 []",
		"Apron":            "9 []",
		"Apron, €1,250":    "9 [I cannot read 1,250 as a number.]",
		"Apron, €1.250":    "9 [I cannot read 1.250 as a number.]",
		"Apron, €-3":       "-3 [The shop would not save this.]",
	} {
		request := waypoint.FormFillRequest{Text: note, Fields: []waypoint.FormFillField{{Name: "price", Value: waypoint.Value(9)}}}
		drafts, err := assistant.Assistant{}.FillForm(t.Context(), waypoint.FormTurn{FormFillRequest: request})
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(drafts["price"].Value, " ", drafts["price"].Validation.Messages), note)
	}
}

// A draft that is offered as valid is one that the shop would save.
func FuzzNote(f *testing.F) {
	for _, seed := range []string{"Linen apron, €24.50, 12 in stock. Stonewashed.", "€1,250, -3 pcs", "1.5 units\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, note string) {
		request := waypoint.FormFillRequest{Text: note, Fields: []waypoint.FormFillField{
			{Name: "name", Value: waypoint.Value("Mug")}, {Name: "description", Value: waypoint.Value("")},
			{Name: "price", Value: waypoint.Value(9)}, {Name: "stock", Value: waypoint.Value(9)},
		}}
		drafts, err := assistant.Assistant{}.FillForm(t.Context(), waypoint.FormTurn{FormFillRequest: request})
		require.NoError(t, err)
		require.Len(t, drafts, 4)
		valid := waypoint.Values{}
		for name, draft := range drafts {
			if len(draft.Validation.Messages) == 0 {
				valid[name] = draft.Value
			}
		}
		details := catalog.Details{Name: "Mug"}
		require.NoError(t, json.Unmarshal(waypoint.Value(valid), &details))
		require.NoError(t, details.Check())
	})
}
