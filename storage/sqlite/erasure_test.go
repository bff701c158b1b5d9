package sqlite_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
)

// fill adds rows that carry their id in each erasable part.
func fill(t *testing.T, table storage.FeedbackTable, count int) {
	random := rand.New(rand.NewPCG(1, 2))
	require.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) error {
		last, err := tx.LastID()
		for id := last + 1; err == nil && id <= last+int64(count); id++ {
			secret := fmt.Sprintf("<secret %d>", id)
			padding := strings.Repeat(".", random.IntN(200))
			if id%100 == 0 {
				padding = strings.Repeat(".", 9000) // onto overflow pages
			}
			row := storage.FeedbackRow{
				Kind: "friction", CreatedAt: 1, Summary: secret, Context: []byte(secret), Payload: []byte(padding + secret),
				Category: &secret, FixStatus: &secret, Origin: &secret, Search: secret,
			}
			binary.BigEndian.PutUint64(row.UID[:], uint64(id))
			_, err = tx.Insert(row)
		}
		return err
	}))
}

var secretPattern = regexp.MustCompile(`<secret (\d+)>`)

// secretsOnDisk reads from another process, since closing a file in this one
// would drop the store's locks on it.
func secretsOnDisk(t *testing.T, path string) map[int64]bool {
	data, err := exec.Command("cat", path, path+"-wal").Output()
	require.NoError(t, err)
	ids := map[int64]bool{}
	for _, match := range secretPattern.FindAllSubmatch(data, -1) {
		id, _ := strconv.ParseInt(string(match[1]), 10, 64)
		ids[id] = true
	}
	return ids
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

func TestErasureWaitsOnlyForAnOlderExport(t *testing.T) {
	path := tempPath(t)
	table := open(t, path).Feedback()
	fill(t, table, 600)
	_, err := table.Scan(t.Context(), storage.FeedbackQuery{Ascending: true}, func(row storage.FeedbackRow) bool {
		if row.ID == 1 {
			assert.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) error { return tx.Redact(599, 1) }))
			assert.True(t, secretsOnDisk(t, path)[599])
		}
		return assert.NotEmpty(t, row.Summary)
	})
	require.NoError(t, err)
	assert.False(t, secretsOnDisk(t, path)[599])
}
