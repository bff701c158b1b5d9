package console

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/safetext"
	"github.com/frontdesk/frontdesk/storage"
)

// skillView is a skill and the authority that applies to it.
type skillView struct {
	agentline.SkillInfo
	agentline.Authority
	Changed bool // by the owner
}

// For is what happens to a caller that no vendor or length singles out.
func (s skillView) For(tier agentline.Tier) agentline.Decision {
	return s.Decide(imagine(tier, ""), 0).Decision
}

// HasExceptions reports whether some rule is finer than a tier.
func (s skillView) HasExceptions() bool {
	return slices.ContainsFunc(s.Rules, func(rule agentline.Rule) bool { return rule.When.Vendors != nil || rule.When.MaxMinutes != nil })
}

// Version changes with the authority, so that a stale form overwrites nothing.
func (s skillView) Version() string {
	encoded, _ := json.Marshal(s.Authority) // it was read from JSON
	return storage.Digest(string(encoded))
}

type editorView struct {
	skillView
	Rows   []ruleRow // the rules, and a blank one
	WhatIf whatIf
}

// ruleRow is a rule as its form spells it.
type ruleRow struct {
	Number         int
	Effect         agentline.Decision
	Tiers, Minutes string
	Vendors        []string
	Timed          bool // the skill takes a length, or the rule has one
}

func (c *console) addMandate() {
	addSection(c, section{Title: "Mandate", Path: "/mandate"}, "mandate", c.skills)
	newScreen[editorView](c, "skill", "Mandate").serve(c, "/mandate/{id}", c.editor)
	c.handle("POST /mandate/{id}", c.saveAuthority)
	c.handle("POST /mandate/{id}/reset", func(r *request) error {
		id := r.PathValue("id")
		return r.done(c.Line.ResetMandate(r.Context(), r.owner, id), "/mandate/"+id, "The skill's defaults apply again.")
	})
}

func (c *console) skills(r *request) (all []skillView, err error) {
	settings, err := c.Line.Settings(r.Context())
	for _, info := range c.Line.Skills() {
		all = append(all, skillView{SkillInfo: info, Authority: settings.Mandate[info.ID], Changed: slices.Contains(settings.Overridden, info.ID)})
	}
	return all, err
}

func (c *console) namedSkill(r *request) (skillView, error) {
	all, err := c.skills(r)
	at := slices.IndexFunc(all, func(skill skillView) bool { return skill.ID == r.PathValue("id") })
	if at < 0 {
		return skillView{}, agentline.ErrUnknownSkill
	}
	return all[at], err
}

func (c *console) editor(r *request) (view editorView, err error) {
	if view.skillView, err = c.namedSkill(r); err != nil {
		return view, err
	}
	timed := strings.Contains(string(view.InputSchema), `"durationMin"`)
	for i, rule := range slices.Concat(view.Rules, []agentline.Rule{{}}) {
		row := ruleRow{
			Number: i + 1, Effect: rule.Effect, Timed: timed,
			Tiers: strings.Trim(fmt.Sprint(rule.When.Tiers), "[]"),
		}
		for _, vendor := range rule.When.Vendors {
			row.Vendors = append(row.Vendors, spelled(vendor))
		}
		if rule.When.MaxMinutes != nil {
			row.Minutes, row.Timed = fmt.Sprint(*rule.When.MaxMinutes), true
		}
		view.Rows = append(view.Rows, row)
	}
	view.WhatIf, err = c.whatIf(r, view.SkillInfo)
	return view, err
}

func (c *console) saveAuthority(r *request) error {
	before, err := c.namedSkill(r)
	if err != nil {
		return err
	}
	path := "/mandate/" + before.ID
	if r.field("version") != before.Version() {
		return r.report(path, bad, "Nothing was saved: the mandate changed while you were editing it. This is how it stands now.")
	}
	wanted, err := readAuthority(r, before.Authority)
	if err != nil {
		return err
	}
	if err := c.Line.SetMandate(r.Context(), r.owner, agentline.Mandate{before.ID: wanted}); err != nil {
		return err
	}
	if after, err := c.namedSkill(r); err == nil && !reflect.DeepEqual(after.Authority, wanted) {
		return r.report(path, warn, "Saved, but more strictly than you asked: the service does not let this skill go further.")
	}
	return r.report(path, good, "Saved. It applies from the next request.")
}

// spelled is a vendor as the editor shows it: on one line, with nothing invisible.
func spelled(vendor string) string {
	return strings.ReplaceAll(safetext.Visible(strings.TrimSpace(vendor)), "\n", "[U+000A]")
}

func readAuthority(r *request, before agentline.Authority) (agentline.Authority, error) {
	stored := map[string]string{} // or saving would make a rule miss a vendor that had to be spelled out
	for _, rule := range before.Rules {
		for _, vendor := range rule.When.Vendors {
			stored[spelled(vendor)] = vendor
		}
	}
	authority := agentline.Authority{Default: agentline.Decision(r.field("default")), Rules: []agentline.Rule{}}
	for number := 1; r.Form.Has(fmt.Sprint("effect", number)); number++ {
		field := func(name string) string { return r.field(fmt.Sprint(name, number)) }
		rule := agentline.Rule{Effect: agentline.Decision(field("effect"))}
		switch {
		case rule.Effect == "remove":
			continue
		case rule.Effect == "" && field("tiers")+field("vendors")+field("minutes") == "":
			continue
		case rule.Effect == "":
			return authority, mistakef("choose what the new rule does: allow, ask you or deny")
		}
		for _, tier := range strings.Fields(field("tiers")) {
			rule.When.Tiers = append(rule.When.Tiers, agentline.Tier(tier))
		}
		for line := range strings.Lines(field("vendors")) {
			if vendor := strings.TrimSpace(line); vendor != "" {
				rule.When.Vendors = append(rule.When.Vendors, cmp.Or(stored[vendor], vendor))
			}
		}
		if field("minutes") != "" {
			minutes, err := wholeNumber[int](field("minutes"))
			if err != nil {
				return authority, err
			}
			rule.When.MaxMinutes = &minutes
		}
		authority.Rules = append(authority.Rules, rule)
	}
	return authority, nil
}
