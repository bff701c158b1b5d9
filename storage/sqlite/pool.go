package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"time"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// pool lends connections. It stands in for that of database/sql, which starts a
// goroutine for each transaction and keeps no statement prepared inside one.
type pool struct {
	connector driver.Connector
	lent      chan struct{}

	mu     sync.Mutex
	idle   []*conn // the last has the warmest cache
	closed bool
}

func newPool(connector driver.Connector, size int) *pool {
	return &pool{connector: connector, lent: make(chan struct{}, size)}
}

func (p *pool) acquire(ctx context.Context) (*conn, error) {
	select {
	case p.lent <- struct{}{}:
	default:
		select {
		case p.lent <- struct{}{}:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(busyTimeout):
			return nil, sqlstore.Unavailable(errors.New("every connection is busy"))
		}
	}
	c, err := p.idleOrNew(ctx)
	if err != nil {
		<-p.lent
	}
	return c, err
}

func (p *pool) idleOrNew(ctx context.Context) (*conn, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, sqlstore.ErrClosed
	}
	if last := len(p.idle) - 1; last >= 0 {
		c := p.idle[last]
		p.idle = p.idle[:last]
		return c, nil
	}
	return connect(ctx, p.connector)
}

// release takes a connection back, and keeps it if it is sound.
func (p *pool) release(c *conn, sound bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sound && !p.closed {
		p.idle = append(p.idle, c)
	} else {
		_ = c.close() // nobody is left to tell
	}
	<-p.lent
}

// close closes the idle connections now, and the others as they come back.
func (p *pool) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		err = errors.Join(err, c.close())
	}
	p.idle, p.closed = nil, true
	return err
}
