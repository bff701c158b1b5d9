package main

import (
	"context"
	"fmt"
	"os"

	"github.com/frontdesk/frontdesk/adapters/keyfile"
)

type rotateKeyCmd struct {
	storeFlags `embed:""`
	Lost       bool `env:"-" help:"Carry on without the current key, which is gone. Every verifier reports the break, for good."`
}

func (c *rotateKeyCmd) Run(ctx context.Context, std streams) error {
	dir, err := c.dir()
	if err != nil {
		return err
	}
	if c.DB == "" { // opening would make an empty database, and hide a mistyped folder
		if _, err := os.Stat(sqlitePath(dir)); err != nil {
			return fmt.Errorf("there is no line in %s; name its folder with --data, and its PostgreSQL database with --db: %w", dir, err)
		}
	}
	store, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()

	replace := keyfile.Rotate
	if c.Lost {
		replace = keyfile.ReplaceLost
	}
	handover, err := replace(ctx, dir, store)
	if err != nil {
		return err
	}
	fmt.Fprintf(std.out, "The line now signs with %s, from receipt %d (%s).\n", handover.To.KeyID, handover.Position+1, handover.Receipt.Payload.ID)
	if handover.Lost {
		fmt.Fprintf(std.out, "The chain has a break there: the lost key %s did not sign the change.\n"+
			"Give callers the new key's id by a way that they trust; until then those who pinned the old one will refuse the line.\n", handover.From.KeyID)
	} else {
		fmt.Fprintf(std.out, "%s is retired. Its file is needed only to restore a backup from before now.\n", handover.From.KeyID)
	}
	fmt.Fprintf(std.out, "Replicas that share %s change over by themselves. Copy its key files to any that do not.\n", dir)
	return nil
}
