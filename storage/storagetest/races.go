package storagetest

import (
	"context"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
)

const racers = 32

func race(run func(racer int)) {
	var group sync.WaitGroup
	for racer := range racers {
		group.Go(func() { run(racer) })
	}
	group.Wait()
}

// appendEntry adds to a log whose length is a hot key, as a receipt does.
func appendEntry(tx storage.Tx) error {
	length, _, err := storage.Load[int64](tx, "length")
	if err != nil {
		return err
	}
	tx.Put("entry/"+storage.Ordinal(length), nil)
	return storage.Save(tx, "length", length+1)
}

// logLength fails unless the log's entries and its length agree.
func logLength(t *testing.T, r storage.Reader) int {
	length, _, err := storage.Load[int](r, "length")
	assert.NoError(t, err)
	entries, err := r.Scan(storage.Range{Prefix: "entry/"})
	assert.NoError(t, err)
	assert.Len(t, entries, length)
	return length
}

func committedLength(t *testing.T, store storage.Store) int {
	length, err := storage.Read(t.Context(), store, func(r storage.Reader) (int, error) { return logLength(t, r), nil })
	assert.NoError(t, err)
	return length
}

func testLocks(t *testing.T, store storage.Store) { raceOnLog(t, store) }

// raceOnLog starts on a key that does not exist yet, which a row lock would not guard.
func raceOnLog(t *testing.T, replicas ...storage.Store) {
	const each = 6
	orders := [][]string{{"log"}, {"log", "other"}, {"other", "log", "log"}}
	race(func(racer int) {
		store := replicas[racer%len(replicas)]
		for done := range each {
			assert.NoError(t, store.Update(t.Context(), orders[racer%len(orders)], func(tx storage.Tx) error {
				logLength(t, tx)
				return appendEntry(tx)
			}))
			assert.Greater(t, committedLength(t, store), done)
		}
	})
	for _, store := range replicas {
		assert.Equal(t, racers*each, committedLength(t, store))
	}
}

func testFailingAlone(t *testing.T, store storage.Store) {
	const endings = 4
	race(func(racer int) {
		run := func(end func() error) error {
			return store.Update(t.Context(), []string{"log"}, func(tx storage.Tx) error {
				assert.NoError(t, appendEntry(tx))
				return end()
			})
		}
		switch racer % endings {
		case 0:
			assert.NoError(t, run(func() error { return nil }))
		case 1:
			assert.Same(t, errRefused, run(func() error { return errRefused }))
		case 2:
			assert.PanicsWithValue(t, racer, func() { _ = run(func() error { panic(racer) }) })
		default:
			err := run(func() error { runtime.Goexit(); return nil })
			t.Errorf("Update returned %v after its function ended the goroutine", err)
		}
	})
	assert.Equal(t, racers/endings, committedLength(t, store))
}

func testCancellation(t *testing.T, store storage.Store) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, store.Update(ended, nil, appendEntry), context.Canceled)
	require.ErrorIs(t, store.View(ended, func(storage.Reader) error { return nil }), context.Canceled)
	require.Empty(t, contents(t, store))

	var outcomes [racers]error
	race(func(racer int) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if racer%2 == 0 {
			go cancel()
		}
		outcomes[racer] = store.Update(ctx, []string{"log"}, func(tx storage.Tx) error {
			tx.Put(strconv.Itoa(racer), nil)
			cancel()
			return nil
		})
	})
	stored := contents(t, store)
	for racer, err := range outcomes {
		_, applied := stored[strconv.Itoa(racer)]
		assert.Equal(t, err == nil, applied, "Update returned %v", err)
	}
}
