package sqlite_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
)

// Feedback writes reach the database before their function has finished, so one
// that then fails takes its whole group back with it.
func TestFeedbackThatFailsAfterWritingHarmsNoOther(t *testing.T) {
	store, refused := open(t, tempPath(t)), errors.New("refused")
	var writers sync.WaitGroup
	for n := range 48 {
		table := store.Namespace(fmt.Sprint(n % 2)).Feedback()
		submit := func(end func() error) error {
			return table.Update(t.Context(), func(tx storage.FeedbackTx) error {
				id, err := tx.Insert(storage.FeedbackRow{UID: [16]byte{byte(n)}, Kind: fmt.Sprint(n % 3), CreatedAt: 1, Payload: []byte("{}")})
				assert.NoError(t, errors.Join(err, tx.SetMark(id, storage.FeedbackMark{ProcessedAt: 1})))
				return end()
			})
		}
		writers.Go(func() { assert.NoError(t, put(t, store, fmt.Sprint(n))) })
		writers.Go(func() {
			switch n % 3 {
			case 0:
				assert.NoError(t, submit(func() error { return nil }))
			case 1:
				assert.Same(t, refused, submit(func() error { return refused }))
			default:
				assert.PanicsWithValue(t, n, func() { _ = submit(func() error { panic(n) }) })
			}
		})
	}
	writers.Wait()

	assert.Len(t, keys(t, store), 48)
	for _, name := range []string{"0", "1"} {
		var rows []string
		_, err := store.Namespace(name).Feedback().Scan(t.Context(), storage.FeedbackQuery{Ascending: true}, func(row storage.FeedbackRow) bool {
			rows = append(rows, fmt.Sprintf("%d:%s", row.ID, row.Kind))
			return true
		})
		require.NoError(t, err)
		assert.Equal(t, []string{"1:0", "2:0", "3:0", "4:0", "5:0", "6:0", "7:0", "8:0"}, rows)
	}
}
