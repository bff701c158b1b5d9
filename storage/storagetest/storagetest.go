// Package storagetest checks that a back end keeps the promises of
// [storage.Store]. Call [Run] from a test, preferably under the race detector.
package storagetest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
)

// Run tests a back end. open returns an empty store, and closes it through t.Cleanup.
func Run(t *testing.T, open func(t *testing.T) storage.Store) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, storage.Store)
	}{
		{"keys and values are any bytes", testAnyBytes},
		{"a key that is too long fails its transaction", testLongKey},
		{"reads match a sorted map", testAgainstModel},
		{"an error undoes every write", testRollback},
		{"expired records go when swept", testExpiry},
		{"a sweep removes any number of records", testLargeSweep},
		{"a view is a snapshot and blocks no writer", testSnapshot},
		{"a lock serialises its transactions", testLocks},
		{"concurrent transactions fail alone", testFailingAlone},
		{"a cancelled context tells the truth", testCancellation},
		{"messages arrive in order", testPublish},
		{"a transaction publishes only on commit", testPublishOnCommit},
		{"a slow subscriber is told of its gap", testGap},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, open(t)) })
	}
}

// RunNamespaces tests that the namespaces of an empty database share nothing.
func RunNamespaces(t *testing.T, namespace func(name string) storage.Store) {
	long := strings.Repeat("n", 10_000)
	names := []string{"", "a", "a\x00", "ab", long + "1", long + "2"}
	var inboxes []<-chan []byte
	for _, name := range names {
		inboxes = append(inboxes, namespace(name).Subscribe(t.Context(), "topic"))
	}
	for _, name := range names {
		update(t, namespace(name), func(tx storage.Tx) {
			tx.PutUntil("key", []byte(name), epoch)
			tx.Publish("topic", []byte("from "+name))
		})
	}
	for i, name := range names {
		assert.Equal(t, map[string]string{"key": name}, contents(t, namespace(name)))
		assert.Equal(t, "from "+name, string(receive(t, inboxes[i])))
		require.NoError(t, namespace(name).DeleteExpired(t.Context(), epoch))
		assert.Empty(t, contents(t, namespace(name)))
	}
}

// RunReplicas tests two stores that share an empty database.
func RunReplicas(t *testing.T, a, b storage.Store) {
	raceOnLog(t, a, b)
	inbox := b.Subscribe(t.Context(), "topic")
	update(t, a, func(tx storage.Tx) {
		tx.Put("key", []byte("changed"))
		tx.Publish("topic", []byte("look"))
	})
	assert.Equal(t, "changed", contents(t, b)["key"])
	if message := receive(t, inbox); message != nil {
		assert.Equal(t, "look", string(message))
	}
}

func update(t *testing.T, store storage.Store, write func(storage.Tx)) {
	t.Helper()
	require.NoError(t, store.Update(t.Context(), nil, func(tx storage.Tx) error {
		write(tx)
		return nil
	}))
}

func contents(t *testing.T, store storage.Store) map[string]string {
	t.Helper()
	records, err := storage.Read(t.Context(), store, func(r storage.Reader) ([]storage.Record, error) {
		return r.Scan(storage.Range{})
	})
	require.NoError(t, err)
	all := map[string]string{}
	for _, record := range records {
		all[record.Key] = string(record.Value)
	}
	return all
}
