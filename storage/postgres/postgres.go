// Package postgres keeps a line in PostgreSQL, where any number of replicas can
// share it. Start with [Open], or with [New] to use the host's own pool.
//
// Its tables are named frontdesk_* and go in the first schema of the search path.
package postgres

import (
	"context"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/frontdesk/frontdesk/storage/internal/pubsub"
	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

//go:embed migrations
var migrations embed.FS

// Store implements storage.FeedbackStore.
type Store struct {
	*shared
	db *database
}

type shared = sqlstore.Store

// Open is [New] on a pool of its own. dsn is anything that [pgxpool.ParseConfig] takes.
func Open(ctx context.Context, dsn string) (*Store, error) {
	pool, err := pgxpool.New(context.WithoutCancel(ctx), dsn)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	store, err := New(ctx, pool)
	if err != nil {
		pool.Close()
		return nil, err
	}
	store.db.ownsPool = true
	return store, nil
}

// New brings the schema up to date, once however many replicas start together.
// A schema from a later version of frontdesk is refused and left as it is.
//
// The store borrows the pool's connections and changes no setting beyond a
// transaction. It takes one out of the pool for good, to hear other replicas,
// and one for each export that is running.
func New(ctx context.Context, pool *pgxpool.Pool) (*Store, error) {
	db := &database{pool: pool, pulse: &pulse{config: pool.Config()}}
	if err := db.migrate(ctx); err != nil {
		return nil, fmt.Errorf("postgres: preparing the schema: %w", err)
	}
	hub := &pubsub.Hub{}
	var err error
	if db.relay, err = startRelay(ctx, db, hub); err != nil {
		return nil, fmt.Errorf("postgres: listening for other replicas: %w", err)
	}
	return &Store{sqlstore.New(db, hub), db}, nil
}

// Namespace returns the store of another line in the same tables. The one from
// [Open] or [New] has the empty name.
func (s *Store) Namespace(name string) *Store {
	return &Store{sqlstore.In(s.shared, name), s.db}
}

// Close finishes the writes under way and ends the store, for every namespace.
// A pool given to [New] stays open.
func (s *Store) Close() error {
	sqlstore.Stop(s.shared)
	s.db.closed.Store(true)
	s.db.relay.stop()
	if s.db.ownsPool {
		s.db.pool.Close()
	}
	return nil
}

func (db *database) migrate(ctx context.Context) error {
	guard, err := db.detach(ctx)
	if err != nil {
		return err
	}
	defer hangUp(guard)
	// Unlike a session's lock, this one cannot be left behind in a pooler.
	tx, err := guard.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return err
	}
	const lock int64 = 0x66726f6e7464736b // one for all schemas, which share pg_trgm
	if err := tx.QueryRow(ctx, `SELECT coalesce(current_schema(), '') FROM pg_advisory_xact_lock($1)`, lock).Scan(&db.schema); err != nil {
		return err
	}
	sqlDB := stdlib.OpenDBFromPool(db.pool)
	defer sqlDB.Close()
	return sqlstore.Migrate(ctx, sqlDB, goose.DialectPostgres, migrations)
}
