package assistant

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/waypoint"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

// guess takes a flow's product and number from a sentence that has exactly one of each.
func (r reply) guess(f flow.Flow, said sentence) map[string]string {
	products, numbers := said.mentions(r.products), numberPattern.FindAllString(string(said), -1)
	typed := map[string]string{}
	for _, parameter := range f.Parameters {
		switch {
		case parameter.Name == "product" && len(products) == 1:
			typed[parameter.Name] = products[0].ID
		case parameter.Type == flow.Number && len(numbers) == 1:
			typed[parameter.Name], numbers = numbers[0], nil
		}
	}
	return typed
}

// startFlow runs a flow, or first asks for what is missing.
func (r reply) startFlow(ctx context.Context, f flow.Flow, typed map[string]string) error {
	if slices.ContainsFunc(f.Parameters, func(p flow.Parameter) bool { return p.Required && typed[p.Name] == "" }) {
		return r.askFor(ctx, f, typed, "I need a little more for that.")
	}
	return r.runFlow(ctx, f, typed)
}

func (r reply) askFor(ctx context.Context, f flow.Flow, typed map[string]string, why string) error {
	var form waypoint.Form
	for _, p := range f.Parameters {
		value, given := typed[p.Name]
		if !given {
			value = strings.Trim(string(p.Default), `"`)
		}
		form.Fields = append(form.Fields, waypoint.FormField{Name: p.Name, Label: p.Label, Required: p.Required, Value: value})
	}
	return r.say(ctx, why, waypoint.Block{Fallback: f.Title, Body: waypoint.Card{Title: f.Title, Blocks: []waypoint.Block{{Fallback: f.Title, Body: form}}}})
}

func (r reply) runFlow(ctx context.Context, f flow.Flow, typed map[string]string) error {
	values := waypoint.Values{}
	for _, parameter := range f.Parameters {
		switch text := strings.TrimSpace(typed[parameter.Name]); {
		case text == "":
		case parameter.Name == "product":
			named := sentence(strings.ToLower(text)).mentions(r.products)
			if len(named) != 1 {
				return r.askFor(ctx, f, typed, fmt.Sprintf("I cannot tell which product %q is.", text))
			}
			values[parameter.Name] = waypoint.Value(named[0].ID)
		case parameter.Type == flow.Number:
			number, ok := parseNumber(text)
			if !ok {
				return r.askFor(ctx, f, typed, fmt.Sprintf("I cannot read %q as a number. Write it like 1250 or 12.50.", text))
			}
			values[parameter.Name] = waypoint.Value(number)
		default:
			values[parameter.Name] = waypoint.Value(text)
		}
	}
	bound, err := f.Bind(values)
	if err != nil {
		return r.askFor(ctx, f, typed, err.Error()+".")
	}
	if f.Kind == flow.Prompt {
		return r.takeText(ctx, bound.Body)
	}
	proposal, err := waypoint.FlowProposal(bound)
	if err == nil {
		err = r.say(ctx, fmt.Sprintf("That is the flow **%s**. Here is what it would do.", f.Title))
	}
	if err != nil {
		return err
	}
	return r.propose(ctx, proposal)
}
