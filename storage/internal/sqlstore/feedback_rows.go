package sqlstore

import (
	"iter"

	"github.com/frontdesk/frontdesk/storage"
)

// RowsWithBodies joins each feedback row, f, to its body, b, which a redacted row lacks.
const RowsWithBodies = ` FROM frontdesk_feedback f LEFT JOIN frontdesk_feedback_bodies b ON b.namespace = f.namespace AND b.slot = f.slot`

var (
	// A row's family is the first id that had its hash.
	insertRows = NewList(`INSERT INTO frontdesk_feedback (namespace, id, slot, uid, hash, replay,
		created_at, occurred_at, redacted_at, fingerprint, schema_version, kind, key, machine, model, harness, project,
		processed_at, fixed_at, verdict, resolution, ref, processed_by, family) VALUES `,
		`(?,?,?,?,?,?, ?,?,?,?,?,?,?,?,?,?,?, ?,?,?,?,?,?, coalesce((SELECT family FROM frontdesk_feedback WHERE hash = ? LIMIT 1), ?))`, ``)

	insertBodies = NewList(`INSERT INTO frontdesk_feedback_bodies (namespace, slot, id,
		category, fix_status, origin, search, summary, context, payload) VALUES `, `(?,?,?, ?,?,?,?,?,?,?)`, ``)

	// selectRows is indexed by detail, and then by whether ids descend.
	selectRows = [...][2]rowQuery{
		storage.WithoutPayload: rowQueries(``),
		storage.WithPayload:    rowQueries(`, b.payload`),
		storage.WithSearch:     rowQueries(`, b.payload, b.search`),
	}
)

type rowQuery struct {
	listed      List
	consecutive string // needs one seek in all
}

func rowQueries(details string) (queries [2]rowQuery) {
	statement := `SELECT f.id, f.uid, f.hash, f.created_at, f.occurred_at, f.redacted_at, f.fingerprint, f.schema_version,
		f.kind, f.key, f.machine, f.model, f.harness, f.project, f.processed_at, f.verdict, f.resolution, f.ref, f.processed_by,
		b.category, b.fix_status, b.origin, b.summary, b.context` + details + RowsWithBodies + ` WHERE f.namespace = ? AND f.id`
	for i, order := range []string{` ORDER BY f.id`, ` ORDER BY f.id DESC`} {
		queries[i] = rowQuery{NewList(statement+` IN (`, `?`, `)`+order), statement + ` BETWEEN ? AND ?` + order}
	}
	return queries
}

// inbox is one namespace's feedback, as a transaction sees it.
type inbox struct {
	db        Querier
	bodies    Bodies
	namespace string
	lastID    int64
	folded    int64 // the columns hold the rows up to this id; the rest are the tail
	revision  int64 // changes whenever a stored row does
}

func openInbox(db Querier, bodies Bodies, namespace string) (inbox, error) {
	head, err := QueryRow(db, `SELECT (SELECT max(id) FROM frontdesk_feedback WHERE namespace = ? AND id > folded AND id < folded + ?), skipped, folded, revision
		FROM (SELECT max(last_id) AS skipped, coalesce(max(folded_id), 0) AS folded, max(revision) AS revision
			FROM frontdesk_feedback_heads WHERE namespace = ?) AS head`,
		namespace, int64(maxTail), namespace)
	return inbox{db, bodies, namespace, max(head.Int(0), head.Int(1)), head.Int(2), head.Int(3)}, err
}

// unique returns the value of an indexed column. It includes the namespace, so
// that a look-up names one column and no planner can pick the wrong index.
func (in inbox) unique(value []byte) string { return scoped(in.namespace, string(value)) }

// replay returns the indexed form of a key and a kind. The key comes first, so
// that the index also serves a filter on it alone.
func (in inbox) replay(key, kind string) string {
	return scoped(in.namespace, scoped(compact(key), compact(kind)))
}

func (in inbox) get(id int64, detail storage.FeedbackDetail) (result storage.FeedbackRow, found bool, err error) {
	err = in.rows([]int64{id}, detail, func(row storage.FeedbackRow) error {
		result, found = row, true
		return nil
	})
	return result, found, err
}

// rows reads the rows with these ids, which either ascend or descend.
func (in inbox) rows(ids []int64, detail storage.FeedbackDetail, each func(storage.FeedbackRow) error) error {
	if len(ids) == 0 {
		return nil
	}
	query, low, high := selectRows[detail][0], ids[0], ids[len(ids)-1]
	if low > high {
		query, low, high = selectRows[detail][1], high, low
	}
	decode := func(r Row) error { return each(decodeRow(r, detail)) }
	if high-low < int64(len(ids)) {
		return in.db.Query(query.consecutive, []any{in.namespace, low, high}, decode)
	}
	return query.listed.Query(in.db, []any{in.namespace}, ids, decode)
}

