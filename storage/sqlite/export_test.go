package sqlite_test

import (
	"bytes"
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk/storage"
)

// export reads every row, and stalls at the first for as long as during takes.
func export(ctx context.Context, table storage.FeedbackTable, during func()) (rows []storage.FeedbackRow, err error) {
	_, err = table.Scan(ctx, storage.FeedbackQuery{Ascending: true, Detail: storage.WithPayload}, func(row storage.FeedbackRow) bool {
		if rows = append(rows, row); len(rows) == 1 {
			during()
		}
		return true
	})
	return rows, err
}

func TestAStalledExportDoesNotGrowTheLog(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	store := open(t, path)
	fill(t, store.Feedback(), 600)
	rows, err := export(t.Context(), store.Feedback(), func() {
		for n := range 20 {
			require.NoError(t, store.Update(t.Context(), nil, func(tx storage.Tx) error {
				tx.Put("ballast", bytes.Repeat([]byte{byte(n)}, 4<<20))
				return nil
			}))
		}
		log, err := os.Stat(path + "-wal")
		require.NoError(t, err)
		assert.Less(t, log.Size(), int64(32<<20))
	})
	require.NoError(t, err)
	assert.Len(t, rows, 600)
}

func TestAnExportThatRacesTheWriterIsOneSnapshot(t *testing.T) {
	t.Parallel()
	table := open(t, tempPath(t)).Feedback()
	fill(t, table, 1100)
	ctx, stop := context.WithCancel(t.Context())
	var writer errgroup.Group
	writer.Go(func() (err error) {
		for at := storage.Instant(1); err == nil; at++ {
			err = table.Update(ctx, func(tx storage.FeedbackTx) (err error) {
				for _, id := range []int64{1, 700, 1100} {
					if err == nil {
						err = tx.SetMark(id, storage.FeedbackMark{ProcessedAt: at})
					}
				}
				return err
			})
		}
		return err
	})
	for range 20 {
		rows, err := export(ctx, table, func() {})
		require.NoError(t, err)
		assert.Equal(t, rows[0].FeedbackMark, rows[699].FeedbackMark)
		assert.Equal(t, rows[0].FeedbackMark, rows[1099].FeedbackMark)
	}
	stop()
	assert.ErrorIs(t, writer.Wait(), context.Canceled)
}

func TestAnExportEndsRatherThanMixInTheChangesOfAnotherProcess(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	table, other := open(t, path).Feedback(), open(t, path).Feedback()
	fill(t, table, 600)
	rows, err := export(t.Context(), table, func() { fill(t, other, 1) })
	require.NoError(t, err, "new rows are no change")
	assert.Len(t, rows, 600)

	_, err = export(t.Context(), table, func() {
		for _, writer := range []storage.FeedbackTable{other, table} {
			require.NoError(t, writer.Update(t.Context(), func(tx storage.FeedbackTx) error { return tx.Redact(600, 1) }))
		}
	})
	require.ErrorIs(t, err, storage.ErrUnavailable)
	assert.ErrorContains(t, err, "another process")
}

func TestLimitOnWhatAnExportKeepsOfErasedRows(t *testing.T) {
	for erased, fits := range map[int64]bool{31: true, 33: false} {
		table := open(t, tempPath(t)).Feedback()
		fill(t, table, 600)
		payload := make([]byte, 1<<20)
		for n := range erased {
			require.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) error {
				_, err := tx.Insert(storage.FeedbackRow{UID: [16]byte{15: byte(1 + n)}, Payload: payload})
				return err
			}))
		}
		rows, err := export(t.Context(), table, func() {
			require.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) (err error) {
				for id := int64(601); err == nil && id <= 600+erased; id++ {
					err = tx.Delete(id)
				}
				return err
			}))
		})
		if fits {
			require.NoError(t, err)
			assert.Len(t, rows[599+erased].Payload, len(payload))
		} else {
			assert.ErrorContains(t, err, "too much of the feedback changed")
		}
	}
}

func TestLimitOnExportsAtOnce(t *testing.T) {
	t.Parallel()
	table := open(t, tempPath(t)).Feedback()
	fill(t, table, 600)
	var nest func(running int)
	nest = func(running int) {
		if running == 8 {
			impatient, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			_, err := export(impatient, table, func() { t.Error("a ninth export began") })
			assert.ErrorIs(t, err, context.DeadlineExceeded)
			return
		}
		_, err := export(t.Context(), table, func() { nest(running + 1) })
		assert.NoError(t, err)
	}
	nest(0)
}
