package storage

import (
	"context"
	"time"
)

// FeedbackStore is a [Store] that can also hold a feedback inbox.
type FeedbackStore interface {
	Store
	Feedback() FeedbackTable
}

// FeedbackTable holds the submissions of one inbox. Each read is one snapshot
// that blocks no writer, is exact, and sees every Update that has returned.
// Errors are those of [Store].
type FeedbackTable interface {
	// Update calls fn and commits its writes, atomically and durably, unless it
	// returns an error, which Update returns as it is. All of a table's updates
	// run one after another, across replicas, so ids commit in ascending order.
	// fn is bound by the rules of [Store.Update].
	//
	// What fn redacted or deleted is gone from the back end's files, as far as it
	// controls them, when Update returns. If an older snapshot still needs it,
	// Update returns promptly all the same, and it goes when that snapshot ends.
	Update(ctx context.Context, fn func(FeedbackTx) error) error

	Get(ctx context.Context, id int64, detail FeedbackDetail) (row FeedbackRow, found bool, err error)

	// Scan passes the selected rows to yield, until it returns false, in constant
	// memory however slow yield is. If the query asks for it, total counts the
	// rows that match the filter, whatever the cursor, the limit or yield say.
	// A back end that can no longer keep the snapshot ends with ErrUnavailable.
	Scan(ctx context.Context, query FeedbackQuery, yield func(FeedbackRow) bool) (total int64, err error)

	Stats(ctx context.Context, query FeedbackStatsQuery) (FeedbackStats, error)

	// Clusters sums up rows by fingerprint, by Open descending and then by LastID
	// descending. Rows without a fingerprint are in no cluster.
	Clusters(ctx context.Context, query FeedbackClusterQuery) ([]FeedbackCluster, error)

	Usage(ctx context.Context) (FeedbackUsage, error)
}

// FeedbackTx is a transaction on a [FeedbackTable]. Its reads see its own writes.
// A write to an id that does not exist does nothing.
type FeedbackTx interface {
	Get(id int64, detail FeedbackDetail) (row FeedbackRow, found bool, err error)

	// ByUID, ByKey and OpenTwin return an id, or zero if there is no such row.
	ByUID(uid [16]byte) (int64, error)
	ByKey(kind, key string) (int64, error)
	// OpenTwin looks among the unprocessed rows with this hash that were created
	// at or after since, for the latest CreatedAt and then the highest id.
	OpenTwin(hash [32]byte, since Instant) (int64, error)

	// Insert stores row under the id after LastID, and returns that id. The caller
	// has made sure that no row has its UID, nor its Kind and non-empty Key.
	Insert(row FeedbackRow) (int64, error)

	// LastID is the highest id ever used, even if its row was deleted.
	LastID() (int64, error)
	// SkipTo raises LastID to id if it is lower. A copy of a table keeps its ids
	// by calling it before each Insert and once at the end.
	SkipTo(id int64) error

	SetMark(id int64, mark FeedbackMark) error
	// Redact replaces the row with its [FeedbackRow.Tombstone].
	Redact(id int64, at Instant) error
	Delete(id int64) error
}

// FeedbackRow is one submission. Its strings may hold NUL and be megabytes long,
// and are unset when empty. Nobody modifies what a row points to.
type FeedbackRow struct {
	ID            int64
	UID           [16]byte
	Kind          string
	SchemaVersion int64
	Key           string
	Summary       string
	Machine       string
	Model         string
	Harness       string
	Project       string
	OccurredAt    Instant
	Context       []byte // JSON, kept byte for byte; nil if unset
	Payload       []byte // JSON, kept byte for byte
	ContentHash   [32]byte
	CreatedAt     Instant
	RedactedAt    Instant
	FeedbackMark

	// The rest is derived from the above, so that no back end parses JSON.

	Category, FixStatus, Origin *string // nil is no value, which "" is not
	Fingerprint                 int64   // shared by rows that are nearly the same; zero is none
	Search                      string  // what FeedbackFilter.Text looks in: valid UTF-8 without NUL
}

// FeedbackMark is a row's triage state. The zero value is an open row.
type FeedbackMark struct {
	ProcessedAt Instant
	Verdict     string
	Resolution  string
	Ref         string
	ProcessedBy string
}

// RedactedPayload is the payload of a tombstone.
const RedactedPayload = `{"redacted":true}`

// Tombstone returns the row without its content or anything derived from that.
func (r FeedbackRow) Tombstone(at Instant) FeedbackRow {
	r.Summary, r.Context, r.Payload, r.RedactedAt = "", nil, []byte(RedactedPayload), at
	r.Category, r.FixStatus, r.Origin, r.Fingerprint, r.Search = nil, nil, nil, 0, ""
	return r
}

// FeedbackDetail says how much of a row to read. What is not read is unset.
type FeedbackDetail int

// The details, from least to most.
const (
	WithoutPayload FeedbackDetail = iota // nor Search
	WithPayload                          // but without Search
	WithSearch                           // the whole row, as a copy of the table needs it
)

// In returns as much of a whole row as detail reads.
func (r FeedbackRow) In(detail FeedbackDetail) FeedbackRow {
	if detail < WithSearch {
		r.Search = ""
	}
	if detail < WithPayload {
		r.Payload = nil
	}
	return r
}

// FeedbackUsage is what a back end reports for metrics.
type FeedbackUsage struct {
	Bytes      int64 // size of the database with its log; zero if it has no files
	BusyWrites int64 // writes of this process that gave up on a locked database
}

// Instant counts microseconds from the day before 1 January of the year 1, UTC.
// Every date-time is therefore positive, and zero is free to mean unset.
type Instant int64

// InstantsPerDay is the length of a day. A multiple of it is a midnight in UTC.
const InstantsPerDay Instant = 24 * 60 * 60 * 1e6

const unixEpoch = 719163 * InstantsPerDay

// InstantOf returns t, rounded down to a microsecond.
func InstantOf(t time.Time) Instant { return Instant(t.UnixMicro()) + unixEpoch }

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.UnixMicro(int64(i - unixEpoch)).UTC() }

// Midnight returns the start of the instant's day in UTC.
func (i Instant) Midnight() Instant { return i - i%InstantsPerDay }
