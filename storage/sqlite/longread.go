package sqlite

import (
	"context"
	"errors"
	"time"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// The log cannot start afresh while any snapshot is open, so on a busy line long
// reads that overlap would let it grow for ever.
const (
	crowdedLog = 2 * maxLog // past this, no long read begins until it is emptied
	fullLog    = 1 << 30    // past this, those under way are ended

	// turnWait outlasts an export whose reader has stalled.
	turnWait = 45 * time.Second
)

var errLogHeld = sqlstore.Unavailable(errors.New("exports have held their snapshots for too long on a busy database"))

// longRead is a snapshot that stays open for as long as its reader takes.
type longRead struct {
	sqlstore.Tx
	db *database
}

func (db *database) beginLongRead(ctx context.Context) (sqlstore.Tx, error) {
	for deadline := time.After(turnWait); db.logSize() > crowdedLog; {
		select {
		case <-time.After(keeperInterval):
		case <-deadline:
			return nil, errLogHeld
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	tx, err := begin(ctx, db.stalling, "BEGIN")
	return longRead{tx, db}, err
}

func (r longRead) Query(statement string, args []any, each func(sqlstore.Row) error) error {
	if r.db.logSize() > fullLog {
		return errLogHeld
	}
	return r.Tx.Query(statement, args, each)
}

// Close may end the only snapshot that kept erased text in the log.
func (r longRead) Close() {
	r.Tx.Close()
	r.db.keeper.tidyLog()
}

func (db *database) logSize() int64 { return fileSize(db.path + "-wal") }
