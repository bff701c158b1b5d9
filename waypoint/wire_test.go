package waypoint_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/contracttest"
	"github.com/frontdesk/frontdesk/waypoint"
)

func TestDigestsHashTheDocumentedBytes(t *testing.T) {
	request := waypoint.CanonicalRequest{Method: "PUT", Path: "/t", Body: "é", Headers: map[string]string{"B": "2", "a": "1"}}
	digest := canonical.Hash([]byte("9:request/1,3:PUT,2:/t,1:2,1:a,1:1,1:b,1:2,2:é,"))
	assert.Equal(t, digest, waypoint.RequestDigest(request))

	step := waypoint.Step{ID: "s", Operation: "o", Resource: "r", Rows: []string{"x"}, Tier: waypoint.Low, Undo: "none", StepUp: true, Request: &request}
	assert.Equal(t, canonical.Hash([]byte("6:plan/1,1:p,1:1,1:s,1:o,1:r,1:1,1:x,1:0,3:low,4:none,1:1,43:"+digest+",")),
		waypoint.PlanDigest("p", []waypoint.Step{step}))
}

func TestDigestsMatchTheContractsVectors(t *testing.T) {
	var vectors struct {
		Request []struct {
			Request waypoint.CanonicalRequest `json:"request"`
			Digest  string                    `json:"digest"`
		} `json:"request"`
		Plan []struct {
			Plan   waypoint.ImmediatePlan `json:"plan"`
			Digest string                 `json:"digest"`
		} `json:"plan"`
	}
	require.NoError(t, json.Unmarshal(contracttest.Read(t, "fixtures/waypoint-digests.json"), &vectors))
	require.NotEmpty(t, vectors.Request)
	require.NotEmpty(t, vectors.Plan)
	for _, v := range vectors.Request {
		assert.Equal(t, v.Digest, waypoint.RequestDigest(v.Request))
	}
	for _, v := range vectors.Plan {
		assert.Equal(t, v.Digest, waypoint.PlanDigest(v.Plan.ID, v.Plan.Steps))
	}
}

// Whatever a client posts is either applied or refused as its own fault.
func FuzzReply(f *testing.F) {
	for _, seed := range []string{
		`{"kind":"confirm","clientReplyId":"c","planId":"p","confirmationToken":7}`,
		`{"kind":"form","clientReplyId":"c","blockId":"b","values":{"answer":[1e999]}}`,
		`{"kind":"plan.values","clientReplyId":"c","planId":"p","steps":[{"stepId":"s1","rows":{"a":null}}]}`,
		`{"kind":"tool-result","clientReplyId":"c","callId":"x","result":null}`,
		`{"kind":"stop","clientReplyId":"c","messageId":"m","versionIndex":0}`,
		`{"kind":"decline","clientReplyId":"c","planId":"\u0000"}`,
		`{"kind":"message","clientMessageId":"m","content":"x"}`,
		`{"kind":"form-fill","request":{}}`, `null`, `[`,
	} {
		f.Add([]byte(seed))
	}
	host, err := waypoint.New(validConfig())
	require.NoError(f, err)
	session := host.Session("ann")
	conversation, _, err := session.Create(f.Context(), waypoint.CreateConversation{Title: "Fuzz"})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, body []byte) {
		if _, err := session.Reply(t.Context(), conversation.ID, body); err != nil {
			problem, refusal := waypoint.ProblemFor(err)
			require.True(t, refusal, err)
			require.Less(t, problem.HTTPStatus(), 500)
			require.NotEmpty(t, waypoint.Value(problem))
		}
	})
}

// A block or a plan that was read is written the same way ever after.
func FuzzBlockAndPlan(f *testing.F) {
	f.Add([]byte(`{"block":{"type":"card","body":{"blocks":[{"type":"a/b","body":{"z":1,"a":1.50}}]}}}`))
	f.Add([]byte(`{"plan":{"kind":"timed","values":{"a":{"b":null}},"end":"x"}}`))
	f.Add([]byte(`{"plan":{"stage":"draft","steps":[{}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second struct {
			Block *waypoint.Block `json:"block"`
			Plan  *waypoint.Plan  `json:"plan"`
		}
		if json.Unmarshal(data, &first) != nil {
			return
		}
		written, err := json.Marshal(first, json.Deterministic(true))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(written, &second))
		require.Equal(t, string(written), string(waypoint.Value(second)))
	})
}
