package sqlstore

import (
	"slices"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/frontdesk/frontdesk/storage"
)

// change is a write that has not reached the database.
type change struct {
	value            []byte
	expiry           int64
	expires, deleted bool
}

// changes lie over the records of another reader.
type changes struct{ btree.Map[string, change] }

func (c *changes) scan(below storage.Reader, keys storage.Range) ([]storage.Record, error) {
	low, high := keys.Bounds()
	var written []storage.Record
	deleted := 0
	c.Ascend(low, func(key string, changed change) bool {
		switch {
		case key >= high:
			return false
		case changed.deleted:
			deleted++
		default:
			written = append(written, storage.Record{Key: key, Value: changed.value})
		}
		return true
	})

	wider := keys
	if keys.Limit > 0 {
		wider.Limit += deleted
	}
	records, err := below.Scan(wider)
	if err != nil || len(written)+deleted == 0 {
		return records, err
	}
	records = append(slices.DeleteFunc(records, func(r storage.Record) bool {
		_, changed := c.Get(r.Key)
		return changed
	}), written...)
	slices.SortFunc(records, func(a, b storage.Record) int { return strings.Compare(a.Key, b.Key) })
	if keys.Reverse {
		slices.Reverse(records)
	}
	if keys.Limit > 0 && len(records) > keys.Limit {
		records = records[:keys.Limit]
	}
	return records, nil
}

// transaction is the [storage.Tx] of one job.
type transaction struct {
	store   *Store
	earlier *recordBuffer
	changes changes
	outbox  []Message
	err     error
}

func (tx *transaction) Get(key string) ([]byte, bool, error) {
	if changed, ok := tx.changes.Get(key); ok {
		return changed.value, !changed.deleted, nil
	}
	return tx.earlier.Get(key)
}

func (tx *transaction) Scan(keys storage.Range) ([]storage.Record, error) {
	return tx.changes.scan(tx.earlier, keys)
}

func (tx *transaction) Put(key string, value []byte) {
	tx.put(key, change{value: value})
}

func (tx *transaction) PutUntil(key string, value []byte, expiry time.Time) {
	tx.put(key, change{value: value, expires: true, expiry: nanoseconds(expiry)})
}

func (tx *transaction) put(key string, c change) {
	if len(key) > storage.MaxKeySize {
		tx.err = storage.ErrKeyTooLong
	}
	if c.value == nil {
		c.value = []byte{} // a driver would take nil for NULL
	}
	tx.changes.Set(key, c)
}

func (tx *transaction) Delete(key string) {
	tx.changes.Set(key, change{deleted: true})
}

func (tx *transaction) Publish(topic string, message []byte) {
	tx.outbox = append(tx.outbox, Message{Topic: tx.store.scoped(topic), Body: message})
}

// join makes the transaction part of what g commits.
func (tx *transaction) join(g *group) error {
	if tx.err != nil {
		return tx.err
	}
	tx.changes.Scan(func(key string, c change) bool {
		tx.earlier.changes.Set(key, c)
		return true
	})
	g.outbox = append(g.outbox, tx.outbox...)
	return nil
}
