package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	codes "modernc.org/sqlite/lib"
)

// Backup copies the database at path, as it is at one moment, to a new file that
// its owner alone can read. Servers may go on using the database meanwhile. The
// file appears only once it is whole, and never replaces another.
func Backup(ctx context.Context, path, destination string) error {
	if _, err := os.Lstat(destination); err == nil {
		return fmt.Errorf("sqlite: backing up to %s: %w", destination, fs.ErrExist)
	}
	if err := backup(ctx, path, destination); err != nil {
		return fmt.Errorf("sqlite: backing up %s: %w", path, err)
	}
	return nil
}

func backup(ctx context.Context, path, destination string) error {
	if err := refuseRetired(path); err != nil {
		return err
	}
	source, err := connectExisting(ctx, path, "synchronous(FULL)", busyPragma(busyTimeout))
	if err != nil {
		return err
	}
	defer source.close()

	dir, err := filepath.Abs(filepath.Dir(destination))
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(dir, filepath.Base(destination)+".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := cmp.Or(partial.Close(), source.exec(ctx, `VACUUM INTO CAST(? AS TEXT)`, partial.Name())); err != nil {
		return err
	}
	if err := os.Rename(partial.Name(), destination); err != nil || runtime.GOOS == "windows" {
		return err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return cmp.Or(folder.Sync(), folder.Close())
}

// InUse reports whether any process has the database at path open.
func InUse(ctx context.Context, path string) (bool, error) {
	c, err := connectExisting(ctx, path, "locking_mode(EXCLUSIVE)")
	if err == nil {
		defer c.close()
		err = c.exec(ctx, "BEGIN EXCLUSIVE")
	}
	if code(err)&0xff == codes.SQLITE_BUSY {
		return true, nil
	}
	return false, err
}

// connectExisting neither creates nor migrates the database.
func connectExisting(ctx context.Context, path string, pragmas ...string) (*conn, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return connect(ctx, newConnector(path, pragmas...))
}
