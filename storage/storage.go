// Package storage is the one interface between frontdesk and a database.
//
// To pick a back end, see storage/memory, storage/sqlite and storage/postgres.
// To write one, implement [Store] and run storagetest.Run against it. A Store
// knows nothing of frontdesk's rules: it keeps ordered records, commits them
// atomically, and passes hints between replicas.
package storage

import (
	"context"
	"errors"
	"strings"
	"time"
)

// MaxKeySize is the longest key, in bytes. Text of any length becomes part of a
// key through [Digest].
const MaxKeySize = 512

var (
	// ErrInDoubt means that a commit was sent and its answer lost, so the
	// transaction may or may not have been applied. After any other error from
	// Update, it was not.
	ErrInDoubt = errors.New("storage: the outcome of the commit is unknown")

	// ErrUnavailable means that the database is unreachable, busy, full or
	// closed. Nothing was applied, and trying again later may work.
	ErrUnavailable = errors.New("storage: the database is unavailable")

	// ErrKeyTooLong fails a transaction that wrote a key over [MaxKeySize].
	ErrKeyTooLong = errors.New("storage: key is too long")
)

// Store holds the records of one line. It is safe for concurrent use.
type Store interface {
	// View calls fn with one consistent snapshot. It blocks no writer.
	View(ctx context.Context, fn func(Reader) error) error

	// Update calls fn and commits its writes, atomically and durably, unless it
	// returns an error, which Update returns as it is.
	//
	// Transactions that name a common lock run one after another, across
	// replicas, and each sees what the earlier ones wrote. Nothing else is
	// promised about concurrent ones, so a record that is read and then written
	// needs a lock.
	//
	// fn may run more than once and on another goroutine. It must be quick, have
	// no effect outside its Tx, and never call the Store.
	Update(ctx context.Context, locks []string, fn func(Tx) error) error

	// DeleteExpired removes the records whose expiry is at or before now.
	DeleteExpired(ctx context.Context, now time.Time) error

	// Publish sends message to the topic's subscribers on every replica. It never
	// waits for them, and the message is not stored.
	Publish(ctx context.Context, topic string, message []byte)

	// Subscribe delivers what is published to topic from now on, in each
	// publisher's order. A nil message stands for any that were lost: read the
	// records again. The channel closes when ctx ends.
	Subscribe(ctx context.Context, topic string) <-chan []byte
}

// Reader reads records. Keys and values are arbitrary bytes, and keys are
// ordered bytewise. The caller may keep a returned value but not modify it.
type Reader interface {
	Get(key string) (value []byte, found bool, err error)
	Scan(r Range) ([]Record, error)
}

// Tx is a transaction. Its reads see its own writes. A value or message handed
// to it must not be modified afterwards.
type Tx interface {
	Reader

	// Put writes a record that never expires.
	Put(key string, value []byte)

	// PutUntil writes a record that [Store.DeleteExpired] may remove from expiry
	// on. It stays readable until then, so a deadline that matters belongs in the
	// value too.
	PutUntil(key string, value []byte, expiry time.Time)

	Delete(key string)

	// Publish is [Store.Publish], once the transaction has committed.
	Publish(topic string, message []byte)
}

// Record is a key and its value.
type Record struct {
	Key   string
	Value []byte
}

// Range selects the records whose keys begin with Prefix.
type Range struct {
	Prefix  string
	After   string // a whole key to resume after, in the direction of the scan; empty starts at the edge
	Reverse bool   // descending order
	Limit   int    // zero is no limit
}

// Bounds returns the range as keys from low, inclusive, to high, exclusive.
func (r Range) Bounds() (low, high string) {
	low, high = r.Prefix, successor(r.Prefix)
	switch {
	case r.After == "":
	case r.Reverse:
		high = min(high, r.After)
	default:
		low = max(low, r.After+"\x00")
	}
	return low, high
}

// successor returns a string above every key that begins with prefix, and not
// above any other greater key.
func successor(prefix string) string {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			return prefix[:i] + string([]byte{prefix[i] + 1})
		}
	}
	return strings.Repeat("\xff", MaxKeySize+1)
}
