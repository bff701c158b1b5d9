package sqlite_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/internal/storebench"
	"github.com/frontdesk/frontdesk/storage/sqlite"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

func tempPath(t testing.TB) string { return filepath.Join(t.TempDir(), "frontdesk.db") }

func open(t testing.TB, path string) *sqlite.Store {
	store, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func put(t *testing.T, store storage.Store, key string) error {
	return store.Update(t.Context(), nil, func(tx storage.Tx) error { return storage.Save(tx, key, true) })
}

func keys(t *testing.T, store storage.Store) (all []string) {
	require.NoError(t, store.View(t.Context(), func(r storage.Reader) error {
		records, err := r.Scan(storage.Range{})
		for _, record := range records {
			all = append(all, record.Key)
		}
		return err
	}))
	return all
}

// direct opens the file as another program would.
func direct(t *testing.T, path string) *sql.DB {
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(5000)")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestStore(t *testing.T) {
	t.Parallel()
	storagetest.Run(t, func(t *testing.T) storage.Store { return open(t, tempPath(t)) })
}

func TestLimitOnAKey(t *testing.T) {
	store, longest := open(t, tempPath(t)), strings.Repeat("k", storage.MaxKeySize)
	require.NoError(t, put(t, store, longest))
	require.ErrorIs(t, put(t, store, longest+"k"), storage.ErrKeyTooLong)
	assert.Equal(t, []string{longest}, keys(t, store))
}

func TestFeedback(t *testing.T) {
	t.Parallel()
	storagetest.RunFeedback(t, func(t *testing.T) storage.FeedbackStore { return open(t, tempPath(t)) })
}

func TestTwoProcesses(t *testing.T) {
	path := tempPath(t)
	storagetest.RunReplicas(t, open(t, path), open(t, path))
}

func TestNamespaces(t *testing.T) {
	store := open(t, tempPath(t))
	storagetest.RunNamespaces(t, func(name string) storage.Store { return store.Namespace(name) })
}

func BenchmarkStore(b *testing.B) {
	storebench.Run(b, func(b *testing.B) storage.FeedbackStore { return open(b, tempPath(b)) })
}

func TestProcessesThatStartTogether(t *testing.T) {
	path := tempPath(t)
	var processes sync.WaitGroup
	for _, key := range []string{"a", "b", "c", "d"} {
		processes.Go(func() {
			if store, err := sqlite.Open(t.Context(), path); assert.NoError(t, err) {
				assert.NoError(t, put(t, store, key))
				assert.NoError(t, store.Close())
			}
		})
	}
	processes.Wait()
	assert.Len(t, keys(t, open(t, path)), 4)
}

func TestFilesArePrivateWhateverTheirName(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, put(t, open(t, filepath.Join(dir, "é ?mode=memory#%41.db")), "key"))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 3, "the database, its log and the log's index")
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode(), entry.Name())
	}
}

func TestWhatCannotBeOpenedIsLeftAlone(t *testing.T) {
	newer, text := tempPath(t), tempPath(t)
	require.NoError(t, open(t, newer).Close())
	_, err := direct(t, newer).Exec(`PRAGMA journal_mode = DELETE; INSERT INTO frontdesk_migrations (version_id, is_applied) VALUES (999, 1)`)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(text, []byte("These are somebody's notes, and not a database."), 0o600))

	for path, reason := range map[string]string{newer: "schema version 999", text: "not a database"} {
		before := read(t, path)
		_, err := sqlite.Open(t.Context(), path)
		assert.ErrorContains(t, err, reason)
		assert.Equal(t, before, read(t, path))
	}
}

func TestClosedStoreIsUnavailable(t *testing.T) {
	store := open(t, tempPath(t))
	require.NoError(t, store.Ping(t.Context()))
	require.NoError(t, store.Close())
	assert.ErrorIs(t, put(t, store.Namespace("other"), "key"), storage.ErrUnavailable)
	assert.ErrorIs(t, store.Ping(t.Context()), storage.ErrUnavailable)
}

func TestBackup(t *testing.T) {
	path, copied := tempPath(t), tempPath(t)
	store := open(t, path)
	require.NoError(t, put(t, store, "still in the log"))
	require.NoError(t, sqlite.Backup(t.Context(), path, copied))
	require.NoError(t, put(t, store, "later"))

	require.ErrorIs(t, sqlite.Backup(t.Context(), path, copied), os.ErrExist)
	require.ErrorIs(t, sqlite.Backup(t.Context(), tempPath(t), tempPath(t)), os.ErrNotExist)
	info, err := os.Stat(copied)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Equal(t, []string{"still in the log"}, keys(t, open(t, copied)))
}
