package storagetest

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
)

var (
	epoch      = time.Date(2027, time.March, 1, 8, 0, 0, 500, time.UTC)
	errRefused = errors.New("refused by the test")
)

func testAnyBytes(t *testing.T, store storage.Store) {
	want := map[string]string{
		"":         "the empty key",
		"empty":    "",
		"nul\x00a": "a\x00b",
		"nul\x00b": "\xff\xfe",
		`\x41'?$1`: `\x42`,
		"large":    strings.Repeat("0123456789", 300_000),

		strings.Repeat("\xff", storage.MaxKeySize): "the last key",
	}
	update(t, store, func(tx storage.Tx) {
		for key, value := range want {
			tx.Put(key, []byte(value))
		}
		tx.Put("empty", nil)
	})
	assert.True(t, maps.Equal(want, contents(t, store)), "a scan returns what was put")
	require.NoError(t, store.View(t.Context(), func(r storage.Reader) error {
		for key, value := range want {
			got, found, err := r.Get(key)
			assert.NoError(t, err)
			assert.True(t, found && string(got) == value, "Get(%q)", key)
		}
		return nil
	}))
}

func testLongKey(t *testing.T, store storage.Store) {
	long := strings.Repeat("k", 20*storage.MaxKeySize)
	err := store.Update(t.Context(), []string{long}, func(tx storage.Tx) error {
		tx.Put("short", nil)
		tx.Put(long[:storage.MaxKeySize+1], nil)
		return nil
	})
	require.ErrorIs(t, err, storage.ErrKeyTooLong)
	assert.Empty(t, contents(t, store))

	update(t, store, func(tx storage.Tx) {
		_, found, err := tx.Get(long)
		assert.NoError(t, err)
		assert.False(t, found)
		tx.Delete(long)
	})
}

// model is what a store should hold.
type model map[string]string

func (m model) scan(keys storage.Range) (records []storage.Record) {
	sorted := slices.Sorted(maps.Keys(m))
	if keys.Reverse {
		slices.Reverse(sorted)
	}
	for _, key := range sorted {
		resumed := keys.After == "" || key != keys.After && (key < keys.After) == keys.Reverse
		if resumed && strings.HasPrefix(key, keys.Prefix) && (keys.Limit == 0 || len(records) < keys.Limit) {
			records = append(records, storage.Record{Key: key, Value: []byte(m[key])})
		}
	}
	return records
}

// check compares a random Get and a random Scan with the model.
func (m model) check(t *testing.T, r storage.Reader, random *rand.Rand) {
	key := randomKey(random, 3)
	value, found, err := r.Get(key)
	assert.NoError(t, err)
	assert.Equal(t, m[key], string(value), "Get(%q)", key)
	assert.Equal(t, m[key] != "", found, "Get(%q)", key)

	keys := storage.Range{Prefix: randomKey(random, 1), After: randomKey(random, 2), Reverse: random.IntN(2) == 0, Limit: random.IntN(6)}
	records, err := r.Scan(keys)
	assert.NoError(t, err)
	assert.Equal(t, m.scan(keys), append([]storage.Record(nil), records...), "%#v", keys)
}

// randomKey draws on bytes that a collation, or a careless bound, would misorder.
func randomKey(random *rand.Rand, maxLength int) string {
	const alphabet = "\x00Ba\xff"
	key := make([]byte, random.IntN(maxLength+1))
	for i := range key {
		key[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(key)
}

func testAgainstModel(t *testing.T, store storage.Store) {
	committed := model{}
	for round := range uint64(40) {
		var pending model
		update(t, store, func(tx storage.Tx) {
			random := rand.New(rand.NewPCG(round, 1))
			pending = maps.Clone(committed)
			for range 12 {
				if key := randomKey(random, 3); random.IntN(3) == 0 {
					tx.Delete(key)
					delete(pending, key)
				} else {
					pending[key] = strconv.Itoa(random.Int())
					tx.Put(key, []byte(pending[key]))
				}
				pending.check(t, tx, random)
			}
		})
		committed = pending
		require.NoError(t, store.View(t.Context(), func(r storage.Reader) error {
			committed.check(t, r, rand.New(rand.NewPCG(round, 2)))
			return nil
		}))
	}
	assert.Equal(t, map[string]string(committed), contents(t, store))
}

func testRollback(t *testing.T, store storage.Store) {
	update(t, store, func(tx storage.Tx) { tx.Put("kept", []byte("1")) })
	err := store.Update(t.Context(), nil, func(tx storage.Tx) error {
		tx.Delete("kept")
		tx.Put("added", []byte("2"))
		return errRefused
	})
	assert.Same(t, errRefused, err)
	assert.Equal(t, map[string]string{"kept": "1"}, contents(t, store))
	assert.Same(t, errRefused, store.View(t.Context(), func(storage.Reader) error { return errRefused }))
}

func testExpiry(t *testing.T, store storage.Store) {
	update(t, store, func(tx storage.Tx) {
		for _, key := range []string{"due", "made permanent", "extended"} {
			tx.PutUntil(key, nil, epoch)
		}
		tx.PutUntil("ancient", nil, time.Time{})
		tx.PutUntil("just after", nil, epoch.Add(time.Nanosecond))
		tx.PutUntil("distant", nil, epoch.AddDate(7000, 0, 0))
	})
	update(t, store, func(tx storage.Tx) {
		tx.Put("made permanent", nil)
		tx.PutUntil("extended", nil, epoch.Add(time.Hour))
	})
	assert.Len(t, contents(t, store), 6, "records stay readable until swept")

	require.NoError(t, store.DeleteExpired(t.Context(), epoch))
	assert.Equal(t, []string{"distant", "extended", "just after", "made permanent"}, slices.Sorted(maps.Keys(contents(t, store))))
}

func testLargeSweep(t *testing.T, store storage.Store) {
	update(t, store, func(tx storage.Tx) {
		for i := range int64(1203) {
			tx.PutUntil(storage.Ordinal(i), nil, epoch)
		}
	})
	assert.Len(t, contents(t, store), 1203)
	require.NoError(t, store.DeleteExpired(t.Context(), epoch))
	assert.Empty(t, contents(t, store))
}

func testSnapshot(t *testing.T, store storage.Store) {
	update(t, store, func(tx storage.Tx) { tx.Put("a", []byte("old")) })
	require.NoError(t, store.View(t.Context(), func(r storage.Reader) error {
		before, err := r.Scan(storage.Range{})
		require.NoError(t, err)
		update(t, store, func(tx storage.Tx) {
			tx.Put("a", []byte("new"))
			tx.Put("b", []byte("new"))
		})
		after, err := r.Scan(storage.Range{})
		assert.Equal(t, before, after)
		return err
	}))
	assert.Equal(t, map[string]string{"a": "new", "b": "new"}, contents(t, store))
}
