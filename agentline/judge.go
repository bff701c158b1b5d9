package agentline

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
)

// WhatIf says how the line would decide a request now, leaving out the limits on
// waiting tasks. It stores nothing.
func (l *Line) WhatIf(ctx context.Context, request Request) (Verdict, error) {
	job, err := l.check(request)
	if err == nil {
		err = job.work.moot
	}
	if err != nil {
		return Verdict{}, err
	}
	current, err := l.refresh(ctx)
	if err != nil {
		return Verdict{}, err
	}
	return l.judge(ctx, current, job.skill, job.task.call())
}

// judge applies the mandate and then the host's policy.
func (l *Line) judge(ctx context.Context, s *settings, skill *offered, call Call) (Verdict, error) {
	authority := s.authority(skill)
	verdict := authority.Decide(call.Caller, authority.minutes(call))
	if l.config.Policy == nil || verdict.Decision == Deny {
		return verdict, nil
	}
	decision, err := l.config.Policy(ctx, call)
	if err == nil && strictness(decision) < 0 {
		err = fmt.Errorf("%q is not a decision", decision)
	}
	if err != nil {
		return Verdict{}, fmt.Errorf("agentline: the host's policy: %w", err)
	}
	return stricter(verdict, Verdict{decision, "the service's policy"}), nil
}

// minutes is the call's durationMin, or zero if no rule asks for it.
func (a Authority) minutes(call Call) float64 {
	if !slices.ContainsFunc(a.Rules, func(rule Rule) bool { return rule.When.MaxMinutes != nil }) {
		return 0
	}
	var args struct {
		Minutes float64 `json:"durationMin"`
	}
	_ = json.Unmarshal(call.Args, &args) // a duration that is not a number is none
	return args.Minutes
}

// denial words a DENY for the caller, and says if signing in would lift it.
func denial(verdict Verdict, authority Authority, call Call) string {
	reason, minutes := "denied by "+verdict.Reason, authority.minutes(call)
	signedIn := Caller{Identity: Identity{ID: "anyone"}, Claims: call.Caller.Claims}
	if call.Caller.Tier() == Declared && authority.Decide(call.Caller, minutes).Decision == Deny && authority.Decide(signedIn, minutes).Decision != Deny {
		reason += "; a verified caller may ask for this, so sign in with OAuth or sign the request"
	}
	return reason
}
