package agentline_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
)

const (
	allow  = agentline.Allow
	stepUp = agentline.StepUp
	deny   = agentline.Deny
)

func TestDefaultMandate(t *testing.T) {
	f := withSkills(t, refundSkill(stepUp, nil))
	for _, c := range []struct {
		skill, args        string
		declared, verified agentline.Decision
	}{
		{agentline.LeaveMessage, `{"text":"hi"}`, allow, allow},
		{agentline.RequestCallback, `{"reason":"hi"}`, allow, allow},
		{agentline.CheckAvailability, `{"durationMin":30}`, stepUp, allow},
		{agentline.ProposeMeeting, `{"start":"2027-03-02T10:00:00Z","durationMin":30,"topic":"x"}`, stepUp, stepUp},
		{agentline.UrgentPatchThrough, `{"reason":"fire"}`, deny, stepUp},
		{"refund", refundOne, deny, stepUp},
	} {
		assert.Equal(t, c.declared, f.call(ask(stranger, c.skill, c.args)).Decision, c.skill)
		assert.Equal(t, c.verified, f.call(ask(partner, c.skill, c.args)).Decision, c.skill)
	}
}

func TestAuthorityDecides(t *testing.T) {
	verified := []agentline.Tier{agentline.Verified}
	authority := agentline.Authority{Default: stepUp, Rules: []agentline.Rule{
		{Effect: allow, When: agentline.Condition{Tiers: verified, MaxMinutes: new(30)}},
		{Effect: allow, When: agentline.Condition{Vendors: []string{"acme"}}},
		{Effect: deny, When: agentline.Condition{Vendors: []string{"Spamco"}}},
	}}
	claiming := func(caller agentline.Caller, vendor string) agentline.Caller {
		caller.Claims.Vendor = vendor
		return caller
	}
	for name, c := range map[string]struct {
		caller  agentline.Caller
		minutes float64
		want    agentline.Decision
	}{
		"no rule matches":                       {stranger, 10, stepUp},
		"at the limit":                          {rival, 30, allow},
		"over the limit":                        {rival, 31, stepUp},
		"no duration is not a short one":        {rival, 0, stepUp},
		"the vendor that the owner gave":        {partner, 0, allow},
		"a claimed vendor loosens nothing":      {claiming(stranger, "acme"), 0, stepUp},
		"not even for a verified caller":        {claiming(rival, "acme"), 0, stepUp},
		"a claimed vendor tightens":             {claiming(stranger, " SPAMCO "), 0, deny},
		"the strictest of the matches wins":     {claiming(rival, "spamco"), 10, deny},
		"a claim cannot hide the proven vendor": {claiming(agentline.Caller{Identity: agentline.Identity{ID: "k", Vendor: "spamco"}}, "acme"), 10, deny},
	} {
		assert.Equal(t, c.want, authority.Decide(c.caller, c.minutes).Decision, name)
	}
}

func TestMandateReadsDurationFromTheArguments(t *testing.T) {
	f := withSkills(t)
	require.NoError(t, f.SetMandate(t.Context(), owner, agentline.Mandate{agentline.CheckAvailability: {
		Default: deny, Rules: []agentline.Rule{{Effect: allow, When: agentline.Condition{MaxMinutes: new(30)}}},
	}}))
	assert.Equal(t, allow, f.call(ask(stranger, agentline.CheckAvailability, `{"durationMin":3e1}`)).Decision)
	assert.Equal(t, deny, f.call(ask(stranger, agentline.CheckAvailability, `{"durationMin":31.0}`)).Decision)
}

func TestBadMandateIsRefusedWhole(t *testing.T) {
	f := withSkills(t)
	rule := func(when agentline.Condition) agentline.Authority {
		return agentline.Authority{Default: deny, Rules: []agentline.Rule{{Effect: allow, When: when}}}
	}
	for cause, authority := range map[string]agentline.Authority{
		`default is "allow"`: {Default: "allow"},
		`effect is ""`:       {Default: deny, Rules: []agentline.Rule{{}}},
		"empty list":         rule(agentline.Condition{Tiers: []agentline.Tier{}}),
		"trusted":            rule(agentline.Condition{Tiers: []agentline.Tier{"trusted"}}),
		"vendor is blank":    rule(agentline.Condition{Vendors: []string{" "}}),
		"maxMinutes":         rule(agentline.Condition{MaxMinutes: new(0)}),
	} {
		err := f.SetMandate(t.Context(), owner, agentline.Mandate{agentline.LeaveMessage: {Default: deny}, agentline.ProposeMeeting: authority})
		require.ErrorIs(t, err, agentline.ErrInvalidRequest)
		assert.ErrorContains(t, err, cause)
	}
	assert.ErrorIs(t, f.SetMandate(t.Context(), owner, agentline.Mandate{"nope": {Default: deny}}), agentline.ErrUnknownSkill)
	assert.Empty(t, f.records())
}

