package agentline_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
)

func letters(n int) string { return strings.Repeat("é", n) }

type anyArgs struct {
	V jsontext.Value `json:"v"`
}

// echoSkill takes any value as v, and puts it in its receipts.
func echoSkill(id string) agentline.Skill {
	return agentline.NewSkill(id, "", allow, func(_ context.Context, _ agentline.Call, args anyArgs) (anyArgs, error) { return args, nil }, agentline.PublicArgs())
}

func TestLimitsOfBuiltInArguments(t *testing.T) {
	const meeting = `{"start":"2027-03-02T10:00:00Z",`
	f := withSkills(t)
	for _, c := range []struct {
		skill, others, name string
		least, most         int
	}{
		{agentline.LeaveMessage, `{`, "text", 1, 2000},
		{agentline.LeaveMessage, `{"text":"a",`, "from", 0, 80},
		{agentline.LeaveMessage, `{"text":"a",`, "onBehalfOf", 0, 80},
		{agentline.LeaveMessage, `{"text":"a",`, "callback", 0, 80},
		{agentline.RequestCallback, `{`, "reason", 1, 500},
		{agentline.UrgentPatchThrough, `{`, "reason", 1, 500},
		{agentline.CheckAvailability, `{`, "durationMin", 5, 240},
		{agentline.CheckAvailability, `{"durationMin":30,`, "days", 1, 14},
		{agentline.ProposeMeeting, meeting + `"topic":"a",`, "durationMin", 5, 240},
		{agentline.ProposeMeeting, meeting + `"durationMin":30,`, "topic", 1, 200},
	} {
		try := func(n int) error {
			value := `"` + letters(n) + `"`
			if c.name == "durationMin" || c.name == "days" {
				value = fmt.Sprint(n)
			}
			_, err := f.Call(t.Context(), ask(partner, c.skill, fmt.Sprintf(`%s%q:%s}`, c.others, c.name, value)))
			return err
		}
		assert.NoError(t, try(c.least), c)
		assert.NoError(t, try(c.most), c)
		assert.Regexp(t, fmt.Sprintf("%s: .* less than or equal to %d$", c.name, c.most), try(c.most+1))
		if c.least > 0 {
			assert.Regexp(t, fmt.Sprintf("%s: .* greater than or equal to %d$", c.name, c.least), try(c.least-1))
		}
	}
}

func TestLimitsOfRequestsAndSettings(t *testing.T) {
	ctx, f := t.Context(), withSkills(t, echoSkill("echo"))
	call := func(request agentline.Request) error {
		_, err := f.Call(ctx, request)
		return err
	}
	echo := func(value string) error { return call(ask(partner, "echo", `{"v":`+value+`}`)) }
	claiming := func(claims agentline.Claims) error {
		return call(ask(agentline.Caller{Claims: claims}, agentline.LeaveMessage, `{"text":"a"}`))
	}
	ruling := func(count int, when agentline.Condition) error {
		return f.SetMandate(ctx, owner, agentline.Mandate{agentline.CheckAvailability: {Default: deny, Rules: slices.Repeat([]agentline.Rule{{Effect: allow, When: when}}, count)}})
	}
	for _, c := range []struct {
		limit int
		cause string
		try   func(n int) error
	}{
		{64 << 10, "over 65536 bytes", func(n int) error { return echo(`"` + strings.Repeat("x", n-len(`{"v":""}`)) + `"`) }},
		{64, "nested more than 64", func(n int) error { return echo(strings.Repeat("[", n-1) + strings.Repeat("]", n-1)) }},
		{1 << 53, "cannot be signed exactly", func(n int) error { return echo(fmt.Sprint(n)) }},
		{64, "agent.vendor is over 64", func(n int) error { return claiming(agentline.Claims{Vendor: letters(n)}) }},
		{80, "agent.name is over 80", func(n int) error { return claiming(agentline.Claims{Name: letters(n)}) }},
		{80, "agent.onBehalfOf is over 80", func(n int) error { return claiming(agentline.Claims{OnBehalfOf: letters(n)}) }},
		{80, "contextId is over 80", func(n int) error {
			return call(agentline.Request{Skill: "echo", Args: []byte(`{"v":1}`), ContextID: letters(n)})
		}},
		{40, "start: String length must be less than or equal to 40", func(n int) error {
			return call(meetingAt(partner, "2027-03-02T10:00:00."+strings.Repeat("0", n-21)+"Z"))
		}},
		{9998, "the year 9998", func(n int) error { return call(meetingAt(partner, fmt.Sprint(n, "-12-31T23:59:00-12:00"))) }},
		{500, "reason is over 500", func(n int) error {
			_, err := f.Deny(ctx, owner, f.call(meetingAt(partner, "2027-03-03T10:00:00Z")).ID, letters(n))
			return err
		}},
		{200, "callId is over 200", func(n int) error {
			_, err := f.IssueUpgradeCode(ctx, owner, letters(n))
			return err
		}},
		{50, "more than 50 rules", func(n int) error { return ruling(n, agentline.Condition{}) }},
		{1<<31 - 1, "at most 2147483647", func(n int) error { return ruling(1, agentline.Condition{MaxMinutes: &n}) }},
		{36500, "to 36500 days", func(n int) error { return f.SetRetention(ctx, owner, agentline.Retention{MessageDays: n}) }},
		{24 * 60, "on the same day", func(n int) error {
			return f.SetWorkingHours(ctx, owner, agentline.WorkingHours{End: agentline.TimeOfDay(n)})
		}},
		{24 * 60, "between 00:00 and 24:00", func(n int) error {
			return f.SetPresence(ctx, owner, agentline.Presence{Quiet: agentline.QuietHours{End: agentline.TimeOfDay(n)}})
		}},
		{64, "1 to 64 letters", func(n int) error {
			config := f.config
			config.Skills = []agentline.Skill{echoSkill(strings.Repeat("s", n))}
			_, err := agentline.New(config)
			return err
		}},
	} {
		assert.NoError(t, c.try(c.limit), c.cause)
		assert.ErrorContains(t, c.try(c.limit+1), c.cause)
	}
}

