package sqlite_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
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

func TestStore(t *testing.T) {
	storagetest.Run(t, func(t *testing.T) storage.Store { return open(t, tempPath(t)) })
}

func TestFeedback(t *testing.T) {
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
