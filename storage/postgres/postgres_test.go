package postgres_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/pgtest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/internal/storebench"
	"github.com/frontdesk/frontdesk/storage/postgres"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

// linguistic sorts "a" before "B", as most production databases do.
const linguistic = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'"

func open(t testing.TB, dsn string) *postgres.Store {
	store, err := postgres.Open(t.Context(), dsn)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func put(ctx context.Context, store storage.Store, key string) error {
	return store.Update(ctx, []string{key}, func(tx storage.Tx) error { return storage.Save(tx, key, true) })
}

func has(t *testing.T, store storage.Store, key string) bool {
	found, err := storage.Read(t.Context(), store, func(r storage.Reader) (bool, error) {
		_, found, err := r.Get(key)
		return found, err
	})
	require.NoError(t, err)
	return found
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	server := pgtest.New(t)
	t.Run("suite", func(t *testing.T) {
		t.Parallel()
		store := open(t, server.NewDatabase(t, linguistic))
		storagetest.Run(t, func(t *testing.T) storage.Store { return store.Namespace(t.Name()) })
		t.Run("large feedback", func(t *testing.T) { storagetest.RunLargeFeedback(t, store) })
		storagetest.RunFeedback(t, func(t *testing.T) storage.FeedbackStore { return store.Namespace(t.Name()) })
	})
	t.Run("a frozen server", func(t *testing.T) {
		t.Parallel()
		testFrozen(t, server.NewDatabase(t))
	})
	for name, test := range map[string]func(t *testing.T, dsn string){
		"namespaces":                         testNamespaces,
		"replicas":                           testReplicas,
		"replicas that start together":       testStartTogether,
		"a newer schema is refused":          testNewerSchema,
		"an older schema is brought forward": testOlderSchema,
		"the host's pool":                    testHostPool,
		"schemas share nothing":              testSchemas,
		"messages of any size":               testLargeMessages,
		"a listener that was cut off":        testReconnection,
		"a commit whose answer is lost":      testLostAnswer,
		"the modes that poolers need":        testPoolerModes,
		"a refused write fails its own job":  testRefusedWrite,
	} {
		t.Run(name, func(t *testing.T) { test(t, server.NewDatabase(t)) })
	}
}

func BenchmarkStore(b *testing.B) {
	server := pgtest.New(b)
	storebench.Run(b, func(b *testing.B) storage.FeedbackStore { return open(b, server.NewDatabase(b)) })
}

func testNamespaces(t *testing.T, dsn string) {
	store := open(t, dsn)
	storagetest.RunNamespaces(t, func(name string) storage.Store { return store.Namespace(name) })
}

func testReplicas(t *testing.T, dsn string) {
	storagetest.RunReplicas(t, open(t, dsn), open(t, dsn))
}

func testStartTogether(t *testing.T, dsn string) {
	var replicas sync.WaitGroup
	for range 6 {
		replicas.Go(func() {
			if store, err := postgres.Open(t.Context(), dsn); assert.NoError(t, err) {
				assert.NoError(t, store.Ping(t.Context()))
				assert.NoError(t, store.Close())
			}
		})
	}
	replicas.Wait()
	pgtest.Exec(t, dsn, `CREATE UNIQUE INDEX each_ran_once ON frontdesk_migrations (version_id)`)
}

func testNewerSchema(t *testing.T, dsn string) {
	open(t, dsn)
	pgtest.Exec(t, dsn, `INSERT INTO frontdesk_migrations (version_id, is_applied) VALUES (999, true)`)
	_, err := postgres.Open(t.Context(), dsn)
	assert.ErrorContains(t, err, "schema version 999")
}

func testOlderSchema(t *testing.T, dsn string) {
	row := storage.FeedbackRow{ID: 7, Kind: "friction", Payload: []byte("{}"), CreatedAt: 1}
	require.NoError(t, open(t, dsn).Feedback().Update(t.Context(), func(tx storage.FeedbackTx) error {
		skipErr := tx.SkipTo(row.ID - 1)
		_, err := tx.Insert(row)
		return cmp.Or(skipErr, err)
	}))
	pgtest.Exec(t, dsn, `ALTER TABLE frontdesk_feedback_heads DROP COLUMN revision; DELETE FROM frontdesk_migrations WHERE version_id > 2`)

	table := open(t, dsn).Feedback()
	row.FeedbackMark = storage.FeedbackMark{ProcessedAt: 2}
	require.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) error { return tx.SetMark(row.ID, row.FeedbackMark) }))
	stored, _, err := table.Get(t.Context(), row.ID, storage.WithPayload)
	require.NoError(t, err)
	assert.Equal(t, row, stored)
}

