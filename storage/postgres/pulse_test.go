package postgres_test

import (
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/pgtest"
	"github.com/frontdesk/frontdesk/storage"
)

// mutedConn stays open while frozen, but nothing that is sent reaches the server.
type mutedConn struct {
	net.Conn
	frozen *atomic.Bool
	thawed chan struct{}
}

func (c mutedConn) Write(p []byte) (int, error) {
	if !c.frozen.Load() {
		return c.Conn.Write(p)
	}
	go func() {
		<-c.thawed
		_ = c.Close() // it has lost bytes
	}()
	return len(p), nil
}

func testFrozen(t *testing.T, dsn string) {
	var frozen atomic.Bool
	thawed := make(chan struct{})
	store := openThrough(t, dsn, func(conn net.Conn) net.Conn { return mutedConn{conn, &frozen, thawed} })
	pgtest.Exec(t, dsn, `ALTER TABLE frontdesk_records ADD CHECK (key <> 'slow' OR pg_sleep(1.5) IS NOT NULL)`)
	require.NoError(t, put(t.Context(), store, "slow"), "a server that is only slow is waited for")

	var callers sync.WaitGroup
	require.NoError(t, store.View(t.Context(), func(r storage.Reader) error {
		frozen.Store(true)
		for n := range 2000 {
			callers.Go(func() { assert.ErrorIs(t, put(t.Context(), store, strconv.Itoa(n)), storage.ErrUnavailable) })
		}
		_, _, err := r.Get("slow")
		assert.ErrorIs(t, err, storage.ErrUnavailable)
		assert.ErrorContains(t, err, "stopped answering", "and not the statement's own, longer timeout")
		return nil
	}))
	callers.Wait()

	frozen.Store(false)
	close(thawed)
	require.Eventually(t, func() bool { return store.Ping(t.Context()) == nil }, time.Minute, 10*time.Millisecond)
	require.NoError(t, put(t.Context(), store, "after"))
	assert.False(t, has(t, store, "0"))
}
