// Package sqlite keeps a line in one file, with no server and no cgo. Start
// with [Open].
//
// A write that was acknowledged survives a crash and a power cut. Writes that
// arrive together share one sync, which is where the speed comes from.
package sqlite

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/frontdesk/frontdesk/storage/internal/pubsub"
	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// busyTimeout is how long to wait for another process, or for a free connection.
const busyTimeout = 5 * time.Second

//go:embed migrations
var migrations embed.FS

// Store implements storage.FeedbackStore. Other processes may use the same file at the
// same time, on a local disk.
type Store struct {
	*shared
	db *database
}

type shared = sqlstore.Store

// Open opens the database at path and brings its schema up to date. A missing
// file is created, readable by its owner alone. One written by a later version
// of frontdesk, or marked by [Retire], is refused and left as it is.
func Open(ctx context.Context, path string) (*Store, error) {
	db, err := openDatabase(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("sqlite: opening %s: %w", path, err)
	}
	hub := &pubsub.Hub{}
	db.keeper = startKeeper(db, hub)
	return &Store{sqlstore.New(db, hub), db}, nil
}

// Namespace returns the store of another line in the same file. The one from
// [Open] has the empty name.
func (s *Store) Namespace(name string) *Store {
	return &Store{sqlstore.In(s.shared, name), s.db}
}

// Close finishes the writes under way and closes the file, for every namespace.
func (s *Store) Close() error {
	sqlstore.Stop(s.shared)
	return s.db.close()
}

func openDatabase(ctx context.Context, path string) (*database, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := refuseRetired(path); err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	writers := newConnector(path, busyPragma(busyTimeout), "synchronous(FULL)", "fullfsync(ON)", "secure_delete(ON)", "temp_store(MEMORY)",
		"cache_size(-16384)", "wal_autocheckpoint(4096)", "journal_size_limit(33554432)")
	readers := newConnector(path, busyPragma(busyTimeout), "query_only(ON)")
	if err := prepare(ctx, writers); err != nil {
		return nil, err
	}
	return &database{path: path, writer: newPool(writers, 1), readers: newPool(readers, maxReaders)}, nil
}

// createPrivate makes an empty file, whose mode SQLite gives to its log too. It
// never opens an existing one: closing that would drop this process's locks on it.
func createPrivate(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// prepare migrates the file and puts it in WAL mode. Each step is atomic, so a
// process that loses a race with another finds the step done when it tries again.
func prepare(ctx context.Context, connector driver.Connector) (err error) {
	db := sql.OpenDB(connector)
	defer db.Close()
	const attempts = 8
	for attempt := range attempts {
		time.Sleep(time.Duration(attempt) * 10 * time.Millisecond)
		if err = sqlstore.Migrate(ctx, db, goose.DialectSQLite3, migrations); err == nil {
			_, err = db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		}
		if !lostRace(err) {
			break
		}
	}
	return err
}
