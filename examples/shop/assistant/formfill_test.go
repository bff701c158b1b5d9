package assistant_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/examples/shop/assistant"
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
