// Package move takes a line that has outgrown one machine from SQLite to
// PostgreSQL. See [ToPostgres].
package move

import (
	"context"
	"fmt"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
	"github.com/frontdesk/frontdesk/storage/postgres"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

// Result counts what was moved.
type Result struct {
	Records  int64 // receipts, tasks, grants and the rest
	Feedback int64
}

// ToPostgres copies every namespace of the SQLite database at path, with all ids
// and expiries, and leaves the file's data as it is. It copies everything or nothing,
// and then calls [sqlite.Retire].
//
// It refuses a file that any process has open, since later writes would be left
// behind, and a destination that has data in one of the file's namespaces.
func ToPostgres(ctx context.Context, path string, destination *postgres.Store) (Result, error) {
	switch inUse, err := sqlite.InUse(ctx, path); {
	case err != nil:
		return Result{}, fmt.Errorf("move: %w", err)
	case inUse:
		return Result{}, fmt.Errorf("move: %s is in use; stop the server first", path)
	}
	source, err := sqlite.Open(ctx, path)
	if err != nil {
		return Result{}, err
	}
	defer source.Close()
	copied, err := sqlstore.Copy(ctx, source, destination)
	if err != nil {
		return Result{}, fmt.Errorf("move: %w", err)
	}
	if err := sqlite.Retire(path); err != nil {
		return Result(copied), fmt.Errorf("move: everything was copied, but marking the old file failed: %w", err)
	}
	return Result(copied), nil
}
