package sqlstore

import (
	"context"
	"errors"

	"github.com/frontdesk/frontdesk/storage"
)

const selectNamespaces = `SELECT namespace FROM frontdesk_records UNION SELECT namespace FROM frontdesk_feedback
	UNION SELECT namespace FROM frontdesk_feedback_heads`

// Embedder is a type that embeds a [Store].
type Embedder interface{ embedded() *Store }

func (s *Store) embedded() *Store { return s }

// Copied counts what [Copy] copied.
type Copied struct{ Records, Feedback int64 }

// Copy copies every namespace of one database into another, in one transaction.
// It refuses if the other already has data in any of them.
func Copy(ctx context.Context, from, to Embedder) (copied Copied, err error) {
	source, target := from.embedded(), to.embedded()
	err = source.read(ctx, Stalling, func(snapshot Tx) error {
		var namespaces, locks []string
		err := snapshot.Query(selectNamespaces, nil, func(row Row) error {
			namespaces, locks = append(namespaces, row.Text(0)), append(locks, scoped(row.Text(0), feedbackLock))
			return nil
		})
		if err != nil {
			return err
		}
		return target.writer.submit(ctx, locks, func(g *group) (err error) {
			copied = Copied{}
			for i := 0; err == nil && i < len(namespaces); i++ {
				err = copied.namespace(snapshot, source.dialect, g, namespaces[i])
			}
			if err != nil && g.err == nil {
				g.err = errSpoiled
			}
			return err
		})
	})
	return copied, err
}

func (c *Copied) namespace(snapshot Tx, bodies Bodies, g *group, namespace string) error {
	target, err := g.feedback(namespace, new(snapshots)) // it only adds rows
	if err != nil {
		return err
	}
	records, err := g.records(namespace).Scan(storage.Range{Limit: 1})
	if err != nil {
		return err
	}
	if len(records) > 0 || target.lastID > 0 {
		return errors.New("the destination already holds a line; use an empty database or schema")
	}
	if err := c.records(snapshot, g.records(namespace)); err != nil {
		return err
	}
	source, err := openInbox(snapshot, bodies, namespace)
	if err != nil {
		return err
	}
	return c.feedback(source, target)
}

func (c *Copied) records(snapshot Tx, target *recordBuffer) error {
	return snapshot.Query(`SELECT key, value, expiry FROM frontdesk_records WHERE namespace = ? ORDER BY key`, []any{target.table.namespace}, func(row Row) error {
		c.Records++
		target.changes.Set(row.Text(0), change{value: append([]byte{}, row.Bytes(1)...), expiry: row.Int(2), expires: row[2] != nil})
		if target.changes.Len() < maxItems {
			return nil
		}
		return target.flush()
	})
}

func (c *Copied) feedback(source inbox, target *feedbackTx) error {
	all, err := source.everything()
	if err != nil {
		return err
	}
	err = source.stream(all.ids(0, true), 0, storage.WithSearch, func(row storage.FeedbackRow) error {
		c.Feedback++
		if err := target.SkipTo(row.ID - 1); err != nil {
			return err
		}
		_, err := target.Insert(row)
		return err
	})
	if err != nil {
		return err
	}
	return target.SkipTo(source.lastID)
}
