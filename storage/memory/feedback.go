package memory

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"

	"github.com/frontdesk/frontdesk/storage"
)

var _ storage.FeedbackStore = (*Store)(nil)

// Feedback implements [storage.FeedbackStore].
func (s *Store) Feedback() storage.FeedbackTable {
	type tableOf struct{ *Store }
	table, _ := s.namespaces.LoadOrStore(tableOf{s}, &feedbackTable{})
	return table.(*feedbackTable)
}

// feedbackTable answers every query by reading all rows, which makes it the
// model that other back ends are tested against.
type feedbackTable struct {
	writer    sync.Mutex
	committed atomic.Pointer[feedbackRows]
}

func (t *feedbackTable) snapshot() *feedbackRows {
	if rows := t.committed.Load(); rows != nil {
		return rows
	}
	return &feedbackRows{}
}

func (t *feedbackTable) Update(ctx context.Context, fn func(storage.FeedbackTx) error) error {
	t.writer.Lock()
	defer t.writer.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	old := t.snapshot()
	rows := &feedbackRows{byID: *old.byID.Copy(), index: *old.index.Copy(), lastID: old.lastID}
	if err := fn(rows); err != nil {
		return err
	}
	t.committed.Store(rows)
	return nil
}

func (t *feedbackTable) Get(ctx context.Context, id int64, detail storage.FeedbackDetail) (storage.FeedbackRow, bool, error) {
	if err := ctx.Err(); err != nil {
		return storage.FeedbackRow{}, false, err
	}
	return t.snapshot().Get(id, detail)
}

func (t *feedbackTable) Scan(ctx context.Context, query storage.FeedbackQuery, yield func(storage.FeedbackRow) bool) (total int64, err error) {
	rows := t.snapshot()
	if query.Total {
		for range rows.matching(&query.Filter) {
			total++
		}
	}
	walk, start := rows.byID.Ascend, query.After
	if !query.Ascending {
		walk = rows.byID.Descend
		if start == 0 {
			start = math.MaxInt64
		}
	}
	sent := 0
	walk(start, func(id int64, row *storage.FeedbackRow) bool {
		if id == query.After || !matches(&query.Filter, row) {
			return true
		}
		sent++
		return ctx.Err() == nil && yield(row.In(query.Detail)) && sent != query.Limit
	})
	return total, ctx.Err()
}

func (t *feedbackTable) Usage(ctx context.Context) (storage.FeedbackUsage, error) {
	return storage.FeedbackUsage{}, ctx.Err()
}

// feedbackRows is one version of the table, copied on write like [records].
type feedbackRows struct {
	byID   btree.Map[int64, *storage.FeedbackRow]
	index  btree.Map[string, int64] // the entries of indexKeys
	lastID int64
}

func uidKey(uid [16]byte) string        { return "u" + string(uid[:]) }
func replayKey(kind, key string) string { return "k" + storage.Digest(kind, key) }
func twinPrefix(hash [32]byte) string   { return "t" + string(hash[:]) }

func indexKeys(row *storage.FeedbackRow) []string {
	keys := []string{uidKey(row.UID)}
	if row.Key != "" {
		keys = append(keys, replayKey(row.Kind, row.Key))
	}
	if row.ProcessedAt == 0 {
		keys = append(keys, twinPrefix(row.ContentHash)+storage.Ordinal(int64(row.CreatedAt))+storage.Ordinal(row.ID))
	}
	return keys
}

func (r *feedbackRows) Get(id int64, detail storage.FeedbackDetail) (storage.FeedbackRow, bool, error) {
	row, found := r.byID.Get(id)
	if !found {
		return storage.FeedbackRow{}, false, nil
	}
	return row.In(detail), true, nil
}

func (r *feedbackRows) ByUID(uid [16]byte) (int64, error) {
	id, _ := r.index.Get(uidKey(uid))
	return id, nil
}

func (r *feedbackRows) ByKey(kind, key string) (int64, error) {
	id, _ := r.index.Get(replayKey(kind, key))
	return id, nil
}

func (r *feedbackRows) OpenTwin(hash [32]byte, since storage.Instant) (twin int64, err error) {
	prefix := twinPrefix(hash)
	r.index.Descend(prefix+"\xff", func(key string, id int64) bool {
		if key >= prefix+storage.Ordinal(int64(max(since, 0))) {
			twin = id
		}
		return false
	})
	return twin, nil
}

func (r *feedbackRows) Insert(row storage.FeedbackRow) (int64, error) {
	r.lastID++
	row.ID = r.lastID
	r.put(&row)
	return row.ID, nil
}

func (r *feedbackRows) LastID() (int64, error) { return r.lastID, nil }

func (r *feedbackRows) SkipTo(id int64) error {
	r.lastID = max(r.lastID, id)
	return nil
}

func (r *feedbackRows) SetMark(id int64, mark storage.FeedbackMark) error {
	if row, found := r.take(id); found {
		row.FeedbackMark = mark
		r.put(&row)
	}
	return nil
}

func (r *feedbackRows) Redact(id int64, at storage.Instant) error {
	if row, found := r.take(id); found {
		row = row.Tombstone(at)
		r.put(&row)
	}
	return nil
}

func (r *feedbackRows) Delete(id int64) error {
	r.take(id)
	return nil
}

func (r *feedbackRows) put(row *storage.FeedbackRow) {
	r.byID.Set(row.ID, row)
	for _, key := range indexKeys(row) {
		r.index.Set(key, row.ID)
	}
}

// take removes a row and returns a copy that older versions do not share.
func (r *feedbackRows) take(id int64) (storage.FeedbackRow, bool) {
	row, found := r.byID.Delete(id)
	if !found {
		return storage.FeedbackRow{}, false
	}
	for _, key := range indexKeys(row) {
		r.index.Delete(key)
	}
	return *row, true
}
