package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/singleflight"
)

// patience is how long a round trip runs between two checks of the pulse.
const patience = time.Second

var errFrozen = fmt.Errorf("the server has stopped answering: %w", context.DeadlineExceeded)

// pulse tells a frozen server from a slow statement. Both are silent, but only
// the second is worth waiting for, and its server answers a new connection.
type pulse struct {
	config *pgxpool.Config
	checks singleflight.Group
}

// watch returns a context that also ends, with errFrozen, if the server freezes.
func (p *pulse) watch(ctx context.Context) (watched context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() {
		for ctx.Err() == nil {
			if _, err, _ := p.checks.Do("", func() (any, error) { return nil, p.check() }); err != nil {
				cancel(err)
			}
			pause(ctx, patience)
		}
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// check goes around the pool, which may be all lent out. A refusal is an answer.
func (p *pulse) check() error {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	config := p.config.ConnConfig.Copy()
	if p.config.BeforeConnect != nil && p.config.BeforeConnect(ctx, config) != nil {
		return nil
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err == nil {
		defer hangUp(conn)
		err = conn.Ping(ctx) // a pooler accepts a connection without asking the server
	}
	if pgconn.Timeout(err) || err != nil && ctx.Err() != nil {
		return errFrozen
	}
	return nil
}
