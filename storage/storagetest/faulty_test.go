package storagetest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

func TestEachFault(t *testing.T) {
	names := map[error]string{nil: "ok", storage.ErrUnavailable: "unavailable", storage.ErrInDoubt: "in doubt"}
	var outcomes []string
	storagetest.EachFault(t, func(t *testing.T, arm func(*storagetest.Faulty)) {
		store := &storagetest.Faulty{Store: memory.New()}
		arm(store)
		runs := 0
		first := store.Update(t.Context(), nil, func(tx storage.Tx) error {
			runs++
			return storage.Save(tx, "key", true)
		})
		second := store.Feedback().Update(t.Context(), func(storage.FeedbackTx) error { return nil })
		stored, err := storage.Read(t.Context(), store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(storage.Range{}) })
		require.NoError(t, err)
		outcomes = append(outcomes, fmt.Sprintf("%s, ran %d, stored %d; %s", names[first], runs, len(stored), names[second]))
	})
	assert.Equal(t, []string{
		"unavailable, ran 1, stored 0; ok",
		"in doubt, ran 1, stored 0; ok",
		"in doubt, ran 1, stored 1; ok",
		"ok, ran 2, stored 1; ok",
		"ok, ran 1, stored 1; unavailable",
		"ok, ran 1, stored 1; in doubt",
		"ok, ran 1, stored 1; in doubt",
		"ok, ran 1, stored 1; ok",
		"ok, ran 1, stored 1; ok",
	}, outcomes)
}
