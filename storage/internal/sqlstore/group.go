package sqlstore

import (
	"maps"
	"slices"
)

// group is one database transaction, shared by several jobs. A job keeps its
// writes to itself until it has succeeded and then adds them to the group's
// buffers, so that it can fail alone without a savepoint.
type group struct {
	tx      Tx
	err     error // the first failed statement, which fails the group
	wrote   bool
	buffers map[string]*recordBuffer // by namespace
	outbox  []Message
}

// Exec implements [Querier].
func (g *group) Exec(statement string, args ...any) error {
	if g.err == nil {
		g.wrote = true
		g.err = g.tx.Exec(statement, args...)
	}
	return g.err
}

// Query implements [Querier].
func (g *group) Query(statement string, args []any, each func(Row) error) error {
	if g.err == nil {
		g.err = g.tx.Query(statement, args, each)
	}
	return g.err
}

func (g *group) records(namespace string) *recordBuffer {
	if g.buffers[namespace] == nil {
		if g.buffers == nil {
			g.buffers = map[string]*recordBuffer{}
		}
		g.buffers[namespace] = &recordBuffer{table: table{g, namespace}}
	}
	return g.buffers[namespace]
}

func (g *group) commit() error {
	for _, namespace := range slices.Sorted(maps.Keys(g.buffers)) {
		if err := g.buffers[namespace].flush(); err != nil {
			return err
		}
	}
	if g.err != nil {
		return g.err
	}
	return g.tx.Commit()
}
