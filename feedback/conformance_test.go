package feedback_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/contracttest"
)

func TestConformanceKit(t *testing.T) {
	cases := 0
	for line := range bytes.Lines(contracttest.Read(t, "fixtures/feedback-conformance.jsonl")) {
		var want struct {
			Name      string `json:"name"`
			Body      []byte `json:"body_b64"`
			Generated *struct {
				Prefix string `json:"prefix"`
				Pad    string `json:"pad"`
				Suffix string `json:"suffix"`
				Size   int    `json:"total_bytes"`
			} `json:"body_gen"`
			Error     feedback.Code      `json:"error"`
			Warnings  []feedback.Warning `json:"warnings"`
			Stored    []byte             `json:"stored_b64"`
			Canonical []byte             `json:"canonical_b64"`
			SHA256    string             `json:"sha256"`
		}
		require.NoError(t, json.Unmarshal(line, &want))
		if g := want.Generated; g != nil {
			want.Body = []byte(g.Prefix + strings.Repeat(g.Pad, g.Size-len(g.Prefix)-len(g.Suffix)) + g.Suffix)
		}
		cases++
		t.Run(want.Name, func(t *testing.T) {
			got, err := newRig(t).Submit(t.Context(), want.Body)
			if want.Error != "" {
				require.ErrorIs(t, err, want.Error)
				return
			}
			require.NoError(t, err)
			if want.Warnings != nil {
				assert.ElementsMatch(t, located(want.Warnings), located(got.Warnings))
			}
			if want.Stored != nil {
				assert.Equal(t, membersOf(t, string(want.Stored)), membersOf(t, envelopeOf(got.Submission)))
			}
			if want.SHA256 != "" {
				assert.Equal(t, want.SHA256, got.Submission.ContentHash)
				assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(want.Canonical)), got.Submission.ContentHash)
			}
		})
	}
	assert.NotZero(t, cases)
}

// membersOf gives an object's members as their exact bytes.
func membersOf(t *testing.T, object string) map[string]jsontext.Value {
	var members map[string]jsontext.Value
	require.NoError(t, json.Unmarshal([]byte(object), &members))
	return members
}
