package keyfile_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func Example() {
	dir, err := os.MkdirTemp("", "line")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	first, err := keyfile.LoadOrCreate(dir)
	if err != nil {
		log.Fatal(err)
	}
	afterRestart, err := keyfile.LoadOrCreate(dir)
	fmt.Println(afterRestart.Public() == first.Public(), err)
	// Output: true <nil>
}

func start(t *testing.T, dir string, store storage.Store) (*receipts.Chain, error) {
	key, err := keyfile.LoadOrCreate(dir)
	require.NoError(t, err)
	return receipts.Open(t.Context(), receipts.Config{Store: store, Key: key})
}

// run starts a line and has it write a receipt.
func run(t *testing.T, dir string, store storage.Store) *receipts.Chain {
	chain, err := start(t, dir, store)
	require.NoError(t, err)
	record(t, chain, store)
	return chain
}

func record(t *testing.T, chain *receipts.Chain, store storage.Store) {
	require.NoError(t, store.Update(t.Context(), []string{receipts.Lock}, func(tx storage.Tx) error {
		_, err := chain.Record(t.Context(), tx, receipts.Entry{Action: "test"})
		return err
	}))
}

func audit(t *testing.T, chain *receipts.Chain, keys receipts.JWKS) (receipts.Report, error) {
	var export bytes.Buffer
	require.NoError(t, chain.Export(t.Context(), &export))
	return receipts.VerifyExport(t.Context(), &export, receipts.ExportCheck{Keys: keys})
}

func assertMode(t *testing.T, want os.FileMode, path string) {
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, want, info.Mode().Perm(), path)
}

func TestProcessesThatStartTogetherAgree(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a", "b")
	got := make([]string, 8)
	var starts sync.WaitGroup
	for i := range got {
		starts.Go(func() {
			key, err := keyfile.LoadOrCreate(dir)
			assert.NoError(t, err)
			secret, err := keyfile.Secret(dir, "owner-token")
			assert.NoError(t, err)
			got[i] = key.String() + secret
		})
	}
	starts.Wait()
	for _, other := range got {
		assert.Equal(t, got[0], other)
	}
	assertMode(t, 0o700, dir)
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, entries, 2)
	for _, entry := range entries {
		assertMode(t, 0o600, filepath.Join(dir, entry.Name()))
	}
}

func TestTheLimitOnAFile(t *testing.T) {
	dir := t.TempDir()
	read := func(size int) error {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), bytes.Repeat([]byte("x"), size), 0o600))
		_, err := keyfile.Secret(dir, "token")
		return err
	}
	assert.NoError(t, read(1<<20))
	assert.ErrorContains(t, read(1<<20+1), "larger than 1 MiB")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	dir, copied := t.TempDir(), t.TempDir()
	key, err := keyfile.LoadOrCreate(dir)
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(dir, "key.pem"))
	require.NoError(t, err)
	put := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(copied, name), []byte(text), 0o644))
	}

	for _, lineEnd := range []string{"\r\n", "\r"} {
		put("key.pem", "\ufeff"+strings.ReplaceAll(string(text), "\n", lineEnd))
		again, err := keyfile.LoadOrCreate(copied)
		require.NoError(t, err)
		assert.Equal(t, key.Public(), again.Public())
	}
	assertMode(t, 0o600, filepath.Join(copied, "key.pem"))
	put("token", "\ufeffsecret \r\n\r\n")
	secret, err := keyfile.Secret(copied, "token")
	require.NoError(t, err)
	assert.Equal(t, "secret", secret)

	for _, damaged := range []string{"", string(text[:60])} {
		put("key.pem", damaged)
		_, err = keyfile.LoadOrCreate(copied)
		assert.ErrorContains(t, err, "restore it", "a damaged key is never replaced")
	}
	put("token", "\n")
	_, err = keyfile.Secret(copied, "token")
	assert.ErrorContains(t, err, "one secret")
}

// dying is a store whose process ends at the commit, on either side of it.
type dying struct {
	storage.Store
	commits bool
}

func (d dying) Update(ctx context.Context, locks []string, fn func(storage.Tx) error) error {
	if d.commits {
		if err := d.Store.Update(ctx, locks, fn); err != nil {
			return err
		}
	}
	panic("killed")
}

func TestRotationSurvivesACrashWithAReplicaRunning(t *testing.T) {
	dir, store := t.TempDir(), memory.New()
	replica := run(t, dir, store)
	first := receipts.JWKS{Keys: []receipts.JWK{replica.Key().Public()}}
	for _, commits := range []bool{false, true, true, false} {
		assert.PanicsWithValue(t, "killed", func() { _, _ = keyfile.Rotate(t.Context(), dir, dying{store, commits}) })
		record(t, replica, store)
		run(t, dir, store)
	}
	handover, err := keyfile.Rotate(t.Context(), dir, store)
	require.NoError(t, err)
	record(t, replica, store)
	current, err := keyfile.Load(dir)
	require.NoError(t, err)
	assert.Equal(t, handover.To, current.Public())

	onDisk, err := keyfile.PublicKeys(dir)
	require.NoError(t, err)
	for _, keys := range []receipts.JWKS{first, onDisk} {
		report, err := audit(t, replica, keys)
		require.NoError(t, err)
		assert.Len(t, report.Handovers, 3)
		assert.EqualValues(t, 13, report.Size)
	}
}

func TestALostKey(t *testing.T) {
	dir, fresh, store := t.TempDir(), t.TempDir(), memory.New()
	_, err := keyfile.ReplaceLost(t.Context(), dir, store)
	assert.ErrorContains(t, err, "no receipts")
	run(t, dir, store)
	_, err = keyfile.ReplaceLost(t.Context(), dir, store)
	assert.ErrorContains(t, err, "is not lost")

	_, err = start(t, fresh, store)
	assert.ErrorIs(t, err, receipts.ErrWrongKey)
	assert.ErrorContains(t, err, "rotate-key --lost")
	_, err = keyfile.Rotate(t.Context(), fresh, store)
	assert.ErrorIs(t, err, receipts.ErrWrongKey)

	displaced, err := keyfile.Load(fresh)
	require.NoError(t, err)
	_, err = keyfile.ReplaceLost(t.Context(), fresh, store)
	require.NoError(t, err)
	chain := run(t, fresh, store)
	keys, err := chain.JWKS(t.Context())
	require.NoError(t, err)
	_, err = audit(t, chain, keys)
	assert.ErrorIs(t, err, receipts.ErrBreak)
	kept, err := keyfile.PublicKeys(fresh)
	require.NoError(t, err)
	assert.Contains(t, kept.Keys, displaced.Public(), "it may be another line's")
}
