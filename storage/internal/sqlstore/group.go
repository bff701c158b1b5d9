package sqlstore

import (
	"errors"
	"maps"
	"slices"
)

// errSpoiled abandons a group that holds writes of a job that failed. The other
// jobs then run again without it.
var errSpoiled = errors.New("a failed job had already written")

// group is one database transaction, shared by several jobs. A job keeps its
// writes to itself until it has succeeded and then adds them to the group's
// buffers, so that it can fail alone without a savepoint.
type group struct {
	tx      Tx
	dialect Dialect
	err     error // the first failed statement, which fails the group
	wrote   bool
	buffers map[string]*recordBuffer // by namespace
	inboxes map[string]*feedbackTx   // by namespace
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
		g.buffers[namespace] = &recordBuffer{table: table{g, namespace}, read: map[string]change{}}
	}
	return g.buffers[namespace]
}

// finishFeedback leaves upkeep until every inbox has done its erasing, since
// upkeep may move bodies.
func (g *group) finishFeedback() error {
	tend, erased := false, 0
	for _, inbox := range g.inboxes {
		if err := inbox.finish(); err != nil {
			return err
		}
		tend, erased = tend || inbox.wantsTending, erased+len(inbox.erasedSlots)
	}
	if !tend && erased == 0 {
		return nil
	}
	return g.dialect.Tend(g, erased)
}

func (g *group) commit() error {
	if err := g.finishFeedback(); err != nil {
		return err
	}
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
