package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/postgres"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

// dataFlag is where a line keeps its key, its secrets and its SQLite database.
type dataFlag struct {
	Data string `placeholder:"DIR" type:"path" help:"Folder for the key, the secrets and the SQLite database (default: the user's data directory)."`
}

func (f dataFlag) dir() (string, error) {
	if f.Data != "" {
		return f.Data, nil
	}
	base, err := userDataDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a folder with --data", err)
	}
	return filepath.Join(base, "frontdesk"), nil
}

func userDataDir() (string, error) {
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		return os.UserConfigDir()
	}
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

func sqlitePath(dir string) string { return filepath.Join(dir, "frontdesk.db") }

// storeFlags choose a line's database.
type storeFlags struct {
	dataFlag `embed:""`
	DB       string `placeholder:"postgres://…" help:"Use this PostgreSQL database instead of SQLite."`
}

type database interface {
	storage.FeedbackStore
	Ping(context.Context) error
	Close() error
}

// open needs the data directory to exist.
func (f storeFlags) open(ctx context.Context) (database, error) {
	if f.DB != "" {
		return postgres.Open(ctx, f.DB)
	}
	dir, err := f.dir()
	if err != nil {
		return nil, err
	}
	return sqlite.Open(ctx, sqlitePath(dir))
}
