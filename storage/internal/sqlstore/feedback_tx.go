package sqlstore

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// Inserts wait in memory, to share statements, until they reach either bound.
const (
	maxPendingRows  = 256
	maxPendingBytes = 256 << 10
)

// feedbackTx is the [storage.FeedbackTx] of all the jobs in a group.
type feedbackTx struct {
	inbox
	snapshots *snapshots
	writes    int

	pending      []storage.FeedbackRow
	pendingBytes int

	marked, erased []int64 // ids whose columns are out of date
	erasedSlots    []int64
	headMoved      bool // lastID, folded or revision needs storing
	wantsTending   bool
}

func (g *group) feedback(namespace string, open *snapshots) (*feedbackTx, error) {
	if g.inboxes[namespace] == nil {
		in, err := openInbox(g, g.dialect, namespace)
		if err != nil {
			return nil, err
		}
		if g.inboxes == nil {
			g.inboxes = map[string]*feedbackTx{}
		}
		g.inboxes[namespace] = &feedbackTx{inbox: in, snapshots: open}
	}
	return g.inboxes[namespace], nil
}

func (tx *feedbackTx) Get(id int64, detail storage.FeedbackDetail) (storage.FeedbackRow, bool, error) {
	if err := tx.flush(); err != nil {
		return storage.FeedbackRow{}, false, err
	}
	return tx.get(id, detail)
}

func (tx *feedbackTx) ByUID(uid [16]byte) (int64, error) {
	for i := range tx.pending {
		if row := &tx.pending[i]; row.UID == uid {
			return row.ID, nil
		}
	}
	found, err := QueryRow(tx.db, `SELECT id FROM frontdesk_feedback WHERE uid = ?`, tx.unique(uid[:]))
	return found.Int(0), err
}

func (tx *feedbackTx) ByKey(kind, key string) (int64, error) {
	for i := range tx.pending {
		if row := &tx.pending[i]; key != "" && row.Key == key && row.Kind == kind {
			return row.ID, nil
		}
	}
	found, err := QueryRow(tx.db, `SELECT id FROM frontdesk_feedback WHERE replay = ?`, tx.replay(key, kind))
	return found.Int(0), err
}

func (tx *feedbackTx) OpenTwin(hash [32]byte, since storage.Instant) (int64, error) {
	found, err := QueryRow(tx.db, `SELECT id, created_at FROM frontdesk_feedback
		WHERE hash = ? AND created_at >= ? AND processed_at = 0 ORDER BY created_at DESC, id DESC LIMIT 1`, tx.unique(hash[:]), int64(since))
	twin, latest := found.Int(0), max(since, storage.Instant(found.Int(1)))
	for i := range tx.pending {
		if row := &tx.pending[i]; row.ContentHash == hash && row.ProcessedAt == 0 && row.CreatedAt >= latest {
			twin, latest = row.ID, row.CreatedAt
		}
	}
	return twin, err
}

func (tx *feedbackTx) Insert(row storage.FeedbackRow) (int64, error) {
	tx.writes++
	tx.lastID++
	row.ID = tx.lastID
	tx.pending, tx.pendingBytes = append(tx.pending, row), tx.pendingBytes+weight(&row)
	if len(tx.pending) < maxPendingRows && tx.pendingBytes < maxPendingBytes {
		return row.ID, nil
	}
	tx.wantsTending = true
	return row.ID, tx.flush()
}

func (tx *feedbackTx) flush() error {
	if len(tx.pending) == 0 {
		return nil
	}
	err := tx.insert(tx.pending)
	tx.pending, tx.pendingBytes = tx.pending[:0], 0
	return err
}

func (tx *feedbackTx) LastID() (int64, error) { return tx.lastID, nil }

func (tx *feedbackTx) SkipTo(id int64) error {
	if id > tx.lastID {
		tx.writes++
		tx.lastID, tx.headMoved = id, true
	}
	return nil
}

// change runs a statement on one row.
func (tx *feedbackTx) change(id int64, erasing bool, statement string, args ...any) error {
	tx.writes++
	if err := cmp.Or(tx.flush(), tx.snapshots.keep(tx.inbox, id, erasing)); err != nil {
		return err
	}
	return tx.db.Exec(statement+` WHERE namespace = ? AND id = ?`, append(args, tx.namespace, id)...)
}

func (tx *feedbackTx) SetMark(id int64, mark storage.FeedbackMark) error {
	tx.marked = append(tx.marked, id)
	return tx.change(id, false, `UPDATE frontdesk_feedback SET processed_at = ?, fixed_at = ?, verdict = ?, resolution = ?, ref = ?, processed_by = ?`,
		appendMark(nil, mark)...)
}

func (tx *feedbackTx) Redact(id int64, at storage.Instant) error {
	return tx.erase(id, `UPDATE frontdesk_feedback SET slot = 0, fingerprint = 0, redacted_at = ?`, int64(at))
}

func (tx *feedbackTx) Delete(id int64) error {
	return tx.erase(id, `DELETE FROM frontdesk_feedback`)
}

// erase runs a statement that parts a row from its body.
func (tx *feedbackTx) erase(id int64, statement string, args ...any) error {
	if err := tx.flush(); err != nil {
		return err
	}
	found, err := QueryRow(tx.db, `SELECT slot FROM frontdesk_feedback WHERE namespace = ? AND id = ?`, tx.namespace, id)
	if found == nil {
		return err
	}
	if slot := found.Int(0); slot != 0 {
		tx.erasedSlots = append(tx.erasedSlots, slot)
	}
	tx.erased = append(tx.erased, id)
	return tx.change(id, true, statement, args...)
}

// finish brings everything that is derived from the rows up to date.
func (tx *feedbackTx) finish() error {
	if err := cmp.Or(tx.flush(), tx.refresh(markColumns, tx.marked), tx.refresh(erasableColumns, tx.erased)); err != nil {
		return err
	}
	if len(tx.erasedSlots) > 0 {
		slices.Sort(tx.erasedSlots)
		if err := tx.bodies.Erase(tx.db, tx.namespace, tx.erasedSlots); err != nil {
			return err
		}
	}
	if tx.lastID-tx.folded >= maxTail {
		if err := tx.fold(); err != nil {
			return err
		}
		tx.folded, tx.headMoved, tx.wantsTending = tx.lastID, true, true
	}
	if len(tx.marked)+len(tx.erased) > 0 {
		next := rand.Int64() // a count would let another process repeat that of a commit that failed
		tx.snapshots.follow(tx.inbox, next)
		tx.revision, tx.headMoved = next, true
	}
	if !tx.headMoved {
		return nil
	}
	return tx.db.Exec(`INSERT INTO frontdesk_feedback_heads (namespace, last_id, folded_id, revision) VALUES (?,?,?,?)
		ON CONFLICT (namespace) DO UPDATE SET last_id = excluded.last_id, folded_id = excluded.folded_id, revision = excluded.revision`,
		tx.namespace, tx.lastID, tx.folded, tx.revision)
}
