//go:build !race

// These have one caller and thousands of rows: slow under the race detector, with nothing for it to find.

package sqlite_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

// Namespaces share the bodies, their index and their compaction, and use the same ids.
func TestLargeFeedbackInTwoNamespaces(t *testing.T) {
	t.Parallel()
	store := open(t, tempPath(t))
	for _, name := range []string{"a", "b"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			storagetest.RunLargeFeedback(t, store.Namespace(name))
		})
	}
}

func TestErasedTextLeavesNoCopy(t *testing.T) {
	t.Parallel()
	const count = 4500
	path := tempPath(t)
	table := open(t, path).Feedback()
	fill(t, table, count)
	kept := secretsOnDisk(t, path)
	require.Len(t, kept, count)

	order := rand.New(rand.NewPCG(3, 4)).Perm(count)
	for _, size := range []int{1, 1500, 2000, 900} {
		require.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) (err error) {
			for _, n := range order[:size] {
				id := int64(n + 1)
				delete(kept, id)
				if assert.NoError(t, tx.SetMark(id, storage.FeedbackMark{ProcessedAt: 1})); id%2 == 0 {
					assert.NoError(t, tx.Redact(id, 1))
				} else {
					assert.NoError(t, tx.Delete(id))
				}
			}
			return nil
		}))
		order = order[size:]
		require.Equal(t, kept, secretsOnDisk(t, path))
	}

	var bodies int
	require.NoError(t, direct(t, path).QueryRow(`SELECT count(*) FROM frontdesk_feedback_bodies`).Scan(&bodies))
	assert.Less(t, bodies, count*3/4, "space is won back")
	for id := range kept {
		total, err := table.Scan(t.Context(), storage.FeedbackQuery{Total: true, Filter: storage.FeedbackFilter{Text: fmt.Sprintf(" %d>", id)}},
			func(row storage.FeedbackRow) bool {
				return assert.Equal(t, fmt.Sprintf("<secret %d>", id), row.Summary)
			})
		require.NoError(t, err)
		assert.EqualValues(t, 1, total)
	}
}

func TestErasedTextLeavesTheIndex(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	table := open(t, path).Feedback()
	fill(t, table, 2048)
	db := direct(t, path)
	used := func() (stripes int) {
		require.NoError(t, db.QueryRow(`SELECT count(*) FROM frontdesk_feedback_trigrams WHERE postings <> zeroblob(length(postings))`).Scan(&stripes))
		return stripes
	}
	require.Positive(t, used())
	require.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) error {
		for id := range int64(2048) {
			assert.NoError(t, tx.Redact(id+1, 1))
		}
		return nil
	}))
	assert.Zero(t, used())
}

func TestTextsThatEachFillASegment(t *testing.T) {
	table := open(t, tempPath(t)).Feedback()
	for n := range byte(2) {
		row := storage.FeedbackRow{UID: [16]byte{n}, CreatedAt: 1, Payload: []byte("{}"), Search: strings.Repeat(".", 2<<20) + "end"}
		require.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) error {
			_, err := tx.Insert(row)
			return err
		}))
	}
	for text, want := range map[string]int64{".end": 2, "end.": 0} {
		total, err := table.Scan(t.Context(), storage.FeedbackQuery{Filter: storage.FeedbackFilter{Text: text}, Total: true}, func(storage.FeedbackRow) bool { return true })
		require.NoError(t, err)
		assert.Equal(t, want, total)
	}
}
