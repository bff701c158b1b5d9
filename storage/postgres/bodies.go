package postgres

import (
	"context"
	"strings"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// Place gives each body its row's id for a slot.
func (*database) Place(_ sqlstore.Querier, ids []int64) ([]int64, error) { return ids, nil }

func (*database) Erase(db sqlstore.Querier, namespace string, slots []int64) error {
	return db.Exec(`DELETE FROM frontdesk_feedback_bodies WHERE namespace = ? AND slot = ANY (?)`, namespace, slots)
}

// Tend has nothing to do: the server keeps its index and reuses its space.
func (*database) Tend(sqlstore.Querier, int) error { return nil }

// Scrub has nothing to do: the server's files are not ours to rewrite.
func (*database) Scrub() {}

func (*database) Search(db sqlstore.Querier, namespace, text string, _ func(int64) bool, found func(int64)) error {
	return db.Query(`SELECT id FROM frontdesk_feedback_bodies WHERE namespace = ? AND search LIKE ?`,
		[]any{namespace, sqlstore.Searchable("%" + likeEscaper.Replace(text) + "%")}, sqlstore.EachInt(found))
}

// SearchAmong avoids LIKE, for which the planner would read the whole trigram index.
func (*database) SearchAmong(db sqlstore.Querier, namespace, text string, ids []int64, found func(int64)) error {
	return db.Query(`SELECT id FROM frontdesk_feedback_bodies WHERE namespace = ? AND slot = ANY (?) AND strpos(search, ?) > 0`,
		[]any{namespace, ids, sqlstore.Searchable(text)}, sqlstore.EachInt(found))
}

func (db *database) Usage(ctx context.Context) (storage.FeedbackUsage, error) {
	tx, err := db.Read(ctx, sqlstore.Quick)
	if err != nil {
		return storage.FeedbackUsage{}, err
	}
	defer tx.Close()
	size, err := sqlstore.QueryRow(tx, `SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
		WHERE relkind = 'r' AND starts_with(relname, 'frontdesk_') AND pg_table_is_visible(oid)`)
	return storage.FeedbackUsage{Bytes: size.Int(0), BusyWrites: db.busyWrites.Load()}, err
}
