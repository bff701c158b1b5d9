package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// Migrate applies the files under migrations/ that db lacks. It refuses, and
// leaves alone, a database that has had later ones.
func Migrate(ctx context.Context, db *sql.DB, dialect goose.Dialect, files fs.FS) error {
	migrations, err := fs.Sub(files, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, db, migrations,
		goose.WithTableName("frontdesk_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case current > known:
		return fmt.Errorf("the database has schema version %d, and this frontdesk knows only up to %d: upgrade frontdesk", current, known)
	case current < known:
		_, err = provider.Up(ctx)
	}
	return err
}
