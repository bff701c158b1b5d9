package memory

import (
	"time"

	"github.com/tidwall/btree"

	"github.com/frontdesk/frontdesk/storage"
)

// records is one version of the data. Its trees are copied on write, so a
// committed version never changes under its readers.
type records struct {
	values   btree.Map[string, []byte]
	expiries btree.Map[string, time.Time]
}

func (r *records) fork() *records {
	return &records{values: *r.values.Copy(), expiries: *r.expiries.Copy()}
}

func (r *records) Get(key string) ([]byte, bool, error) {
	value, found := r.values.Get(key)
	return value, found, nil
}

func (r *records) Scan(keys storage.Range) ([]storage.Record, error) {
	low, high := keys.Bounds()
	var found []storage.Record
	collect := func(key string, value []byte) bool {
		if key < low || key >= high {
			return keys.Reverse && key == high // a descent starts on its exclusive bound
		}
		found = append(found, storage.Record{Key: key, Value: value})
		return len(found) != keys.Limit
	}
	if keys.Reverse {
		r.values.Descend(high, collect)
	} else {
		r.values.Ascend(low, collect)
	}
	return found, nil
}

type publication struct {
	topic   string
	message []byte
}

type transaction struct {
	*records
	outbox []publication
	err    error
}

func (tx *transaction) Put(key string, value []byte) {
	if len(key) > storage.MaxKeySize {
		tx.err = storage.ErrKeyTooLong
	}
	tx.values.Set(key, value)
	tx.expiries.Delete(key)
}

func (tx *transaction) PutUntil(key string, value []byte, expiry time.Time) {
	tx.Put(key, value)
	tx.expiries.Set(key, expiry)
}

func (tx *transaction) Delete(key string) {
	tx.values.Delete(key)
	tx.expiries.Delete(key)
}

func (tx *transaction) Publish(topic string, message []byte) {
	tx.outbox = append(tx.outbox, publication{topic, message})
}
