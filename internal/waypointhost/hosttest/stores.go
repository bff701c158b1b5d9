package hosttest

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/pgtest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/postgres"
	"github.com/frontdesk/frontdesk/storage/sqlite"
	"github.com/frontdesk/frontdesk/waypoint"
)

// Fresh returns an empty store as two replicas see it. On PostgreSQL they share
// nothing but the server.
type Fresh func() (first, second storage.Store)

// OnEachStore runs test on memory, SQLite and PostgreSQL.
func OnEachStore(t *testing.T, test func(t *testing.T, fresh Fresh)) {
	for name, open := range map[string]func(testing.TB) Fresh{"memory": Memory, "sqlite": SQLite, "postgres": Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// Memory makes stores in memory.
func Memory(testing.TB) Fresh {
	return func() (storage.Store, storage.Store) {
		store := memory.New()
		return store, store
	}
}

// SQLite makes stores in one file.
func SQLite(t testing.TB) Fresh {
	file, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "waypoint.db"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, file.Close()) })
	return func() (storage.Store, storage.Store) {
		store := file.Namespace(rand.Text())
		return store, store
	}
}

// Postgres makes stores in one database.
func Postgres(t testing.TB) Fresh {
	dsn := pgtest.DSN(t)
	var replicas [2]*postgres.Store
	for i := range replicas {
		var err error
		replicas[i], err = postgres.Open(t.Context(), dsn)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, replicas[i].Close()) })
	}
	return func() (storage.Store, storage.Store) {
		name := rand.Text()
		return replicas[0].Namespace(name), replicas[1].Namespace(name)
	}
}

// Run runs host until the test ends, or until stop, which waits for it.
func Run(t testing.TB, host *waypoint.Host) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = host.Run(ctx) // always nil
	}()
	stop = func() {
		cancel()
		<-done
	}
	t.Cleanup(stop)
	return stop
}
