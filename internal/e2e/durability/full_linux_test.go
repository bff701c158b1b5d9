package durability

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A limit on the size of the server's files stands in for a full disk, which
// only root could arrange.
func TestServiceResumesAfterTheDiskWasFull(t *testing.T) {
	t.Parallel()
	l, book := start(t, ""), newLedger()
	var limit unix.Rlimit
	require.NoError(t, unix.Prlimit(l.PID(), unix.RLIMIT_FSIZE, nil, &limit))

	book.load(t, []line{l}, 100, func() {
		require.NoError(t, unix.Prlimit(l.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 4096, Max: limit.Max}, nil))
		l.requireRefusing()
	})
	l.requireRefusing()
	assert.Equal(t, http.StatusOK, l.Do("GET", "/receipts/"+book.receipts[0], "").Status, "reading goes on")

	require.NoError(t, unix.Prlimit(l.PID(), unix.RLIMIT_FSIZE, &limit, nil))
	l.requireRecovery(book)
}
