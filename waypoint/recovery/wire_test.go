package recovery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

const (
	stopBody = `{"kind":"stop","planId":"p","target":{"type":"execution","id":"E"},"capturedRound":1,"expectedSlotVersion":0,"correlation":"abc","cause":"user"}`
	seen     = `"acknowledgment":{"sourceDecisionKey":"E","evidenceVersion":3,"winnerVersion":1,"decisionResolutionVersion":0,` +
		`"evidenceDigest":"brv0hZ2I9f8dT_BqMk5mnECBUULuzWEPggEQdEyyIc4","unknownCount":0}`
)

func swap(body, old, replacement string) string { return strings.Replace(body, old, replacement, 1) }
func as(kind, members string) string            { return swap(stopBody, `"stop"`, `"`+kind+`",`+members) }
func withPayload(text string) string            { return as("stop", `"payload":"`+text+`"`) }

func TestMalformedIntentsAreRefused(t *testing.T) {
	leave := as("leave", seen)
	for name, body := range map[string]string{
		"empty":                  `{}`,
		"null":                   `null`,
		"trailing text":          stopBody + "x",
		"extra member":           as("stop", `"protocol":"1.0"`),
		"extra member in target": swap(stopBody, `"id"`, `"x":1,"id"`),
		"repeated member":        as("stop", `"cause":"user"`),
		"member in another case": swap(stopBody, "planId", "planid"),
		"target type":            swap(stopBody, "execution", "plan"),
		"spaced correlation":     swap(stopBody, "abc", "a b"),
		"fractional round":       swap(stopBody, ":1,", ":1.5,"),
		"quoted round":           swap(stopBody, ":1,", `:"1",`),
		"null round":             swap(stopBody, ":1,", ":null,"),
		"negative slot":          swap(stopBody, ":0,", ":-1,"),
		"no slot":                swap(stopBody, `"expectedSlotVersion":0,`, ""),
		"slot named in a value":  swap(withPayload("expectedSlotVersion"), `"expectedSlotVersion":0,`, ""),
		"cause":                  swap(stopBody, "user", "other"),
		"null payload":           as("stop", `"payload":null`),
		"stop acknowledging":     as("stop", seen),
		"stop with {}":           as("stop", `"acknowledgment":{}`),
		"bare leave":             swap(stopBody, "stop", "leave"),
		"leave with review":      as("leave", seen+`,"review":"forward-only"`),
		"leave with no count":    swap(leave, `,"unknownCount":0`, ""),
		"short digest":           swap(leave, "brv0", ""),
		"keep without review":    as("keep", seen),
		"keep with other review": as("keep", seen+`,"review":"all"`),
	} {
		_, err := recovery.ParseIntent([]byte(body))
		assert.ErrorIs(t, err, recovery.ErrInvalidIntent, name)
	}
}

func TestLimitsOfAnIntent(t *testing.T) {
	for cause, c := range map[string]struct {
		limit int64
		body  func(n int64) string
	}{
		"correlation":  {128, func(n int64) string { return swap(stopBody, "abc", strings.Repeat("a", int(n))) }},
		"0 and 2^53-1": {1<<53 - 1, func(n int64) string { return swap(stopBody, ":1,", fmt.Sprint(":", n, ",")) }},
		"4096 bytes":   {4096, func(n int64) string { return withPayload("é" + strings.Repeat("x", int(n)-2)) }},
	} {
		_, err := recovery.ParseIntent([]byte(c.body(c.limit)))
		assert.NoError(t, err, cause)
		_, err = recovery.ParseIntent([]byte(c.body(c.limit + 1)))
		assert.ErrorContains(t, err, cause)
	}
}

func TestPayloadIsMeasuredAndKeptInNFC(t *testing.T) {
	request, err := recovery.ParseIntent([]byte(withPayload(strings.Repeat("e\u0301", 2048))))
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("\u00e9", 2048), request.Payload)
}

func TestCountersAreReadAsJavaScriptDoes(t *testing.T) {
	request, err := recovery.ParseIntent([]byte(swap(stopBody, ":1,", ":2.0e1,")))
	require.NoError(t, err)
	assert.EqualValues(t, 20, request.CapturedRound)
}

func TestEvidenceDigestEscapesAsJavaScriptDoes(t *testing.T) {
	digest := recovery.EvidenceDigest([]recovery.StepTruth{{StepID: "<a&\u2028\"\n\x01", Truth: recovery.Done}})
	assert.Equal(t, canonical.Hash([]byte("[[\"<a&\u2028\\\"\\n\\u0001\",\"done\"]]")), digest)
}

func started(t require.TestingT, steps []string) *recovery.State {
	state := recovery.NewInReview(origin, recovery.Review{ID: "r1", Digest: "d1", Steps: steps})
	_, err := state.Accept("d1", "E")
	require.NoError(t, err)
	return state
}

func TestReplyOnTheWire(t *testing.T) {
	request, err := recovery.ParseIntent([]byte(stopBody))
	require.NoError(t, err)
	live, first := started(t, stepIDs), attempt([]string{"s1"})
	_, err = live.Admit(first)
	require.NoError(t, err)
	require.NoError(t, live.Commit(first))
	reply, effect := live.Resolve(request, both)
	assert.Equal(t, recovery.Applied, effect)
	assert.Equal(t, `{"planId":"p","kind":"stop","capturedRound":1,"correlation":"abc","effectiveRound":1,"slotVersion":1,`+
		`"resolvedTarget":"E","result":"applied","keys":["stopped"],"winner":{"kind":"stop","cause":"user"},"phase":"readback"}`, encode(t, reply))
}

func TestAPhaseFromALaterReleaseIsLeftAlone(t *testing.T) {
	stored := swap(encode(t, started(t, stepIDs)), "forward-active", "paused")
	state := decode[*recovery.State](t, stored)
	reply, _ := state.Resolve(state.View().Intent("p", recovery.Stop, recovery.CauseUser, "x"), both)
	assert.Equal(t, []string{"intentUnavailable"}, reply.Keys)
	assert.Equal(t, stored, encode(t, state))
}

func FuzzParseIntent(f *testing.F) {
	for _, body := range []string{stopBody, withPayload("é"), as("leave", seen), as("keep", seen+`,"review":"forward-only"`)} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := recovery.ParseIntent(body)
		if err != nil {
			return
		}
		again, err := recovery.ParseIntent([]byte(encode(t, request)))
		require.NoError(t, err)
		require.Equal(t, request, again)
		reply, _ := started(t, stepIDs).Resolve(request, both)
		require.NotEmpty(t, reply.Keys)
	})
}

// BenchmarkStop is what a host does for one safety-control request, storage aside.
func BenchmarkStop(b *testing.B) {
	for _, count := range []int{2, 256} {
		b.Run(fmt.Sprint(count, " steps"), func(b *testing.B) {
			steps := make([]string, count)
			for i := range steps {
				steps[i] = fmt.Sprint("s", i)
			}
			stored := encode(b, started(b, steps))
			for b.Loop() {
				request, _ := recovery.ParseIntent([]byte(stopBody))
				state := decode[*recovery.State](b, stored)
				reply, _ := state.Resolve(request, both)
				encode(b, state)
				encode(b, reply)
			}
		})
	}
}
