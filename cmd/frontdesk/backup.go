package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/frontdesk/frontdesk/storage/sqlite"
)

type backupCmd struct {
	dataFlag `embed:""`
	File     string `arg:"" type:"path" help:"The copy to make. It must not exist yet."`
}

func (c *backupCmd) Run(ctx context.Context, std streams) error {
	if os.Getenv("FRONTDESK_DB") != "" {
		// A file left from before a move would pass for a current backup.
		return errors.New("FRONTDESK_DB is set, so the line is in PostgreSQL; back it up with pg_dump")
	}
	dir, err := c.dir()
	if err != nil {
		return err
	}
	if err := sqlite.Backup(ctx, sqlitePath(dir), c.File); err != nil {
		return err
	}
	fmt.Fprintf(std.out, "Copied the database to %s.\nThe copy holds no key. Keep the key files (*.pem) in %s with it:\nthe line cannot go on signing without them.\n", c.File, dir)
	return nil
}
