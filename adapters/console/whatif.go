package console

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/frontdesk/frontdesk/agentline"
)

// whatIf is an imagined request, and how the line would answer it.
type whatIf struct {
	Tier         agentline.Tier
	Vendor, Args string

	Verdict agentline.Verdict // zero until the owner asks
	Refusal string            // why the request would not get as far as the mandate
}

func (c *console) whatIf(r *request, skill agentline.SkillInfo) (whatIf, error) {
	if !r.Form.Has("args") {
		return whatIf{Args: c.exampleArgs(skill)}, nil
	}
	w := whatIf{Tier: agentline.Tier(r.field("tier")), Vendor: r.field("vendor"), Args: r.field("args")}
	var err error
	w.Verdict, err = c.Line.WhatIf(r.Context(), agentline.Request{Caller: imagine(w.Tier, w.Vendor), Skill: skill.ID, Args: jsontext.Value(w.Args)})
	if statusOf(err) != 0 {
		w.Refusal, err = err.Error(), nil
	}
	return w, err
}

func imagine(tier agentline.Tier, vendor string) agentline.Caller {
	if tier == agentline.Verified {
		return agentline.Caller{Identity: agentline.Identity{ID: "what-if", Vendor: vendor}}
	}
	return agentline.Caller{Claims: agentline.Claims{Vendor: vendor}}
}

// exampleArgs gives the owner something to edit: a value for each required argument.
func (c *console) exampleArgs(skill agentline.SkillInfo) string {
	var schema jsonschema.Schema
	_ = schema.UnmarshalJSON(skill.InputSchema) // the line wrote it from one
	args, _ := json.Marshal(c.example(&schema), json.Deterministic(true))
	return indent(args)
}

func (c *console) example(schema *jsonschema.Schema) any {
	if schema == nil {
		return nil
	}
	kind := schema.Type
	if len(schema.Types) > 0 {
		kind = schema.Types[len(schema.Types)-1] // "null" comes first
	}
	switch {
	case len(schema.Enum) > 0:
		return schema.Enum[0]
	case schema.Format == "date-time":
		return c.Now().UTC().AddDate(0, 0, 1).Truncate(time.Hour)
	case kind == "object":
		object := map[string]any{}
		for _, name := range schema.Required {
			object[name] = c.example(schema.Properties[name])
		}
		return object
	case kind == "array":
		return []any{c.example(schema.Items)}
	case kind == "integer", kind == "number":
		number := 30.0
		if schema.Minimum != nil {
			number = max(number, *schema.Minimum)
		}
		if schema.Maximum != nil {
			number = min(number, *schema.Maximum)
		}
		return number
	case kind == "boolean":
		return false
	}
	return "example"
}
