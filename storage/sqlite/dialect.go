package sqlite

import (
	"context"
	"errors"
	"sync/atomic"

	codes "modernc.org/sqlite/lib"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// maxReaders bounds the memory that page caches take.
const maxReaders = 32

// database implements [sqlstore.Dialect].
type database struct {
	path            string
	writer, readers *pool
	keeper          *keeper
	busyWrites      atomic.Int64
}

func (db *database) Read(ctx context.Context, _ sqlstore.Pace) (sqlstore.Tx, error) {
	return begin(ctx, db.readers, "BEGIN")
}

// Write takes SQLite's one write lock, which stands for all others.
func (db *database) Write([]string) (sqlstore.Tx, error) {
	tx, err := begin(context.Background(), db.writer, "BEGIN IMMEDIATE")
	if code(err)&0xff == codes.SQLITE_BUSY {
		db.busyWrites.Add(1)
	}
	return tx, err
}

// Broadcast has nothing to do: each process notices the commits of the others.
func (*database) Broadcast([]sqlstore.Message) {}

func (*database) ParallelWrites() bool { return false }

func (*database) LongSnapshots() bool { return false }

func (*database) SkipLocked() string { return "" }

// close ends with the writer, because the last connection folds the log into the file.
func (db *database) close() error {
	db.keeper.stop()
	return errors.Join(db.readers.close(), db.writer.close())
}

type transaction struct {
	ctx       context.Context
	pool      *pool
	conn      *conn
	committed bool
}

func begin(ctx context.Context, from *pool, statement string) (sqlstore.Tx, error) {
	c, err := from.acquire(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.exec(context.Background(), statement); err != nil {
		from.release(c, false)
		return nil, classify(err)
	}
	return &transaction{ctx: ctx, pool: from, conn: c}, nil
}

func (tx *transaction) Exec(statement string, args ...any) error {
	return classify(tx.conn.exec(tx.ctx, statement, args...))
}

// Query heeds the context between statements, none of which is long. The driver
// would start a goroutine for each.
func (tx *transaction) Query(statement string, args []any, each func(sqlstore.Row) error) error {
	if err := tx.ctx.Err(); err != nil {
		return err
	}
	return classify(tx.conn.query(statement, args, each))
}

func (tx *transaction) Commit() error {
	err := tx.conn.exec(tx.ctx, "COMMIT")
	tx.committed = err == nil
	return classifyCommit(err)
}

func (tx *transaction) Close() {
	sound := tx.committed || tx.conn.exec(context.Background(), "ROLLBACK") == nil
	tx.pool.release(tx.conn, sound)
	tx.conn = nil // a reader kept past its transaction must not reach another's
}
