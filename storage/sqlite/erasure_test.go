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

func TestErasureDoesNotWaitForAnOlderExport(t *testing.T) {
	path := tempPath(t)
	table := open(t, path).Feedback()
	fill(t, table, 600)
	_, err := table.Scan(t.Context(), storage.FeedbackQuery{Ascending: true}, func(row storage.FeedbackRow) bool {
		if row.ID == 1 {
			assert.NoError(t, table.Update(t.Context(), func(tx storage.FeedbackTx) error { return tx.Redact(599, 1) }))
			assert.False(t, secretsOnDisk(t, path)[599])
		}
		return assert.NotEmpty(t, row.Summary)
	})
	require.NoError(t, err)
	assert.True(t, secretsOnDisk(t, path)[600])
}
