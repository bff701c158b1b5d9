package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"unsafe"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// maxPrepared is how many statements a connection keeps compiled.
const maxPrepared = 96

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// conn is a connection and its prepared statements.
type conn struct {
	driver   driver.Conn
	prepared *simplelru.LRU[string, statement]
	args     []driver.NamedValue

	dataVersion int64 // when last asked
}

func connect(ctx context.Context, connector driver.Connector) (*conn, error) {
	prepared, err := simplelru.NewLRU(maxPrepared, func(_ string, s statement) { _ = s.Close() })
	if err != nil {
		return nil, err
	}
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, classify(err)
	}
	return &conn{driver: opened, prepared: prepared}, nil
}

func (c *conn) close() error {
	c.prepared.Purge()
	return c.driver.Close()
}

// bind returns the compiled statement, and leaves its arguments in c.args.
func (c *conn) bind(text string, args []any) (statement, error) {
	c.args = c.args[:0]
	for i, arg := range args {
		switch text := arg.(type) {
		case string:
			arg = blob(text)
		case sqlstore.Searchable:
			arg = blob(string(text))
		}
		c.args = append(c.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	if s, ok := c.prepared.Get(text); ok {
		return s, nil
	}
	s, err := c.driver.Prepare(text)
	if err != nil {
		return nil, err
	}
	c.prepared.Add(text, s.(statement))
	return s.(statement), nil
}

// blob shares text's memory, which the driver only copies from. It would bind nil as NULL.
func blob(text string) []byte {
	if text == "" {
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

func (c *conn) exec(ctx context.Context, text string, args ...any) error {
	s, err := c.bind(text, args)
	defer clear(c.args)
	if err == nil {
		_, err = s.ExecContext(ctx, c.args)
	}
	return err
}

// pragma returns the first integer of a pragma's answer.
func (c *conn) pragma(text string) (n int64, err error) {
	err = c.query("PRAGMA "+text, nil, sqlstore.EachInt(func(answer int64) { n = answer }))
	return n, err
}

func (c *conn) query(text string, args []any, each func(sqlstore.Row) error) error {
	s, err := c.bind(text, args)
	defer clear(c.args)
	if err != nil {
		return err
	}
	rows, err := s.QueryContext(context.Background(), c.args)
	if err != nil {
		return err
	}
	defer rows.Close()
	row := make(sqlstore.Row, len(rows.Columns()))
	for {
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(row); err != nil {
			return err
		}
	}
}
