package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// How long to wait for the server before calling it unavailable.
const (
	connectTimeout  = 3 * time.Second
	quickTimeout    = 5 * time.Second
	writeTimeout    = 10 * time.Second
	thoroughTimeout = time.Minute
	stallingTimeout = time.Hour // includes waiting for the client
)

// beginWrite makes the commit durable even where the server's default is not,
// and keeps a replica that freezes from holding its locks for ever.
const beginWrite = `SELECT set_config('lock_timeout', '8s', true),
	set_config('idle_in_transaction_session_timeout', '30s', true),
	set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)`

// Every look-up and join has an index made for it. Without these settings, a plan
// made while a table was small would be kept after it had grown.
const (
	joinByIndex = `SELECT set_config('enable_hashjoin', 'off', true), set_config('enable_mergejoin', 'off', true),
		set_config('enable_material', 'off', true), set_config('jit', 'off', true)`
	lookUpByIndex = joinByIndex + `, set_config('enable_seqscan', 'off', true)`
	planEachQuery = joinByIndex + `, set_config('plan_cache_mode', 'force_custom_plan', true)`
)

// database implements [sqlstore.Dialect].
type database struct {
	pool     *pgxpool.Pool
	ownsPool bool
	schema   string
	relay    *relay
	pulse    *pulse
	closed   atomic.Bool

	busyWrites atomic.Int64
}

func (db *database) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := db.pool.Acquire(limited)
	switch {
	case err == nil:
		return conn, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, unreachable(err)
	}
}

// detach returns a connection that no longer counts against the pool.
func (db *database) detach(ctx context.Context) (*pgx.Conn, error) {
	conn, err := db.acquire(ctx)
	if err != nil {
		return nil, err
	}
	return conn.Hijack(), nil
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	_ = conn.Close(ctx) // the socket is closed in any case
}

func (db *database) Read(ctx context.Context, pace sqlstore.Pace) (sqlstore.Tx, error) {
	if db.closed.Load() {
		return nil, sqlstore.ErrClosed
	}
	conn, err := db.acquire(ctx)
	if err != nil {
		return nil, err
	}
	tx := &transaction{ctx: ctx, pulse: db.pulse, timeout: quickTimeout, conn: conn.Conn(), release: conn.Release}
	tx.held.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	if pace == sqlstore.Quick {
		tx.held.Queue(lookUpByIndex)
	} else {
		tx.timeout = thoroughTimeout
		tx.held.Queue(planEachQuery) // how best to search depends on the text
	}
	if pace == sqlstore.Stalling {
		detached := conn.Hijack()
		tx.timeout, tx.release = stallingTimeout, func() { hangUp(detached) }
	}
	return tx, nil
}

// Write reads at READ COMMITTED, so that each statement sees what the last
// holder of its locks wrote.
func (db *database) Write(locks []string) (sqlstore.Tx, error) {
	ctx := context.Background()
	conn, err := db.acquire(ctx)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(locks))
	for i, lock := range locks {
		ids[i] = db.lockID(lock)
	}
	slices.Sort(ids)

	tx := &transaction{ctx: ctx, pulse: db.pulse, timeout: writeTimeout, conn: conn.Conn(), release: conn.Release}
	tx.held.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	tx.held.Queue(beginWrite)
	tx.held.Queue(lookUpByIndex)
	tx.held.Queue(`SELECT pg_advisory_xact_lock(id) FROM unnest($1::bigint[]) AS id`, ids)
	if err := tx.send(); err != nil {
		diedIdle := tx.conn.IsClosed() && !errors.Is(err, context.DeadlineExceeded)
		tx.Close()
		if failure, refused := refusal(err); refused && failure.Code == lockTimeout {
			db.busyWrites.Add(1)
		}
		if diedIdle {
			return nil, sqlstore.Unavailable(fmt.Errorf("%w: %w", sqlstore.ErrRetry, err))
		}
		return nil, classify(err)
	}
	return tx, nil
}

// lockID spreads names over the advisory locks, which a whole database shares.
// Two names that collide only wait for each other.
func (db *database) lockID(name string) int64 {
	sum := sha256.Sum256([]byte("frontdesk\x00" + db.schema + "\x00" + name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (db *database) Broadcast(messages []sqlstore.Message) { db.relay.enqueue(messages) }

func (*database) ParallelWrites() bool { return true }

func (*database) LongSnapshots() bool { return true }

func (*database) SkipLocked() string { return " FOR UPDATE SKIP LOCKED" }
