package agentline

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/receipts"
)

// Decision is what a mandate says about a request.
type Decision = receipts.Decision

// The decisions, from the most permissive to the strictest.
const (
	Allow  = receipts.Allow
	StepUp = receipts.StepUp // wait for the owner
	Deny   = receipts.Deny
)

const maxRules = 50

// Mandate is the owner's standing instruction for each skill, by the skill's id.
type Mandate map[string]Authority

// Authority decides requests for one skill. Of the rules that match, the
// strictest wins; with none, the default.
type Authority struct {
	Default Decision `json:"default"`
	Rules   []Rule   `json:"rules"`
}

// Rule has its effect on the requests that meet its condition.
type Rule struct {
	Effect Decision  `json:"effect"`
	When   Condition `json:"when"`
}

// Condition is met when each member that is set matches.
type Condition struct {
	Tiers   []Tier   `json:"tiers,omitzero"`
	Vendors []string `json:"vendors,omitzero"` // compared without regard to case

	// MaxMinutes matches a request whose durationMin argument is at most this.
	MaxMinutes *int `json:"maxMinutes,omitzero"`
}

// Verdict is a decision and why it was made.
type Verdict struct {
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
}

// Decide judges a request from caller whose durationMin is minutes, or zero if
// it has none. A vendor that the caller only claims can tighten the decision,
// and never loosen it.
func (a Authority) Decide(caller Caller, minutes float64) Verdict {
	verdict := a.decide(caller.Tier(), caller.Identity.Vendor, minutes)
	if caller.Claims.Vendor != "" {
		verdict = stricter(verdict, a.decide(caller.Tier(), caller.Claims.Vendor, minutes))
	}
	return verdict
}

func (a Authority) decide(tier Tier, vendor string, minutes float64) Verdict {
	winner := -1
	for i, rule := range a.Rules {
		if rule.When.matches(tier, vendor, minutes) && (winner < 0 || strictness(rule.Effect) > strictness(a.Rules[winner].Effect)) {
			winner = i
		}
	}
	if winner < 0 {
		return Verdict{a.Default, "the mandate's default"}
	}
	return Verdict{a.Rules[winner].Effect, fmt.Sprintf("rule %d of the mandate", winner+1)}
}

func (c Condition) matches(tier Tier, vendor string, minutes float64) bool {
	sameVendor := func(listed string) bool {
		return strings.EqualFold(strings.TrimSpace(listed), strings.TrimSpace(vendor))
	}
	return (c.Tiers == nil || slices.Contains(c.Tiers, tier)) &&
		(c.Vendors == nil || slices.ContainsFunc(c.Vendors, sameVendor)) &&
		(c.MaxMinutes == nil || minutes > 0 && minutes <= float64(*c.MaxMinutes))
}

// strictness ranks decisions, and is negative for anything else.
func strictness(decision Decision) int {
	return slices.Index([]Decision{Allow, StepUp, Deny}, decision)
}

// stricter prefers a when they are level.
func stricter(a, b Verdict) Verdict {
	if strictness(b.Decision) > strictness(a.Decision) {
		return b
	}
	return a
}

// atLeast returns a copy that decides nothing more permissive than floor.
func (a Authority) atLeast(floor Decision) Authority {
	raise := func(decision Decision) Decision {
		return stricter(Verdict{Decision: decision}, Verdict{Decision: floor}).Decision
	}
	raised := Authority{Default: raise(a.Default), Rules: make([]Rule, len(a.Rules))}
	for i, rule := range a.Rules {
		when := Condition{Tiers: slices.Clone(rule.When.Tiers), Vendors: slices.Clone(rule.When.Vendors)}
		if rule.When.MaxMinutes != nil {
			when.MaxMinutes = new(*rule.When.MaxMinutes)
		}
		raised.Rules[i] = Rule{Effect: raise(rule.Effect), When: when}
	}
	return raised
}

func (a Authority) validate() error {
	if strictness(a.Default) < 0 {
		return fmt.Errorf("default is %q, not ALLOW, STEP_UP or DENY", a.Default)
	}
	if len(a.Rules) > maxRules {
		return fmt.Errorf("there are more than %d rules", maxRules)
	}
	for i, rule := range a.Rules {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	return nil
}

func (r Rule) validate() error {
	// The contract names two more tiers, which no agent ever has.
	unknownTier := func(tier Tier) bool {
		return !slices.Contains([]Tier{Declared, Verified, "observed", "inferred"}, tier)
	}
	blank := func(vendor string) bool { return strings.TrimSpace(vendor) == "" }
	switch when := r.When; {
	case strictness(r.Effect) < 0:
		return fmt.Errorf("effect is %q, not ALLOW, STEP_UP or DENY", r.Effect)
	case when.Tiers != nil && len(when.Tiers) == 0, when.Vendors != nil && len(when.Vendors) == 0:
		return errors.New("an empty list could mean everyone or no one; leave it out or fill it")
	case slices.ContainsFunc(when.Tiers, unknownTier):
		return fmt.Errorf("tiers is %q, but a tier is declared or verified", when.Tiers)
	case slices.ContainsFunc(when.Vendors, blank):
		return errors.New("a vendor is blank")
	case when.MaxMinutes != nil && (*when.MaxMinutes < 1 || *when.MaxMinutes > math.MaxInt32): // far more would be rounded when signed
		return fmt.Errorf("maxMinutes must be at least 1 and at most %d", math.MaxInt32)
	}
	return nil
}

// byTier is the authority that gives each tier one decision.
func byTier(declared, verified Decision) Authority {
	if declared == verified {
		return Authority{Default: declared}
	}
	return Authority{Default: declared, Rules: []Rule{{Effect: verified, When: Condition{Tiers: []Tier{Verified}}}}}
}
