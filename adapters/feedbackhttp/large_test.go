package feedbackhttp_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
)

func TestALargeToolResultIsTheRESTBodyTwice(t *testing.T) {
	r := newRig(t)
	r.do("POST /api/v1/submissions", `{"text":"`+strings.Repeat(`😀é\"\b€x`, 40_000)+`"}`)
	record := r.do("GET /api/v1/submissions/1", "").Body.String()
	answer := r.do("POST /mcp", ` {"params" : {"arguments" : {"id":1} ,"name":"get_submission"},"jsonrpc":"2.0","id":"a","method":"tools/call"}`,
		"Content-Type", "application/json", "Accept", "*/*")
	var got struct {
		Result struct {
			Content           [1]struct{ Text string }
			StructuredContent jsontext.Value
		}
	}
	require.NoError(t, json.Unmarshal(answer.Body.Bytes(), &got, json.MatchCaseInsensitiveNames(true)))
	assert.True(t, record == got.Result.Content[0].Text)
	assert.True(t, record == string(got.Result.StructuredContent))
}

func TestRepairedAndWidenedTextIsStoredAndFound(t *testing.T) {
	r := newRig(t)
	stored := r.do("POST /api/v1/submissions", "{\"kind\":\"friction\",\"category\":\"ȺȾ\",\"details\":\"a\xffb\"}").Body.String()
	assert.Contains(t, stored, "\"payload\":{\"category\":\"ⱥⱦ\",\"details\":\"a\uFFFDb\"}")
	assert.Contains(t, r.do("GET /api/v1/submissions?q=A%EF%BF%BDb", "").Body.String(), `"total":1,`)
	assert.Contains(t, r.do("GET /api/v1/submissions?q=aRb", "").Body.String(), `"total":0,`)
}

func TestNamesPastTheLimitAreCountedExactlyUnderShorterOnes(t *testing.T) {
	r, longest := newRig(t), strings.Repeat("a", 64<<10)
	for _, category := range []string{longest, longest + "x", longest + "y"} {
		stored := r.do("POST /api/v1/submissions", `{"kind":"friction","category":"`+category+`"}`).Body.String()
		assert.True(t, strings.Contains(stored, `"`+category+`"`))
		page, err := r.inbox.List(t.Context(), feedback.Query{Filter: feedback.Filter{Category: category}})
		require.NoError(t, err)
		assert.EqualValues(t, 1, page.Total)
		r.do(create, `{"kind":"`+category+`"}`)
	}
	for _, by := range []string{"category", "kind"} {
		stats := strings.ReplaceAll(r.do("GET /api/v1/stats?by="+by, "").Body.String(), longest, "A")
		assert.Regexp(t, `"A".*"A…[0-9a-f]{64}".*"A…[0-9a-f]{64}"`, stats)
	}
}
