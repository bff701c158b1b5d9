package durability

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

// ledger is everything that clients were told had happened.
type ledger struct {
	requests, acknowledged atomic.Int64

	mu          sync.Mutex
	receipts    []string
	messages    []string
	tasks       map[string]string // the least state that each has reached
	submissions map[int64]submission
}

func newLedger() *ledger {
	return &ledger{tasks: map[string]string{}, submissions: map[int64]submission{}}
}

func (b *ledger) note(write func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	write()
	b.acknowledged.Add(1)
}

func (b *ledger) noteTask(id string, told task) {
	b.note(func() { b.tasks[id], b.receipts = told.State, append(b.receipts, told.Receipts...) })
}

// try reports whether a request was acknowledged. One that was not may or may not have applied.
func try[T any](l line, method, path, body string, headers ...string) (answer T, ok bool) {
	response, err := l.Try(method, path, body, headers...)
	if err != nil || response.Status >= http.StatusInternalServerError {
		return answer, false
	}
	return answer, assert.Less(l.t, response.Status, http.StatusMultipleChoices, "%s", response.Body) &&
		assert.NoError(l.t, json.Unmarshal(response.Body, &answer, json.MatchCaseInsensitiveNames(true)))
}

func (b *ledger) call(l line, body string) (task, bool) {
	answer, ok := try[toolResult](l, "POST", mcpPath, body)
	told := answer.Result.StructuredContent
	if ok = ok && told.TaskID != ""; ok {
		b.noteTask(told.TaskID, told)
	}
	return told, ok
}

// act does one of: leave a message, book a meeting, or file a report and mark it.
// Where that takes two requests, the second goes to another replica if there is one.
func (b *ledger) act(replicas []line) {
	n := int(b.requests.Add(1))
	first, second, name := replicas[n%len(replicas)], replicas[(n+1)%len(replicas)], fmt.Sprint("n", n)
	switch n % 3 {
	case 0:
		if _, ok := b.call(first, leaveMessage(name)); ok {
			b.note(func() { b.messages = append(b.messages, name) })
		}
	case 1:
		at := time.Now().Truncate(24 * time.Hour).Add(48*time.Hour + time.Duration(n)*20*time.Minute).UTC().Format(time.RFC3339)
		told, _ := b.call(first, toolCall("propose_meeting", fmt.Sprintf(`{"start":%q,"durationMin":30,"topic":%q}`, at, name), ""))
		if told.State != "working" {
			return
		}
		if approved, ok := try[task](second, "POST", "/api/owner/tasks/"+told.TaskID+"/approve", "", asOwner...); ok {
			b.noteTask(told.TaskID, approved)
		}
	default:
		filed, ok := try[struct{ Submission submission }](first, "POST", submissionsPath, report(name), asAdmin...)
		if !ok {
			return
		}
		row := submission{ID: filed.Submission.ID, Key: name}
		b.note(func() {
			assert.NotContains(first.t, b.submissions, row.ID, "an id was given out twice")
			b.submissions[row.ID] = row
		})
		if _, ok := try[struct{}](second, "PATCH", fmt.Sprint(submissionsPath, "/", row.ID), `{"verdict":"fixed"}`, asAdmin...); ok {
			row.Verdict = "fixed"
			b.note(func() { b.submissions[row.ID] = row })
		}
	}
}

// load keeps clients busy until so many more writes are acknowledged, and while then runs.
func (b *ledger) load(t *testing.T, replicas []line, writes int64, then func()) {
	const clients = 12
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	goal := b.acknowledged.Load() + writes
	for range clients {
		running.Go(func() {
			for ctx.Err() == nil {
				b.act(replicas)
			}
		})
	}
	require.Eventually(t, func() bool { return b.acknowledged.Load() >= goal }, time.Minute, time.Millisecond)
	then()
}

// run is load with nothing to do at the end.
func (b *ledger) run(t *testing.T, writes int64, replicas ...line) {
	b.load(t, replicas, writes, func() {})
}

// check requires a line to hold all that was acknowledged, and no half of anything else.
func (b *ledger) check(l line) {
	t := l.t
	require.True(t, len(b.messages) > 0 && len(b.submissions) > 0 && len(b.tasks) > len(b.messages), "the load was mixed")

	chained, messageReceipts := map[string]bool{}, 0
	for _, receipt := range l.chain() {
		if chained[receipt.ID] = true; receipt.Action == "agentline.leave_message" {
			messageReceipts++
		}
	}
	for _, id := range b.receipts {
		require.True(t, chained[id], "receipt %s was lost", id)
	}

	states := map[string]string{}
	for _, stored := range list[task](l, "tasks") {
		states[stored.ID] = stored.State
		for _, id := range stored.Receipts {
			require.True(t, chained[id], "task %s lacks its receipt", stored.ID)
		}
	}
	for id, told := range b.tasks {
		require.True(t, states[id] == told || told == "working" && states[id] != "", "task %s was %s and is %q", id, told, states[id])
	}

	texts := map[string]bool{}
	for _, message := range list[struct{ Text string }](l, "messages") {
		texts[message.Text] = true
	}
	assert.Len(t, texts, messageReceipts, "each message commits with its receipt")
	for _, text := range b.messages {
		require.True(t, texts[text], "message %s was lost", text)
	}
	b.checkFeedback(l)
}

func (b *ledger) checkFeedback(l line) {
	stored, marked := map[int64]submission{}, 0
	for _, row := range l.submissions() {
		if stored[row.ID] = row; row.Verdict != "" {
			marked++
		}
	}
	for id, told := range b.submissions {
		require.Equal(l.t, told.Key, stored[id].Key, "submission %d", id)
		require.Contains(l.t, stored[id].Verdict, told.Verdict, "submission %d", id)
	}
	stats := harness.Decode[struct{ Total, Processed int }](l.t, l.Do("GET", "/api/v1/stats?q=about&project=shop", "", asAdmin...))
	assert.Equal(l.t, []int{len(stored), marked}, []int{stats.Total, stats.Processed}, "search and stats agree with the rows")
}
