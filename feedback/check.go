package feedback

import (
	"bytes"
	"math"
	"slices"
	"unicode/utf8"
)

// check warns of how the value at the current pointer departs from its guide, and
// rewrites the strings that the guide says to.
func (e *inference) check(value ref, g *guide) {
	kind := e.kind(value)
	if g.kind != 0 && g.kind != kind || g.Type == "integer" && !parseDecimal(e.value(value)).isInteger() {
		e.warnings.warn("type_mismatch", g.wording.wrongType)
		return
	}
	switch kind {
	case jsonString:
		e.checkString(value, g)
	case jsonNumber:
		e.outOfRangeIf(g.Minimum != nil && parseDecimal(e.value(value)).compare(g.minimum) < 0, g.wording.minimum)
		e.outOfRangeIf(g.Maximum != nil && parseDecimal(e.value(value)).compare(g.maximum) > 0, g.wording.maximum)
	case jsonArray:
		e.checkArray(value, g)
	case jsonObject:
		e.checkObject(value, g)
	}
	if g.Enum != nil {
		listed := slices.ContainsFunc(g.Enum, func(option string) bool { return option == string(e.value(value)) })
		e.outOfRangeIf(kind != jsonString || !listed, g.wording.enum)
	}
}

func (e *inference) outOfRangeIf(violated bool, message string) {
	if violated {
		e.warnings.warn("out_of_range", message)
	}
}

func (e *inference) checkString(value ref, g *guide) {
	e.rewrite(value, g)
	text := e.value(value)
	e.outOfRangeIf(g.MinLength > 0 && utf8.RuneCount(text) < g.MinLength, g.wording.minLength)
	if g.MaxBytes != nil && len(text) > int(*g.MaxBytes) {
		e.warnings.warn("too_long", g.wording.maxBytes)
	}
	if g.Format != "" {
		if _, ok := ParseTime(string(text)); !ok {
			e.warnings.warn("invalid_format", "the value should be an RFC 3339 date-time")
		}
	}
}

func (d *document) rewrite(value ref, g *guide) {
	text := d.value(value)
	if g.Trim {
		text = bytes.TrimSpace(text)
	}
	if g.Normalize != "" {
		text = appendToken(d.out[:0], text, math.MaxInt)
	}
	if g.OnViolation == "truncate" && g.MaxBytes != nil {
		if text = cut(text, int(*g.MaxBytes)); g.Trim {
			text = bytes.TrimSpace(text)
		}
	}
	d.setText(value, text)
}

func (e *inference) checkArray(array ref, g *guide) {
	seen := map[string]bool{}
	items := 0
	for item := range e.children(array) {
		outer := e.warnings.enterItem(items)
		if g.Items != nil {
			e.check(item, g.Items)
		}
		if g.UniqueBy != "" && e.kind(item) == jsonObject {
			if member := e.member(item, g.UniqueBy); e.kind(member) == jsonString {
				if seen[string(e.value(member))] {
					e.warnings.warn(g.wording.repeatCode, g.wording.repeat)
				}
				seen[string(e.value(member))] = true
			}
		}
		e.warnings.leave(outer)
		items++
	}
	e.outOfRangeIf(items < g.MinItems, g.wording.minItems)
	e.outOfRangeIf(g.MaxItems != nil && items > *g.MaxItems, g.wording.maxItems)
}

func (e *inference) checkObject(object ref, g *guide) {
	e.outOfRangeIf(g.MaxProperties != nil && e.count(object) > *g.MaxProperties, g.wording.maxProperties)
	for _, name := range g.Recommended {
		if e.member(object, name) == 0 {
			e.warnings.warnAt(name, "missing_recommended", recommended)
		}
	}
	if g.Properties == nil {
		return
	}
	for member := range e.children(object) {
		outer := enter(&e.warnings, e.name(member))
		listed, placed := g.Properties[string(e.name(member))], e.node(member).placed
		switch {
		case listed == nil && !placed:
			e.warnings.warn("unknown_field", "the kind's schema does not list this member; it was kept")
		case listed != nil && member != e.placement.moved.object:
			e.check(member, listed)
		}
		e.warnings.leave(outer)
	}
}
