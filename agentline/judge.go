package agentline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/storage"
)

// WhatIf says how the line would decide a request now, leaving out the limits on
// waiting tasks. It stores nothing.
func (l *Line) WhatIf(ctx context.Context, request Request) (Verdict, error) {
	job, err := l.check(request)
	if err = cmp.Or(err, job.work.moot); err != nil {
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
	verdict := s.authority(skill).Decide(call.Caller, minutes(call))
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

func minutes(call Call) float64 {
	var args struct {
		Minutes float64 `json:"durationMin"`
	}
	_ = json.Unmarshal(call.Args, &args) // a duration that is not a number is none
	return args.Minutes
}

// denial words a DENY for the caller, and says if signing in would lift it.
func denial(verdict Verdict, authority Authority, call Call) string {
	reason := "denied by " + verdict.Reason
	signedIn := Caller{Identity: Identity{ID: "anyone"}, Claims: call.Caller.Claims}
	if authority.Decide(call.Caller, minutes(call)).Decision == Deny && call.Caller.Tier() == Declared &&
		authority.Decide(signedIn, minutes(call)).Decision != Deny {
		reason += "; a verified caller may ask for this, so sign in with OAuth or sign the request"
	}
	return reason
}

var errStaleSettings = errors.New("the settings changed")

// underSettings calls attempt, again and again, until one of its transactions
// finds the settings that it was given still current.
func underSettings[T any](ctx context.Context, l *Line, attempt func(*settings) (T, error)) (T, error) {
	s := l.known.Load()
	for {
		result, err := attempt(s)
		if !errors.Is(err, errStaleSettings) {
			return result, err
		}
		if s, err = l.refresh(ctx); err != nil {
			return result, err
		}
	}
}

func (s *settings) stillCurrent(r storage.Reader) error {
	revision, _, err := r.Get(revisionKey)
	if err == nil && string(revision) != s.Revision {
		return errStaleSettings
	}
	return err
}
