package sqlite_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
)

func TestExportsLetALargeLogEmptyBetweenThem(t *testing.T) {
	path := tempPath(t)
	store := open(t, path)
	require.NoError(t, store.Feedback().Update(t.Context(), func(tx storage.FeedbackTx) (err error) {
		for n := 0; n < 600 && err == nil; n++ { // more than a page
			_, err = tx.Insert(storage.FeedbackRow{UID: [16]byte{byte(n), byte(n >> 8)}, Kind: "k", Payload: []byte("{}"), CreatedAt: 1})
		}
		return err
	}))
	export := func(ctx context.Context, during func()) error {
		_, err := store.Feedback().Scan(ctx, storage.FeedbackQuery{}, func(storage.FeedbackRow) bool { during(); return false })
		return err
	}

	require.NoError(t, export(t.Context(), func() {
		require.NoError(t, export(t.Context(), func() {}), "with a small log, exports overlap")
		require.NoError(t, store.Update(t.Context(), nil, func(tx storage.Tx) error {
			tx.Put("ballast", make([]byte, 130<<20))
			return nil
		}))
		impatient, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, export(impatient, func() {}), context.DeadlineExceeded)
	}))
	require.NoError(t, export(t.Context(), func() {
		log, err := os.Stat(path + "-wal")
		require.NoError(t, err)
		assert.Zero(t, log.Size())
	}))
}
