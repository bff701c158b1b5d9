package sqlstore

import (
	"math"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	selectValue  = `SELECT value FROM frontdesk_records WHERE namespace = ? AND key = ?`
	selectRange  = `SELECT key, value FROM frontdesk_records WHERE namespace = ? AND key >= ? AND key < ? ORDER BY key`
	deleteRecord = `DELETE FROM frontdesk_records WHERE namespace = ? AND key = ?`

	// expiryStep is how many expired records one transaction deletes.
	expiryStep = 500
)

var upsertRecords = NewList(`INSERT INTO frontdesk_records (namespace, key, value, expiry) VALUES `, `(?,?,?,?)`,
	` ON CONFLICT (namespace, key) DO UPDATE SET value = excluded.value, expiry = excluded.expiry`)

// table reads a namespace's records as the database has them.
type table struct {
	db        Querier
	namespace string
}

func (t table) Get(key string) (value []byte, found bool, err error) {
	err = t.db.Query(selectValue, []any{t.namespace, key}, func(row Row) error {
		value, found = row.Bytes(0), true
		return nil
	})
	return value, found, err
}

func (t table) Scan(keys storage.Range) ([]storage.Record, error) {
	statement, limit := selectRange+` LIMIT ?`, int64(keys.Limit)
	if keys.Reverse {
		statement = selectRange + ` DESC LIMIT ?`
	}
	if limit <= 0 {
		limit = math.MaxInt64
	}
	low, high := keys.Bounds()
	var records []storage.Record
	err := t.db.Query(statement, []any{t.namespace, low, high, limit}, func(row Row) error {
		records = append(records, storage.Record{Key: row.Text(0), Value: row.Bytes(1)})
		return nil
	})
	return records, err
}

// recordBuffer holds the writes of a group's successful jobs.
type recordBuffer struct {
	table   table
	changes changes

	// Jobs tend to read the same few settings. Every job was waiting, and every
	// lock was held, before the first read, so its answer is fresh enough for all.
	read map[string]change
}

func (b *recordBuffer) Get(key string) ([]byte, bool, error) {
	known, ok := b.changes.Get(key)
	if !ok {
		known, ok = b.read[key]
	}
	if ok {
		return known.value, !known.deleted, nil
	}
	value, found, err := b.table.Get(key)
	if err == nil {
		b.read[key] = change{value: value, deleted: !found}
	}
	return value, found, err
}

func (b *recordBuffer) Scan(keys storage.Range) ([]storage.Record, error) {
	return b.changes.scan(b.table, keys)
}

// flush writes in key order, which keeps neighbouring index pages together.
func (b *recordBuffer) flush() (err error) {
	db, namespace := b.table.db, any([]byte(b.table.namespace))
	rows := make([]any, 0, upsertRecords.columns*b.changes.Len())
	b.changes.Scan(func(key string, c change) bool {
		switch {
		case c.deleted:
			err = db.Exec(deleteRecord, namespace, key)
		case c.expires:
			rows = append(rows, namespace, []byte(key), c.value, c.expiry)
		default:
			rows = append(rows, namespace, []byte(key), c.value, nil)
		}
		return err == nil
	})
	b.changes.Clear()
	clear(b.read)
	if err != nil {
		return err
	}
	return upsertRecords.Insert(db, rows)
}

// deleteExpired takes one step, and reports whether another is needed.
func (b *recordBuffer) deleteExpired(now time.Time, skipLocked string) (more bool, err error) {
	if err := b.flush(); err != nil {
		return false, err
	}
	found := 0
	err = b.table.db.Query(`SELECT key FROM frontdesk_records WHERE namespace = ? AND expiry <= ? ORDER BY expiry LIMIT ?`+skipLocked,
		[]any{b.table.namespace, nanoseconds(now), int64(expiryStep)}, func(row Row) error {
			b.changes.Set(row.Text(0), change{deleted: true})
			found++
			return nil
		})
	return found == expiryStep, err
}

// nanoseconds counts from 1970, and stops at the ends of an int64 where UnixNano would wrap.
func nanoseconds(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }
