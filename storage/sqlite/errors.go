package sqlite

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// code returns SQLite's extended result code, whose low byte is the primary one.
func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code()
	}
	return codes.SQLITE_OK
}

// lostRace reports whether a migration may have failed because another process ran it first.
func lostRace(err error) bool {
	primary := code(err) & 0xff
	return primary == codes.SQLITE_BUSY || primary == codes.SQLITE_ERROR
}

// classify marks the failures that may pass.
func classify(err error) error {
	switch code(err) & 0xff {
	case codes.SQLITE_OK:
		return err
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_NOMEM,
		codes.SQLITE_CANTOPEN, codes.SQLITE_READONLY, codes.SQLITE_PROTOCOL:
		return sqlstore.Unavailable(err)
	default:
		return fmt.Errorf("sqlite: %w", err)
	}
}

// classifyCommit tells a log that could not be written, which holds no commit,
// from one that was written and then failed, which recovery may yet replay.
func classifyCommit(err error) error {
	if c := code(err); c&0xff == codes.SQLITE_IOERR && c != codes.SQLITE_IOERR_WRITE {
		return sqlstore.InDoubt(err)
	}
	return classify(err)
}
