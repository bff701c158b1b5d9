// Package sqlstore is what the SQLite and PostgreSQL stores have in common:
// their SQL, their write buffers and their group commit. Each supplies a [Dialect].
package sqlstore

import (
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"fmt"
	"unsafe"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/internal/pubsub"
)

// Dialect is one kind of database. Its errors, and those of its transactions,
// wrap [storage.ErrUnavailable] or [storage.ErrInDoubt] where those apply.
type Dialect interface {
	// Read begins a transaction that sees one snapshot, as of its first query. ctx governs all of it.
	Read(ctx context.Context, pace Pace) (Tx, error)

	// Write begins a transaction that holds locks, which are sorted.
	Write(locks []string) (Tx, error)

	// ParallelWrites reports whether writes with no lock in common can overlap.
	ParallelWrites() bool

	// LongSnapshots reports whether a read may stay open while much is written.
	LongSnapshots() bool

	// Broadcast passes messages to the other replicas, without waiting.
	Broadcast(messages []Message)

	// SkipLocked is the clause that makes a SELECT lock its rows and pass over
	// those that another writer has locked.
	SkipLocked() string

	Bodies
}

// Bodies looks after frontdesk_feedback_bodies, which holds all that redaction
// removes from a row. Erasing and searching are what databases do least alike.
type Bodies interface {
	// Place returns a free slot, above zero, for the body of each of these rows.
	Place(db Querier, ids []int64) (slots []int64, err error)

	// Erase removes the bodies in these slots, which ascend.
	Erase(db Querier, namespace string, slots []int64) error

	// Tend does the upkeep that is due, just before a commit that erased this many.
	Tend(db Querier, erased int) error

	// Scrub follows a commit that erased, and removes the copies in any log.
	Scrub()

	// Search finds the ids of the rows whose search column contains text. It need
	// not find those that are not wanted.
	Search(db Querier, namespace, text string, wanted func(id int64) bool, found func(id int64)) error

	// SearchAmong is Search for a few rows.
	SearchAmong(db Querier, namespace, text string, ids []int64, found func(id int64)) error

	Usage(ctx context.Context) (storage.FeedbackUsage, error)
}

// Pace says how long a read may take.
type Pace int

// The paces.
const (
	Quick    Pace = iota // a few look-ups
	Thorough             // may read a whole table
	Stalling             // waits for a client, so it must not hold a connection that others need
)

// Searchable is an argument for the search column, the only one that may be of a text type.
type Searchable string

// Querier runs statements, which mark their parameters with "?". An
// argument is nil, an int64, a [Searchable], or bytes as a []byte or a string. Keys
// and texts are stored as bytes, so that neither NUL nor a collation can matter.
type Querier interface {
	// Exec may hold the statement back, and report its failure from a later call.
	Exec(statement string, args ...any) error

	// Query calls each for every row. each must not use the transaction.
	Query(statement string, args []any, each func(Row) error) error
}

// Tx is a database transaction.
type Tx interface {
	Querier
	Commit() error

	// Close rolls back what was not committed.
	Close()
}

// Message is something published.
type Message struct {
	Topic string // with its namespace
	Body  []byte
	Gap   bool // stands for lost messages, of any topic
}

// Deliver hands the message to the subscribers in this process.
func (m Message) Deliver(hub *pubsub.Hub) {
	if m.Gap {
		hub.Gap()
	} else {
		hub.Publish(m.Topic, m.Body)
	}
}

// Row is one result. Its columns may be kept, but the row itself is reused.
type Row []driver.Value

func (r Row) value(column int) driver.Value {
	if r == nil {
		return nil
	}
	return r[column]
}

// Int returns a BIGINT column, with zero for NULL.
func (r Row) Int(column int) int64 {
	n, _ := r.value(column).(int64)
	return n
}

// Bytes returns a column of bytes, with nil for NULL.
func (r Row) Bytes(column int) []byte {
	if text, ok := r.value(column).(string); ok {
		return []byte(text)
	}
	data, _ := r.value(column).([]byte)
	return data
}

// Text is [Row.Bytes] as a string. Both drivers hand over a copy, which nothing modifies.
func (r Row) Text(column int) string {
	data := r.Bytes(column)
	return unsafe.String(unsafe.SliceData(data), len(data))
}

// Unavailable marks cause as a passing failure that applied nothing.
func Unavailable(cause error) error {
	return fmt.Errorf("%w: %w", storage.ErrUnavailable, cause)
}

// InDoubt marks cause as the loss of a commit's answer.
func InDoubt(cause error) error {
	return fmt.Errorf("%w: %w", storage.ErrInDoubt, cause)
}

// compact stands in for text where an index could not hold any length. Short
// texts stand for themselves, and are all shorter than a stand-in.
func compact(text string) string {
	const kept = 64
	if len(text) < kept+sha256.Size {
		return text
	}
	sum := sha256.Sum256([]byte(text))
	return text[:kept] + string(sum[:])
}
