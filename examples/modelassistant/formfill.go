package modelassistant

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/openai/openai-go/v3"

	"github.com/frontdesk/frontdesk/waypoint"
)

const formRole = `Draft values for a form from the user's text. Answer with one JSON object that maps field names to values,
with numbers as numbers. Leave out a field that the text does not give.`

// FillForm implements waypoint.FormFiller. A field that the model leaves out keeps
// its value. The drafts are not validated: the application does that when the form is saved.
func (a Assistant) FillForm(ctx context.Context, form waypoint.FormTurn) (map[string]waypoint.FormFillValue, error) {
	said, err := a.complete(ctx, openai.ChatCompletionNewParams{
		Messages: []message{
			openai.SystemMessage(formRole + "\n" + a.Instructions + "\nThe fields, as they are now: " + string(waypoint.Value(form.Fields))),
			openai.UserMessage(form.Text),
		},
		ResponseFormat: openai.ChatCompletionNewParamsResponseFormatUnion{OfJSONObject: &openai.ResponseFormatJSONObjectParam{}},
	}, func(string) error { return nil })
	if err != nil {
		return nil, err
	}
	var drafted waypoint.Values
	if json.Unmarshal([]byte(said.Content), &drafted) != nil {
		return nil, errors.New("the model's draft is not a JSON object")
	}
	values := map[string]waypoint.FormFillValue{}
	for _, field := range form.Fields {
		value := waypoint.FormFillValue{Value: drafted[field.Name]}
		if value.Value == nil || value.Value.Kind() == 'n' {
			value.Value, value.Validation.Guidance = field.Value, "The text does not give this."
		}
		values[field.Name] = value
	}
	return values, nil
}
