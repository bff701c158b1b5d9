package sqlite

import (
	"context"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/internal/sqlstore"
)

// When SQLite rebalances a table it leaves copies of rows in the unused parts of
// pages, whatever secure_delete says. So a body never shares a page with a row
// that moves: bodies are appended, and erased by writing zeros of the same length.
// Space is won back at the front of the table, well clear of any live body.

const (
	// clearance is more rows than fit on the three pages that a rebalancing touches.
	clearance = 1024

	// dropStep is how many erased bodies one step of compaction drops.
	dropStep = 512

	// maxMoved bounds the bytes that one step of compaction copies.
	maxMoved = 4 << 20
)

func (*database) Place(db sqlstore.Querier, ids []int64) ([]int64, error) {
	last, err := sqlstore.QueryRow(db, `SELECT max(slot) FROM frontdesk_feedback_bodies`)
	slots := make([]int64, len(ids))
	for i := range slots {
		slots[i] = last.Int(0) + 1 + int64(i)
	}
	return slots, err
}

func (*database) Erase(db sqlstore.Querier, _ string, slots []int64) error { return erase(db, slots) }

func erase(db sqlstore.Querier, slots []int64) error {
	for _, slot := range slots {
		err := db.Exec(`UPDATE frontdesk_feedback_bodies SET erased = 1, category = zeroblob(length(category)),
			fix_status = zeroblob(length(fix_status)), origin = zeroblob(length(origin)), search = zeroblob(length(search)),
			summary = zeroblob(length(summary)), context = zeroblob(length(context)), payload = zeroblob(length(payload)) WHERE slot = ?`, slot)
		if err != nil {
			return err
		}
	}
	if err := db.Exec(`UPDATE frontdesk_feedback_waste SET bodies = bodies + ?`, int64(len(slots))); err != nil {
		return err
	}
	return unindex(db, slots)
}

// Tend compacts in proportion to what was erased, so no commit pays for much
// more than its own share.
func (*database) Tend(db sqlstore.Querier, erased int) error {
	for steps := 1 + 4*erased/dropStep; steps > 0; steps-- {
		state, err := sqlstore.QueryRow(db, `SELECT bodies, (SELECT min(slot) FROM frontdesk_feedback_bodies),
			(SELECT max(slot) FROM frontdesk_feedback_bodies) FROM frontdesk_feedback_waste`)
		if err != nil {
			return err
		}
		waste, first, last := state.Int(0), state.Int(1), state.Int(2)
		if waste < 2*(clearance+dropStep) || waste < (last-first)/2 {
			break
		}
		if err := compact(db, first); err != nil {
			return err
		}
	}
	return index(db)
}

// compact moves the live bodies near the front to the end, and once none is left
// there, drops the first few.
func compact(db sqlstore.Querier, first int64) error {
	var live []int64
	var size int64
	err := db.Query(`SELECT slot, length(search) + length(payload) FROM frontdesk_feedback_bodies WHERE slot < ? AND NOT erased ORDER BY slot`,
		[]any{first + dropStep + clearance}, func(row sqlstore.Row) error {
			if size < maxMoved {
				live, size = append(live, row.Int(0)), size+row.Int(1)
			}
			return nil
		})
	if err == nil {
		err = moveToEnd(db, live)
	}
	if err != nil || size >= maxMoved {
		return err
	}
	if err := db.Exec(`DELETE FROM frontdesk_feedback_bodies WHERE slot < ?`, first+dropStep); err != nil {
		return err
	}
	if err := db.Exec(`UPDATE frontdesk_feedback_waste SET bodies = bodies - ?`, int64(dropStep)); err != nil {
		return err
	}
	return dropSegments(db, first+dropStep)
}

func moveToEnd(db sqlstore.Querier, slots []int64) error {
	const columns = `namespace, id, category, fix_status, origin, search, summary, context, payload`
	for _, slot := range slots {
		err := db.Exec(`INSERT INTO frontdesk_feedback_bodies (`+columns+`) SELECT `+columns+` FROM frontdesk_feedback_bodies WHERE slot = ?`, slot)
		if err == nil {
			err = db.Exec(`UPDATE frontdesk_feedback SET slot = last_insert_rowid()
				WHERE (namespace, id) = (SELECT namespace, id FROM frontdesk_feedback_bodies WHERE slot = ?)`, slot)
		}
		if err != nil {
			return err
		}
	}
	return erase(db, slots)
}

func (db *database) Usage(ctx context.Context) (storage.FeedbackUsage, error) {
	return storage.FeedbackUsage{Bytes: fileSize(db.path) + db.logSize(), BusyWrites: db.busyWrites.Load()}, ctx.Err()
}