func TestAnotherReplicasMandateAppliesAtOnce(t *testing.T) {
	f := withSkills(t)
	other := f.replica()
	message := ask(stranger, agentline.LeaveMessage, `{"text":"hi"}`)
	require.Equal(t, agentline.Completed, other.call(message).State)

	f.setDefault(agentline.LeaveMessage, deny)
	assert.Equal(t, agentline.Rejected, other.call(message).State)
	require.NoError(t, f.ResetMandate(t.Context(), owner, agentline.LeaveMessage))
	assert.Equal(t, agentline.Completed, other.call(message).State)
	assert.Contains(t, string(f.export()), `"action":"mandate.set","actor":{"id":"the-owner","kind":"owner"}`)
}

func TestRedeployChangesOnlyTheDefaults(t *testing.T) {
	f := withSkills(t, refundSkill(stepUp, nil))
	f.setDefault(agentline.LeaveMessage, deny)
	f.config.Skills = []agentline.Skill{refundSkill(allow, nil)}
	redeployed := f.replica()

	assert.Equal(t, allow, redeployed.call(ask(partner, "refund", refundOne)).Decision)
	settings, err := redeployed.Settings(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{agentline.LeaveMessage}, settings.Overridden)
	assert.Equal(t, deny, settings.Mandate[agentline.LeaveMessage].Default)
}

func TestPolicyOnlyTightens(t *testing.T) {
	var decision agentline.Decision
	var failure error
	f := newFixture(t, agentline.Config{
		Skills: []agentline.Skill{refundSkill(stepUp, nil)},
		Policy: func(context.Context, agentline.Call) (agentline.Decision, error) { return decision, failure },
	})
	refund := ask(partner, "refund", refundOne)

	_, err := f.Call(t.Context(), refund)
	require.ErrorContains(t, err, `"" is not a decision`)
	decision, failure = allow, errors.New("down")
	_, err = f.Call(t.Context(), refund)
	require.ErrorIs(t, err, failure)
	assert.Empty(t, f.records())

	failure = nil
	waiting := f.call(refund)
	assert.Equal(t, agentline.Waiting, waiting.State)
	decision = deny
	assert.Equal(t, "now denied by the service's policy", f.approve(waiting.ID).Reason)
	f.setDefault("refund", allow)
	verdict, err := f.WhatIf(t.Context(), refund)
	require.NoError(t, err)
	assert.Equal(t, agentline.Verdict{Decision: deny, Reason: "the service's policy"}, verdict)
}

func TestAlwaysAskOutranksTheMandate(t *testing.T) {
	f := withSkills(t, refundSkill(allow, nil, agentline.AlwaysAsk()))
	f.setDefault("refund", allow)
	assert.Equal(t, agentline.Waiting, f.call(ask(partner, "refund", refundOne)).State)
	settings, err := f.Settings(t.Context())
	require.NoError(t, err)
	assert.Equal(t, stepUp, settings.Mandate["refund"].Default, "the mandate that is published is the real one")
}

func TestDenialSaysWhenSigningInWouldHelp(t *testing.T) {
	f := withSkills(t)
	urgent := ask(stranger, agentline.UrgentPatchThrough, `{"reason":"fire"}`)
	task := f.call(urgent)
	assert.Contains(t, task.Reason, "sign in")
	assert.Equal(t, receipts.Counterparty{ID: "anonymous", Kind: "agent", Tier: agentline.Declared}, f.lastReceipt(task).Counterparty)

	f.setDefault(agentline.UrgentPatchThrough, deny)
	assert.Equal(t, "denied by the mandate's default", f.call(urgent).Reason)
}

func TestADenialUnderStaleSettingsLeavesNoTrace(t *testing.T) {
	f := withSkills(t, refundSkill(deny, nil))
	f.replica().setDefault("refund", stepUp)
	task := f.call(ask(partner, "refund", refundOne))
	assert.Equal(t, agentline.Waiting, task.State)
	assert.Empty(t, task.Reason)
}
