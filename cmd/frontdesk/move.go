package main

import (
	"context"
	"fmt"

	"github.com/frontdesk/frontdesk/storage/move"
	"github.com/frontdesk/frontdesk/storage/postgres"
)

type moveCmd struct {
	dataFlag `embed:""`
	DB       string `required:"" placeholder:"postgres://…" help:"The PostgreSQL database to move to, which must hold no line yet."`
}

func (c *moveCmd) Run(ctx context.Context, std streams) error {
	dir, err := c.dir()
	if err != nil {
		return err
	}
	destination, err := postgres.Open(ctx, c.DB)
	if err != nil {
		return err
	}
	defer destination.Close()
	moved, err := move.ToPostgres(ctx, sqlitePath(dir), destination)
	if err != nil {
		return err
	}
	fmt.Fprintf(std.out, "Copied %d records and %d feedback rows to PostgreSQL.\n", moved.Records, moved.Feedback)
	fmt.Fprintf(std.out, "From now on, serve with --db and the same --data, which holds the key.\n%s keeps its data, but is marked as moved and will not be served.\n", sqlitePath(dir))
	return nil
}
