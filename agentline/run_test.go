package agentline_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func TestACallerSeesOnlyPublicFailures(t *testing.T) {
	for result, act := range map[string]func(context.Context, agentline.Call) error{
		`{"error":"the skill failed"}`:  func(context.Context, agentline.Call) error { return errors.New("password=x") },
		`{"error": "the skill failed"}`: func(context.Context, agentline.Call) error { panic("password=x") },
		`{"error":"order 7 has shipped"}`: func(context.Context, agentline.Call) error {
			return fmt.Errorf("password=x: %w", agentline.Publicf("order %d has shipped", 7))
		},
		`{"error":"partly","details":[1]}`: func(context.Context, agentline.Call) error {
			return &agentline.PublicError{Message: "partly", Details: jsontext.Value(`[1]`)}
		},
		`{"error":"the skill ran out of time"}`: func(ctx context.Context, _ agentline.Call) error {
			<-ctx.Done()
			return ctx.Err()
		},
	} {
		f := withSkills(t, refundSkill(allow, act, agentline.Timeout(time.Millisecond)))
		task := f.call(ask(partner, "refund", refundOne))
		assert.Equal(t, agentline.Failed, task.State)
		assert.JSONEq(t, result, string(task.Result))
		assert.Contains(t, string(f.lastReceipt(task).Subject), `"outcome":"failed"`)
		for _, record := range f.records() {
			assert.NotContains(t, string(record.Value), "password")
		}
	}
}

func TestACallerWhoHangsUpLosesNothing(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	f := withSkills(t, refundSkill(allow, func(own context.Context, _ agentline.Call) error {
		hangUp()
		return own.Err()
	}))
	task, err := f.Call(ctx, ask(partner, "refund", refundOne))
	require.NoError(t, err)
	assert.Equal(t, agentline.Completed, f.task(task.ID).State)
	assert.Len(t, task.Receipts, 2)
}

// crashDuring starts a refund whose first runs die without a word, and returns its task's id.
func crashDuring(t *testing.T, crashes int32, runs *atomic.Int32, options ...agentline.SkillOption) (*fixture, string) {
	var id string
	f := withSkills(t, refundSkill(allow, func(_ context.Context, call agentline.Call) error {
		if id = call.TaskID; runs.Add(1) <= crashes {
			runtime.Goexit()
		}
		return nil
	}, options...))
	concurrently(1, func(int) { f.call(ask(partner, "refund", refundOne)) })
	return f.replica(), id
}

func TestACrashEndsWithAnUnknownOutcome(t *testing.T) {
	var runs atomic.Int32
	f, id := crashDuring(t, 1, &runs)
	f.clock.Advance(agentline.DefaultTimeout)
	f.sweep()
	require.Equal(t, agentline.Running, f.task(id).State, "another replica may still be running it")

	f.clock.Advance(time.Minute)
	concurrently(4, func(int) { f.replica().sweep() })
	task := f.task(id)
	assert.Equal(t, agentline.Failed, task.State)
	assert.Contains(t, task.Reason, "outcome unknown")
	assert.Len(t, task.Receipts, 2)
	assert.Contains(t, string(f.lastReceipt(task).Subject), `"outcome":"unknown"`)
	assert.EqualValues(t, 1, runs.Load())
}

func TestAnIdempotentSkillIsLimitedToThreeRuns(t *testing.T) {
	for crashes, want := range map[int32]agentline.State{2: agentline.Completed, 99: agentline.Failed} {
		var runs atomic.Int32
		f, id := crashDuring(t, crashes, &runs, agentline.Idempotent())
		for range 5 {
			f.clock.Advance(time.Minute)
			concurrently(4, func(int) { f.sweep() })
		}
		assert.Equal(t, want, f.task(id).State)
		assert.EqualValues(t, 3, runs.Load())
	}
}

func TestALateOutcomeReplacesAnUnknownOne(t *testing.T) {
	var f *fixture
	f = withSkills(t, refundSkill(allow, func(context.Context, agentline.Call) error {
		f.clock.Advance(time.Hour)
		f.sweep()
		return nil
	}))
	task := f.call(ask(partner, "refund", refundOne))
	assert.Equal(t, agentline.Completed, task.State)
	assert.Len(t, task.Receipts, 3)
}

func TestWorkThatGoesOnElsewhereIsPolled(t *testing.T) {
	var polls atomic.Int32
	f := withSkills(t, refundSkill(allow, func(context.Context, agentline.Call) error {
		if polls.Add(1) < 6 {
			return agentline.ErrStillRunning
		}
		return nil
	}, agentline.Idempotent()))
	task := f.call(ask(partner, "refund", refundOne))
	for range 5 {
		require.Equal(t, agentline.Running, f.task(task.ID).State)
		f.sweep()
	}
	assert.Equal(t, agentline.Completed, f.task(task.ID).State)
}