// stream is rows for any number of ids. It stops after limit, unless that is zero.
func (in inbox) stream(ids iter.Seq[int64], limit int, detail storage.FeedbackDetail, each func(storage.FeedbackRow) error) error {
	part := make([]int64, 0, maxItems)
	for id := range ids {
		if part, limit = append(part, id), limit-1; limit == 0 {
			break
		}
		if len(part) == maxItems {
			if err := in.rows(part, detail, each); err != nil {
				return err
			}
			part = part[:0]
		}
	}
	return in.rows(part, detail, each)
}

func decodeRow(r Row, detail storage.FeedbackDetail) storage.FeedbackRow {
	instant := func(column int) storage.Instant { return storage.Instant(r.Int(column)) }
	optional := func(column int) *string {
		if r[column] == nil {
			return nil
		}
		return new(r.Text(column))
	}
	uid, hash := r.Bytes(1), r.Bytes(2)
	row := storage.FeedbackRow{
		ID: r.Int(0), UID: [16]byte(uid[len(uid)-16:]), ContentHash: [32]byte(hash[len(hash)-32:]),
		CreatedAt: instant(3), OccurredAt: instant(4), RedactedAt: instant(5), Fingerprint: r.Int(6), SchemaVersion: r.Int(7),
		Kind: r.Text(8), Key: r.Text(9), Machine: r.Text(10), Model: r.Text(11), Harness: r.Text(12), Project: r.Text(13),
		FeedbackMark: storage.FeedbackMark{
			ProcessedAt: instant(14), Verdict: r.Text(15), Resolution: r.Text(16), Ref: r.Text(17), ProcessedBy: r.Text(18),
		},
		Category: optional(19), FixStatus: optional(20), Origin: optional(21),
		Summary: r.Text(22), Context: r.Bytes(23),
	}
	if detail == storage.WithoutPayload {
		return row
	}
	if row.Payload = r.Bytes(24); r[24] == nil { // it has no body
		row.Payload = []byte(storage.RedactedPayload)
	}
	if detail == storage.WithSearch {
		row.Search = r.Text(25)
	}
	return row
}

// insert stores rows whose ids are set.
func (in inbox) insert(rows []storage.FeedbackRow) error {
	ids := make([]int64, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
	}
	slots, err := in.bodies.Place(in.db, ids)
	if err != nil {
		return err
	}
	namespace := any([]byte(in.namespace))
	rowArgs, bodyArgs := make([]any, 0, len(rows)*insertRows.columns), make([]any, 0, len(rows)*insertBodies.columns)
	families := make(map[[32]byte]int64, len(rows))
	for i := range rows {
		r := &rows[i]
		if families[r.ContentHash] == 0 {
			families[r.ContentHash] = r.ID
		}
		var replay, context any
		if r.Key != "" {
			replay = in.replay(r.Key, r.Kind)
		}
		if r.Context != nil {
			context = r.Context
		}
		hash := any([]byte(in.unique(r.ContentHash[:])))
		rowArgs = append(rowArgs, namespace, r.ID, slots[i], in.unique(r.UID[:]), hash, replay,
			int64(r.CreatedAt), int64(r.OccurredAt), int64(r.RedactedAt), r.Fingerprint, r.SchemaVersion,
			r.Kind, r.Key, r.Machine, r.Model, r.Harness, r.Project)
		rowArgs = append(appendMark(rowArgs, r.FeedbackMark), hash, families[r.ContentHash])
		bodyArgs = append(bodyArgs, namespace, slots[i], r.ID,
			nullable(r.Category), nullable(r.FixStatus), nullable(r.Origin), Searchable(r.Search), r.Summary, context, r.Payload)
	}
	if err := insertBodies.Insert(in.db, bodyArgs); err != nil {
		return err
	}
	return insertRows.Insert(in.db, rowArgs)
}

func appendMark(args []any, mark storage.FeedbackMark) []any {
	var fixedAt storage.Instant
	if mark.Verdict == storage.VerdictFixed {
		fixedAt = mark.ProcessedAt
	}
	return append(args, int64(mark.ProcessedAt), int64(fixedAt), mark.Verdict, mark.Resolution, mark.Ref, mark.ProcessedBy)
}

func nullable(text *string) any {
	if text == nil {
		return nil
	}
	return *text
}

// weight estimates the memory that a row takes, from the parts that can be long.
func weight(r *storage.FeedbackRow) int {
	size := len(r.Payload) + len(r.Search) + len(r.Context) + len(r.Summary) + len(r.Kind) + len(r.Key) +
		len(r.Verdict) + len(r.Resolution) + len(r.Ref) + len(r.ProcessedBy)
	for _, text := range []*string{r.Category, r.FixStatus} {
		if text != nil {
			size += len(*text)
		}
	}
	return size
}