func testHostPool(t *testing.T, dsn string) {
	pool, err := pgxpool.New(t.Context(), dsn+"&pool_max_conns=1&synchronous_commit=off")
	require.NoError(t, err)
	defer pool.Close()
	store, err := postgres.New(t.Context(), pool)
	require.NoError(t, err)
	pgtest.Exec(t, dsn, `ALTER TABLE frontdesk_records ADD CONSTRAINT durable CHECK (current_setting('synchronous_commit') = 'on')`)
	require.NoError(t, put(t.Context(), store, "key"))
	assert.True(t, has(t, store, "key"))

	require.NoError(t, store.Close())
	require.ErrorIs(t, put(t.Context(), store, "key"), storage.ErrUnavailable)
	require.ErrorIs(t, store.Ping(t.Context()), storage.ErrUnavailable)
	var setting string
	require.NoError(t, pool.QueryRow(t.Context(), `SHOW synchronous_commit`).Scan(&setting))
	assert.Equal(t, "off", setting)
}

func testPoolerModes(t *testing.T, dsn string) {
	for _, mode := range []string{"exec", "simple_protocol"} {
		store := open(t, dsn+"&default_query_exec_mode="+mode).Namespace(mode)
		require.NoError(t, put(t.Context(), store, "\x00\xff"))
		assert.True(t, has(t, store, "\x00\xff"))
		require.NoError(t, store.Feedback().Update(t.Context(), func(tx storage.FeedbackTx) (err error) {
			for n := 0; err == nil && n < 300; n++ {
				_, err = tx.Insert(storage.FeedbackRow{UID: [16]byte{byte(n), byte(n >> 8)}, Payload: []byte("{}"), Search: fmt.Sprintf(`café's \%d.`, n)})
			}
			return err
		}))
		for _, total := range []bool{true, false} {
			var found []string
			query := storage.FeedbackQuery{Filter: storage.FeedbackFilter{Text: `é's \7.`}, Total: total, Limit: 5, Detail: storage.WithSearch}
			_, err := store.Feedback().Scan(t.Context(), query, func(row storage.FeedbackRow) bool {
				found = append(found, row.Search)
				return true
			})
			require.NoError(t, err)
			assert.Equal(t, []string{`café's \7.`}, found, mode)
		}
	}
}

func testSchemas(t *testing.T, dsn string) {
	pgtest.Exec(t, dsn, `CREATE SCHEMA a; CREATE SCHEMA b`)
	a, b := open(t, dsn+"&search_path=a"), open(t, dsn+"&search_path=b")
	require.NoError(t, put(t.Context(), a, "key"))
	assert.False(t, has(t, b, "key"))
}

func testLargeMessages(t *testing.T, dsn string) {
	sender, receiver := open(t, dsn), open(t, dsn)
	topic := strings.Repeat("\x00\xff", 5000)
	inbox := receiver.Subscribe(t.Context(), topic)
	sizes := []int{0, 7999, 8000, 300_000, 1, 1}
	for _, size := range sizes {
		sender.Publish(t.Context(), topic, make([]byte, size))
	}
	for _, size := range sizes {
		assert.Equal(t, make([]byte, size), <-inbox)
	}
	sender.Publish(t.Context(), topic, make([]byte, 9<<20))
	assert.Nil(t, <-inbox, "what is too large to carry leaves a gap")
}

func testReconnection(t *testing.T, dsn string) {
	sender, receiver := open(t, dsn), open(t, dsn)
	inbox := receiver.Subscribe(t.Context(), "topic")
	pgtest.Exec(t, dsn, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'`)
	assert.Nil(t, <-inbox)
	sender.Publish(t.Context(), "topic", []byte("again"))
	assert.Equal(t, "again", string(<-inbox))
}

func testRefusedWrite(t *testing.T, dsn string) {
	store := open(t, dsn)
	pgtest.Exec(t, dsn, `ALTER TABLE frontdesk_records ADD CHECK (key <> 'x')`)
	var writers sync.WaitGroup
	for _, key := range strings.Split("abcdefxghijkxlmnop", "") {
		writers.Go(func() {
			err := put(t.Context(), store, key)
			assert.Equal(t, key == "x", err != nil, "%s: %v", key, err)
		})
	}
	writers.Wait()
}

func TestServerStoppedAndResumed(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	store := open(t, server.NewDatabase(t))
	require.NoError(t, put(t.Context(), store, "before"))

	server.Crash(t)
	require.ErrorIs(t, put(t.Context(), store, "during"), storage.ErrUnavailable)
	require.ErrorIs(t, store.Ping(t.Context()), storage.ErrUnavailable)

	server.Resume(t)
	require.Eventually(t, func() bool { return store.Ping(t.Context()) == nil }, time.Minute, 10*time.Millisecond)
	require.NoError(t, put(t.Context(), store, "after"))
	assert.True(t, has(t, store, "before"))
	assert.False(t, has(t, store, "during"))
}
