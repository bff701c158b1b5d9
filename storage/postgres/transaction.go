package postgres

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// maxHeld bounds the statements that wait for a round trip.
const maxHeld = 32

// transaction holds statements back until an answer is needed, so that they
// share a round trip.
type transaction struct {
	ctx     context.Context
	pulse   *pulse
	timeout time.Duration // for each round trip
	conn    *pgx.Conn
	release func()
	held    pgx.Batch
}

func (tx *transaction) hold(statement string, args []any) *pgx.QueuedQuery {
	bound := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			bound[i] = []byte(arg)
		case sqlstore.Searchable:
			bound[i] = string(arg) // in pgx's modes for poolers, bytes would arrive spelt in hex
		default:
			bound[i] = arg
		}
	}
	return tx.held.Queue(numbered(statement), bound...)
}

// numbered turns each "?" into $1, $2 and so on.
func numbered(statement string) string {
	var text strings.Builder
	n := 0
	for part := range strings.SplitSeq(statement, "?") {
		if n > 0 {
			text.WriteString("$" + strconv.Itoa(n))
		}
		text.WriteString(part)
		n++
	}
	return text.String()
}

func (tx *transaction) send() error {
	ctx, cancel := context.WithTimeout(tx.ctx, tx.timeout)
	defer cancel()
	ctx, stop := tx.pulse.watch(ctx)
	defer stop()
	batch := tx.held
	tx.held = pgx.Batch{}
	err := tx.conn.SendBatch(ctx, &batch).Close()
	if err != nil && errors.Is(context.Cause(ctx), errFrozen) {
		return errFrozen
	}
	return err
}

func (tx *transaction) explain(err error) error {
	if err != nil && tx.ctx.Err() != nil {
		return tx.ctx.Err()
	}
	return classify(err)
}

func (tx *transaction) Exec(statement string, args ...any) error {
	if tx.hold(statement, args); tx.held.Len() < maxHeld {
		return nil
	}
	return tx.explain(tx.send())
}

func (tx *transaction) Query(statement string, args []any, each func(sqlstore.Row) error) error {
	var refusal error
	tx.hold(statement, args).Query(func(rows pgx.Rows) error {
		var row sqlstore.Row
		for refusal == nil && rows.Next() {
			values, err := rows.Values()
			if err != nil {
				return err
			}
			row = row[:0]
			for _, value := range values {
				row = append(row, value)
			}
			refusal = each(row)
		}
		return rows.Err()
	})
	if err := tx.send(); err != nil {
		return tx.explain(err)
	}
	return refusal
}

func (tx *transaction) Commit() error {
	tx.held.Queue(`COMMIT`)
	return classifyCommit(tx.send())
}

// Close leaves a connection that it cannot roll back to the pool, which discards it.
func (tx *transaction) Close() {
	const idle = 'I'
	if !tx.conn.IsClosed() && tx.conn.PgConn().TxStatus() != idle {
		ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
		defer cancel()
		_, _ = tx.conn.Exec(ctx, `ROLLBACK`)
	}
	tx.release()
	tx.conn = nil // a reader kept past its transaction must not reach another's
}
