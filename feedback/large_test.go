package feedback_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/sizetest"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func TestTextsThatTripleComeBackWhole(t *testing.T) {
	sizetest.Large(t)
	const plain, times = `\\u000cé-and-some-plain-text-between`, 110_000
	sent, stored := strings.Repeat("\xff"+`\b`+plain, times), strings.Repeat("\uFFFD"+`\u0008`+plain, times)
	for _, body := range []string{`{"key":"` + sent + `"}`, `{"kind":"` + sent + `"}`, `{"context":{"` + sent + `":""}}`, `{"a":"` + sent + `"}`} {
		r := newRig(t)
		first := r.submit(body).Submission
		assert.True(t, strings.Contains(envelopeOf(first), stored))
		assert.True(t, envelopeOf(first) == envelopeOf(r.requireFiled(body, 1, false).Submission))
		assert.True(t, strings.Contains(r.export(feedback.ExportQuery{}), string(first.AppendJSON(nil))))
		assert.Len(t, r.ids(feedback.Filter{Kind: first.Kind, Key: first.Key}), 1)
	}
}

func TestAPacedInboxAsksBeforeItReadsMuch(t *testing.T) {
	store, ctx := memory.New(), t.Context()
	r, replica := rigWith(t, feedback.Config{Store: store}), rigWith(t, feedback.Config{Store: store})
	asked := 0
	r.Inbox = r.Paced(func(bytes int) error {
		asked = max(asked, bytes>>20)
		return nil
	})
	mebibytesFor := func(read func() error) int {
		asked = 0
		require.NoError(t, read())
		return asked
	}
	get := func() error { return errorOf(r.Get(ctx, 1)) }
	list := func() error { return errorOf(r.List(ctx, feedback.Query{WithPayload: true})) }
	repeat := func() error { return errorOf(r.Submit(ctx, []byte(`{"key":"k"}`))) }

	for n, forPage := range []int{0, 32} {
		replica.submit(fmt.Sprintf(`{"n":%d,"a":"%s"}`, n, strings.Repeat("a", 600<<10)))
		assert.Equal(t, []int{0, forPage}, []int{mebibytesFor(get), mebibytesFor(list)})
	}
	replica.submit(`{"key":"k","context":{"` + strings.Repeat("a", 3<<20) + `":""}}`)
	r.clock.Advance(time.Second)
	assert.Equal(t, []int{3, 3}, []int{mebibytesFor(get), mebibytesFor(repeat)})
	assert.Greater(t, len(r.submit(`{"key":"k"}`).Submission.Context), 3<<20)
}