func TestAnOutage(t *testing.T) {
	store := &outage{Store: memory.New()}
	var runs atomic.Int32
	f := newFixture(t, agentline.Config{Store: store, Skills: []agentline.Skill{refundSkill(allow, func(context.Context, agentline.Call) error {
		runs.Add(1)
		store.down.Store(true)
		return nil
	})}})

	task := f.call(ask(partner, "refund", refundOne))
	assert.Equal(t, agentline.Running, task.State, "the skill acted, so the caller must not be told to retry")
	_, err := f.Call(t.Context(), ask(partner, "refund", refundOne))
	require.ErrorIs(t, err, storage.ErrUnavailable)
	assert.EqualValues(t, 1, runs.Load(), "no receipt, no action")

	store.down.Store(false)
	f.sweep()
	assert.Equal(t, agentline.Completed, f.task(task.ID).State)
}

type evenArgs struct {
	N int `json:"n"`
}

func (a evenArgs) Validate() error {
	if a.N%2 != 0 {
		return errors.New("n must be even")
	}
	return nil
}

func TestASkillsTypesAreItsContract(t *testing.T) {
	f := withSkills(t, agentline.NewSkill("halve", "", allow, func(_ context.Context, _ agentline.Call, args evenArgs) (int, error) { return args.N / 2, nil }))
	skills := f.Skills()
	assert.JSONEq(t, `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"],"additionalProperties":false}`, string(skills[len(skills)-1].InputSchema))
	assert.JSONEq(t, `{"value":2}`, string(f.call(ask(partner, "halve", `{"n":4}`)).Result))
	_, err := f.Call(t.Context(), ask(partner, "halve", `{"n":3}`))
	assert.EqualError(t, err, "invalid arguments: n must be even")
}

func TestBadSkillsAreRefusedAtRegistration(t *testing.T) {
	named := func(id string) agentline.Skill {
		return agentline.NewSkill(id, "", allow, func(context.Context, agentline.Call, refundArgs) (int, error) { return 0, nil })
	}
	referring := func(ref string) agentline.Skill {
		return refundSkill(allow, nil, agentline.RefineSchema(func(s *jsonschema.Schema) { s.Properties["order"] = &jsonschema.Schema{Ref: ref} }))
	}
	config := withSkills(t).config
	for cause, skill := range map[string]agentline.Skill{
		"1 to 64 letters":          named("two words"),
		"reserves":                 named("get_task"),
		"two skills":               named(agentline.LeaveMessage),
		`skill ""`:                 {},
		"not ALLOW, STEP_UP":       refundSkill("MAYBE", nil),
		"must be a struct":         agentline.NewSkill("s", "", allow, func(context.Context, agentline.Call, string) (int, error) { return 0, nil }),
		"is nil":                   agentline.NewSkill[refundArgs, int]("s", "", allow, nil),
		`another document, "https`: referring("https://schemas.example/order.json"),
		`another document, "file`:  referring("file:///order.json"),
	} {
		config.Skills = []agentline.Skill{skill}
		_, err := agentline.New(config)
		assert.ErrorContains(t, err, cause)
	}
}

func TestOnlyASuccessEndsOnABareAllow(t *testing.T) {
	calendar := &diary{}
	f := newFixture(t, agentline.Config{Builtins: &agentline.Builtins{Calendar: calendar}, Skills: []agentline.Skill{
		refundSkill(allow, func(context.Context, agentline.Call) error { return errors.New("down") }, agentline.PublicArgs()),
	}})
	book := func() agentline.Task { return f.approve(f.call(meetingAt(partner, "2027-03-02T10:00:00Z")).ID) }
	assert.NotContains(t, string(f.lastReceipt(book()).Subject), "outcome")

	clash := book()
	calendar.err = errors.New("down")
	for _, task := range []agentline.Task{
		clash,
		f.call(ask(partner, agentline.CheckAvailability, `{"durationMin":30}`)),
		f.approve(f.call(ask(partner, agentline.UrgentPatchThrough, `{"reason":"fire"}`)).ID),
		f.call(ask(partner, "refund", refundOne)),
	} {
		assert.Contains(t, string(f.lastReceipt(task).Subject), `"outcome":"failed"`, task.Skill)
		assert.Contains(t, string(f.receipt(task.Receipts[len(task.Receipts)-2]).Subject), `"outcomeFollows":true`, task.Skill)
	}
}

func TestASlowSkillHoldsUpNoOtherBackgroundWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var polls atomic.Int32
		var slowID string
		release := make(chan struct{})
		f := withSkills(t, refundSkill(allow, func(_ context.Context, call agentline.Call) error {
			if call.TaskID == slowID {
				<-release
				return nil
			}
			polls.Add(1)
			return agentline.ErrStillRunning
		}, agentline.Idempotent(), agentline.Timeout(2*agentline.MaxWait)))
		slowID = f.call(ask(partner, "refund", refundOne)).ID
		f.call(ask(partner, "refund", refundOne))
		f.call(meetingAt(partner, "2027-03-09T10:00:00Z"))

		polls.Store(0)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { f.Run(ctx) })
		synctest.Wait()
		f.clock.Advance(agentline.MaxWait)
		time.Sleep(2500 * time.Millisecond) // of the bubble's time
		assert.EqualValues(t, 3, polls.Load())
		assert.Contains(t, string(f.export()), "did not answer within 24 hours")

		stop()
		close(release)
		running.Wait()
		assert.Equal(t, agentline.Completed, f.task(slowID).State)
	})
}
