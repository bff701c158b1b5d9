package move_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/pgtest"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/move"
	"github.com/frontdesk/frontdesk/storage/postgres"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

var expiry = time.Date(2027, time.March, 1, 0, 0, 0, 1, time.UTC)

// fill writes 302 records, and 300 rows of which the first and last are deleted.
func fill(t *testing.T, store storage.FeedbackStore, name string) {
	require.NoError(t, store.Update(t.Context(), nil, func(tx storage.Tx) error {
		for n := range int64(300) {
			tx.Put(storage.Ordinal(n), []byte(name+"\x00"))
		}
		tx.Put("empty", nil)
		tx.PutUntil("passing", nil, expiry)
		return nil
	}))
	require.NoError(t, store.Feedback().Update(t.Context(), func(tx storage.FeedbackTx) error {
		for n := range 300 {
			_, err := tx.Insert(storage.FeedbackRow{
				UID: [16]byte{byte(n), byte(n >> 8)}, Kind: name + "\x00", Key: fmt.Sprint(n), CreatedAt: 1,
				Payload: []byte("{}"), Category: new(""), Search: fmt.Sprint("text ", n),
			})
			assert.NoError(t, err)
		}
		return errors.Join(tx.Delete(1), tx.Delete(300), tx.Redact(2, 5), tx.SetMark(3, storage.FeedbackMark{ProcessedAt: 6, Verdict: "fixed"}))
	}))
}

type contents struct {
	records []storage.Record
	rows    []storage.FeedbackRow
	stats   storage.FeedbackStats
	lastID  int64
}

func contentsOf(t *testing.T, store storage.FeedbackStore) (c contents) {
	var errs [4]error
	c.records, errs[0] = storage.Read(t.Context(), store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(storage.Range{}) })
	for i := range c.records {
		c.records[i].Value = append([]byte{}, c.records[i].Value...)
	}
	_, errs[1] = store.Feedback().Scan(t.Context(), storage.FeedbackQuery{Detail: storage.WithSearch}, func(row storage.FeedbackRow) bool {
		c.rows = append(c.rows, row)
		return true
	})
	c.stats, errs[2] = store.Feedback().Stats(t.Context(), storage.FeedbackStatsQuery{Filter: storage.FeedbackFilter{Text: "text 1"}, MaxRecurring: 1})
	errs[3] = store.Feedback().Update(t.Context(), func(tx storage.FeedbackTx) (err error) {
		c.lastID, err = tx.LastID()
		return err
	})
	require.NoError(t, errors.Join(errs[:]...))
	return c
}

func TestToPostgres(t *testing.T) {
	server, path := pgtest.New(t), filepath.Join(t.TempDir(), "frontdesk.db")
	openDestination := func() *postgres.Store {
		store, err := postgres.Open(t.Context(), server.NewDatabase(t))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, store.Close()) })
		return store
	}
	destination := openDestination()
	_, err := move.ToPostgres(t.Context(), path, destination)
	require.ErrorIs(t, err, os.ErrNotExist)

	source, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	want := map[string]contents{}
	for _, name := range []string{"", "other"} {
		fill(t, source.Namespace(name), name)
		want[name] = contentsOf(t, source.Namespace(name))
	}
	_, err = move.ToPostgres(t.Context(), path, destination)
	require.ErrorContains(t, err, "stop the server first")
	require.NoError(t, source.Close())

	occupied := openDestination()
	fill(t, occupied.Namespace("other"), "earlier")
	_, err = move.ToPostgres(t.Context(), path, occupied)
	require.ErrorContains(t, err, "already holds a line")
	untouched := contentsOf(t, occupied)
	assert.Zero(t, len(untouched.records)+len(untouched.rows), "a refused move leaves no namespace behind")

	result, err := move.ToPostgres(t.Context(), path, destination)
	require.NoError(t, err)
	assert.Equal(t, move.Result{Records: 2 * 302, Feedback: 2 * 298}, result)
	for name := range want {
		assert.Equal(t, want[name], contentsOf(t, destination.Namespace(name)))
	}
	require.NoError(t, destination.DeleteExpired(t.Context(), expiry))
	assert.Len(t, contentsOf(t, destination).records, 301)

	_, err = sqlite.Open(t.Context(), path)
	require.ErrorContains(t, err, "its line was moved")
	require.ErrorContains(t, sqlite.Backup(t.Context(), path, path+".copy"), "its line was moved")
	require.NoError(t, os.Remove(path+".moved"))
	source, err = sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	assert.Equal(t, want[""], contentsOf(t, source))
	require.NoError(t, source.Close())
}

func ExampleToPostgres() {
	ctx := context.Background()
	destination, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer destination.Close()
	fmt.Println(move.ToPostgres(ctx, "frontdesk.db", destination))
}
