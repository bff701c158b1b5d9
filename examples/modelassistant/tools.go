package modelassistant

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/openai/openai-go/v3"

	"github.com/frontdesk/frontdesk/waypoint"
)

// MaxReadBytes is the most that one read may add to the prompt.
const MaxReadBytes = 64 << 10

var tools = []openai.ChatCompletionToolUnionParam{
	tool("read", "Make one of the read operations.", `{"type": "object", "required": ["operation"], "properties": {
		"operation": {"type": "string"},
		"query": {"type": "object", "description": "Values for the operation's filters.", "additionalProperties": {"type": "string"}}}}`),
	tool("propose", "Put a plan to the user. No two changes may touch the same row.", `{"type": "object", "required": ["changes"], "properties": {
		"changes": {"type": "array", "items": {"type": "object", "required": ["operation"], "properties": {
			"operation": {"type": "string"},
			"rows": {"type": "array", "description": "Row ids: none for a create, and one unless it is a bulk.", "items": {"type": "string"}},
			"values": {"type": "object", "description": "The new value of each field."}}}},
		"start": {"type": "string", "description": "RFC 3339. Only if the values are to be set later."},
		"end": {"type": "string", "description": "RFC 3339. Only if the earlier values are to come back."}}}`),
}

func tool(name, description, schema string) openai.ChatCompletionToolUnionParam {
	definition := openai.FunctionDefinitionParam{Name: name, Description: openai.String(description)}
	if err := json.Unmarshal([]byte(schema), &definition.Parameters); err != nil {
		panic(err)
	}
	return openai.ChatCompletionFunctionTool(definition)
}

// useTool returns what to tell the model, which includes any mistake that it could mend.
func useTool(ctx context.Context, turn *waypoint.Turn, name, arguments string) (result string, err error) {
	switch name {
	case "read":
		result, err = read(ctx, turn, arguments)
	case "propose":
		result, err = propose(ctx, turn, arguments)
	default:
		result = "Refused: there is no such tool."
	}
	if problem, refused := errors.AsType[*waypoint.Problem](err); refused { // a problem never holds a field's value
		return "Refused: " + problem.Error(), nil
	}
	return result, err
}

func read(ctx context.Context, turn *waypoint.Turn, arguments string) (string, error) {
	var call struct {
		Operation string            `json:"operation"`
		Query     map[string]string `json:"query"`
	}
	if err := decode(arguments, &call); err != nil {
		return "", err
	}
	data, err := turn.Read(ctx, call.Operation, call.Query)
	if len(data) > MaxReadBytes {
		return "Refused: the result is too large. Use a filter.", nil
	}
	return string(data), err
}

func propose(ctx context.Context, turn *waypoint.Turn, arguments string) (string, error) {
	var proposal waypoint.Proposal
	if err := decode(arguments, &proposal); err != nil {
		return "", err
	}
	_, err := turn.Propose(ctx, proposal)
	return "The user now sees the plan. Nothing has changed yet.", err
}

func decode[T any](arguments string, into *T) error {
	if err := json.Unmarshal([]byte(arguments), into, json.RejectUnknownMembers(true)); err != nil {
		return &waypoint.Problem{Code: waypoint.CodeRefused, Detail: "the arguments do not fit the tool: " + err.Error()}
	}
	return nil
}

// describe lists the operations, with only those fields that an assistant may use in each.
func describe(operations []waypoint.Operation) string {
	var lines []string
	for _, o := range operations {
		usable := func(names []string) []string {
			return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				return o.Fields[name] != waypoint.Low && (o.Fields[name] != waypoint.Sensitive || !o.Writes())
			})
		}
		switch heading := fmt.Sprintf("- %s (%s): %s", o.ID, o.Kind, o.Title); {
		case o.Writes():
			lines = append(lines, fmt.Sprintf("%s; sets %v", heading, usable(slices.Sorted(maps.Keys(o.Fields)))))
		case o.Kind == waypoint.KindRead:
			lines = append(lines, fmt.Sprintf("%s; returns %v; filters %v", heading, usable(o.Returns), usable(o.Filterable)))
		}
	}
	return strings.Join(lines, "\n")
}
