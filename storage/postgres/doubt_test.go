package postgres_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/postgres"
)

// lossyConn breaks in place of delivering the answer to a commit, once armed.
type lossyConn struct {
	net.Conn
	armed *atomic.Bool
}

func (c lossyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if bytes.Contains(p[:n], []byte("COMMIT\x00")) && c.armed.CompareAndSwap(true, false) {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

// openThrough opens a store whose every connection is wrapped.
func openThrough(t *testing.T, dsn string, wrap func(net.Conn) net.Conn) *postgres.Store {
	config, err := pgxpool.ParseConfig(dsn)
	require.NoError(t, err)
	config.ConnConfig.TLSConfig = nil
	dial := config.ConnConfig.DialFunc
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return wrap(conn), err
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	store, err := postgres.New(t.Context(), pool)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func testLostAnswer(t *testing.T, dsn string) {
	var armed atomic.Bool
	store := openThrough(t, dsn, func(conn net.Conn) net.Conn { return lossyConn{conn, &armed} })
	inbox := store.Subscribe(t.Context(), "topic")

	armed.Store(true)
	runs := 0
	err := store.Update(t.Context(), nil, func(tx storage.Tx) error {
		runs++
		tx.Put("key", nil)
		tx.Publish("topic", []byte("changed"))
		return nil
	})
	require.ErrorIs(t, err, storage.ErrInDoubt)
	require.NotErrorIs(t, err, storage.ErrUnavailable)
	assert.Equal(t, 1, runs, "a commit in doubt is never repeated")
	assert.True(t, has(t, store, "key"))
	assert.Nil(t, <-inbox)
	assert.NoError(t, put(t.Context(), store, "next"))
}
