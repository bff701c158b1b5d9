package durability

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
	"github.com/frontdesk/frontdesk/internal/pgtest"
)

func startReplicas(t *testing.T) []line {
	database := pgtest.DSN(t)
	first := start(t, "", "--db", database)
	return []line{first, start(t, first.Data, "--db", database, "--origin", first.URL)}
}

// successes sends one request 16 times at once, spread over the replicas, and
// counts the answers that contain proof.
func successes(replicas []line, proof, path, body string, headers ...string) int {
	var racers sync.WaitGroup
	var count atomic.Int64
	for i := range 16 {
		racers.Go(func() {
			l := replicas[i%len(replicas)]
			response, err := l.Try("POST", path, body, headers...)
			assert.NoError(l.t, err)
			assert.Less(l.t, response.Status, http.StatusInternalServerError)
			if response.Status < http.StatusMultipleChoices && strings.Contains(string(response.Body), proof) {
				count.Add(1)
			}
		})
	}
	racers.Wait()
	return int(count.Load())
}

// The load begins on an empty chain, so both replicas race for the first receipt.
func TestReplicasKeepOneChainAndAFollowerSeesEveryRow(t *testing.T) {
	t.Parallel()
	replicas, book := startReplicas(t), newLedger()
	var followed []int64
	follow := func() (caughtUp bool) {
		cursor := int64(0)
		if len(followed) > 0 {
			cursor = followed[len(followed)-1]
		}
		l := replicas[len(followed)%2]
		page := harness.Decode[struct{ Submissions []submission }](t, l.Do("GET", fmt.Sprint(submissionsPath, "?after_id=", cursor), "", asAdmin...))
		for _, row := range page.Submissions {
			followed = append(followed, row.ID)
		}
		return len(page.Submissions) == 0
	}
	book.load(t, replicas, 1, func() {
		for len(followed) < 300 && !t.Failed() {
			follow()
		}
	})
	for caughtUp := false; !caughtUp; {
		caughtUp = follow()
	}

	assert.Len(t, followed, len(book.submissions))
	for _, l := range replicas {
		book.check(l)
	}
}

// Codes, signatures, sessions and revoked grants have their race in the clients package.
func TestReplicasAgree(t *testing.T) {
	t.Parallel()
	replicas := startReplicas(t)
	first, second := replicas[0], replicas[1]
	for n := range 3 {
		waiting := first.call(toolCall("propose_meeting", fmt.Sprintf(`{"start":"2099-01-0%dT10:00:00Z","durationMin":30,"topic":"once"}`, n+1), ""))
		assert.Equal(t, 1, successes(replicas, "completed", "/api/owner/tasks/"+waiting.TaskID+"/approve", "", asOwner...), "approvals")
		assert.Len(t, list[struct{}](second, "meetings"), n+1)

		assert.Equal(t, 1, successes(replicas, "access_token", tokenPath, first.authorize().redeem(second).refreshForm(), asForm...), "refreshes")
		assert.Equal(t, 16, successes(replicas, `"id":`+fmt.Sprint(n+1), submissionsPath, report(fmt.Sprint("once-", n)), asAdmin...), "replays of one row")
	}

	code := harness.Decode[struct{ Code string }](t, first.Owner("POST", "/upgrade-codes", `{"callId":"call-1"}`)).Code
	upgraded := toolCall("leave_message", `{"text":"by voice"}`, `"upgradeCode":"`+code+`"`)
	assert.Equal(t, 1, successes(replicas, "completed", mcpPath, upgraded), "upgrade codes")

	for _, step := range []struct{ effect, state string }{{"DENY", "rejected"}, {"ALLOW", "completed"}, {"STEP_UP", "working"}} {
		require.Equal(t, http.StatusOK, first.Owner("PUT", "/mandate", `{"leave_message":{"default":"`+step.effect+`"}}`).Status)
		assert.Equal(t, step.state, second.call(leaveMessage(step.effect)).State, "the other replica's mandate holds at once")
	}
}
