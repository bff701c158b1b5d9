package durability

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/pgtest"
)

func TestABackupOfABusyLineRestores(t *testing.T) {
	t.Parallel()
	l, book, restored := start(t, ""), newLedger(), t.TempDir()
	book.run(t, 100, l)

	meanwhile := newLedger()
	meanwhile.requests.Store(book.requests.Load())
	meanwhile.load(t, []line{l}, 20, func() {
		output, err := command(t, "backup", "--data", l.Data, filepath.Join(restored, "frontdesk.db"))
		require.NoError(t, err, output)
		assert.Contains(t, output, "Keep the key files")
	})
	require.NoError(t, os.Link(filepath.Join(l.Data, "key.pem"), filepath.Join(restored, "key.pem")))
	book.check(start(t, restored))

	output, err := command(t, "backup", "--data", l.Data, filepath.Join(l.Data, "frontdesk.db"))
	require.Error(t, err)
	assert.Contains(t, output, "already exists")
}

func TestALineMovesToPostgres(t *testing.T) {
	t.Parallel()
	database := pgtest.DSN(t)
	old, book := start(t, ""), newLedger()
	grant := old.authorize().redeem(old)
	book.run(t, 100, old)
	chain, submissions := old.chain(), old.submissions()

	output, err := command(t, "move", "--data", old.Data, "--db", database)
	require.Error(t, err)
	assert.Contains(t, output, "stop the server first")
	old.Stop()
	output, err = command(t, "move", "--data", old.Data, "--db", database)
	require.NoError(t, err, output)

	moved := start(t, old.Data, "--db", database, "--origin", old.URL)
	assert.Equal(t, chain, moved.chain())
	assert.Equal(t, submissions, moved.submissions())
	assert.Equal(t, "completed", moved.call(checkAvailability, grant.bearer()...).State, "the grant still verifies its caller")
	book.run(t, 50, moved)
	book.check(moved)

	output, err = command(t, "move", "--data", old.Data, "--db", database)
	require.Error(t, err)
	assert.Contains(t, output, "its line was moved")
}