// Canonical form spells 1e20 out, so arguments within the limit can grow fourfold.
func TestArgumentsAreLimitedInTheFormThatIsStored(t *testing.T) {
	f := withSkills(t, echoSkill("echo"))
	f.setDefault("echo", stepUp)
	numbers := func(count int) agentline.Request {
		return ask(partner, "echo", `{"v":[`+strings.Repeat("1e20,", count)+`0]}`)
	}
	assert.Equal(t, agentline.Completed, f.approve(f.call(numbers(2978)).ID).State)
	_, err := f.Call(t.Context(), numbers(2979))
	assert.ErrorContains(t, err, "over 65536 bytes")
}

func TestACallersListIsLimitedToItsNewestTasks(t *testing.T) {
	f := withSkills(t)
	oldest := f.call(meetingAt(partner, "2027-03-02T10:00:00Z"))
	waiting := func() int {
		_, total, err := f.TasksFor(t.Context(), partner, agentline.TaskFilter{State: agentline.Waiting}, storage.PageRequest{})
		require.NoError(t, err)
		return total
	}
	message := ask(partner, agentline.LeaveMessage, `{"text":"a"}`)
	for range 999 {
		f.call(message)
	}
	assert.Equal(t, 1, waiting())
	f.call(message)
	assert.Zero(t, waiting())
	assert.Equal(t, oldest, must(f.TaskFor(t.Context(), partner, oldest.ID)))
}

func TestTimeLimitOfASilentSkill(t *testing.T) {
	f, id := crashDuring(t, 1, &atomic.Int32{})
	f.clock.Advance(45*time.Second - 1)
	f.sweep()
	assert.Equal(t, agentline.Running, f.task(id).State)
	f.clock.Advance(1)
	f.sweep()
	assert.Contains(t, f.task(id).Reason, "outcome unknown")
}

// slowPager takes an alert after a while, unless its time runs out.
type slowPager time.Duration

func (p slowPager) Notify(ctx context.Context, _ agentline.Alert) error {
	select {
	case <-time.After(time.Duration(p)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestTimeLimitsOfASkillAndARing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for over, want := range map[time.Duration][2]string{-1: {}, 1: {"the skill ran out of time", "the owner could not be rung; leave a message instead"}} {
			f := newFixture(t, agentline.Config{
				Builtins: &agentline.Builtins{Notifier: slowPager(10*time.Second + over)},
				Skills: []agentline.Skill{refundSkill(allow, func(ctx context.Context, _ agentline.Call) error {
					return slowPager(30*time.Second+over).Notify(ctx, agentline.Alert{})
				})},
			})
			ring := f.call(ask(partner, agentline.UrgentPatchThrough, `{"reason":"fire"}`))
			assert.Equal(t, want, [2]string{f.call(ask(partner, "refund", refundOne)).Reason, f.approve(ring.ID).Reason})
		}
	})
}

func TestTimeLimitOfAJoinedMessage(t *testing.T) {
	f := withSkills(t, refundSkill(stepUp, nil))
	request := ask(partner, "refund", refundOne)
	first := f.call(request)
	after := func(wait time.Duration) string {
		f.clock.Advance(wait)
		require.NoError(t, f.config.Store.DeleteExpired(t.Context(), f.clock.Now()))
		return f.call(inMessage("m", request)).ID
	}
	require.Equal(t, first.ID, after(0))
	f.approve(first.ID)
	assert.Equal(t, first.ID, after(30*24*time.Hour-time.Second))
	assert.NotEqual(t, first.ID, after(30*24*time.Hour+time.Second), "each repeat starts the time again")
}
