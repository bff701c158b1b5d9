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
