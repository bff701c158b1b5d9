package durability

import (
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/pgtest"
)

const kills = 20

func killRepeatedly(l line) {
	book, random := newLedger(), rand.New(rand.NewPCG(20, 9))
	for range kills {
		book.load(l.t, []line{l}, 10+random.Int64N(120), l.Kill)
		l.Restart()
		l.denyWaiting()
	}
	book.check(l)
	l.t.Logf("%d kills, %d acknowledged writes", kills, book.acknowledged.Load())
}

// denyWaiting ends the waits that a crash orphaned, which would otherwise use up the caller's share.
func (l line) denyWaiting() {
	for _, waiting := range decode[struct{ Tasks []task }](l.t, l.Owner("GET", "/tasks?state=working", "").Body).Tasks {
		require.Equal(l.t, http.StatusOK, l.Owner("POST", "/tasks/"+waiting.ID+"/deny", "").Status)
	}
}

func TestKillsLoseNothingOnSQLite(t *testing.T) {
	t.Parallel()
	killRepeatedly(start(t, ""))
}

func TestKillsLoseNothingOnPostgres(t *testing.T) {
	t.Parallel()
	killRepeatedly(start(t, "", "--db", pgtest.DSN(t)))
}

// requireRefusing requires each way of writing to say that trying again is safe.
func (l line) requireRefusing() {
	assert.Equal(l.t, http.StatusServiceUnavailable, l.Do("POST", mcpPath, leaveMessage("refused")).Status)
	assert.Equal(l.t, http.StatusServiceUnavailable, l.Do("POST", submissionsPath, report("refused"), asAdmin...).Status)
	assert.Equal(l.t, http.StatusServiceUnavailable, l.Owner("POST", "/upgrade-codes", `{"callId":"refused"}`).Status)
	assert.Equal(l.t, http.StatusServiceUnavailable, l.Do("GET", "/ready", "").Status)
	assert.Equal(l.t, http.StatusOK, l.Do("GET", "/health", "").Status)
}

// requireRecovery asks only for readiness, as a load balancer would.
func (l line) requireRecovery(book *ledger) {
	require.Eventually(l.t, func() bool { return l.Do("GET", "/ready", "").Status == http.StatusOK }, time.Minute, 10*time.Millisecond)
	l.denyWaiting()
	book.run(l.t, 50, l)
	book.check(l)
	assert.NotContains(l.t, list[struct{ Text string }](l, "messages"), struct{ Text string }{"refused"})
}

func TestServiceResumesAfterPostgresCrashes(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	l, book := start(t, "", "--db", server.NewDatabase(t)), newLedger()
	for range 2 {
		book.load(t, []line{l}, 100, func() { server.Crash(t) })
		l.requireRefusing()
		server.Resume(t)
		l.requireRecovery(book)
	}
}
