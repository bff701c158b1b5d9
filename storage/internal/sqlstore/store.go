package sqlstore

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/internal/pubsub"
)

// ErrClosed is the answer of a store that was closed.
var ErrClosed = Unavailable(errors.New("the store is closed"))

// Store implements [storage.FeedbackStore] for one namespace.
type Store struct {
	dialect   Dialect
	hub       *pubsub.Hub
	namespace string

	// Where the database allows it these differ, so that a long import holds up no call.
	writer, feedbackWriter *writer

	longScans chan struct{} // holds a token for each
	snapshots *snapshots
}

var _ storage.FeedbackStore = (*Store)(nil)

// New starts the writer, which [Stop] ends, and returns the unnamed namespace.
// Subscribers wait on hub.
func New(dialect Dialect, hub *pubsub.Hub) *Store {
	s := &Store{dialect: dialect, hub: hub, longScans: make(chan struct{}, maxLongScans), snapshots: new(snapshots)}
	s.writer = startWriter(dialect, s.publish)
	s.feedbackWriter = s.writer
	if dialect.ParallelWrites() {
		s.feedbackWriter = startWriter(dialect, s.publish)
	}
	return s
}

// In returns another namespace of the same database.
func In(s *Store, namespace string) *Store {
	other := *s
	other.namespace = compact(namespace)
	return &other
}

// Stop waits for the commit under way, and fails later writes in every namespace.
func Stop(s *Store) {
	s.writer.stop()
	s.feedbackWriter.stop()
}

// View implements [storage.Store].
func (s *Store) View(ctx context.Context, fn func(storage.Reader) error) error {
	return s.read(ctx, Quick, func(tx Tx) error { return fn(table{tx, s.namespace}) })
}

func (s *Store) read(ctx context.Context, pace Pace, fn func(Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	tx, err := s.dialect.Read(ctx, pace)
	if err != nil {
		return err
	}
	defer tx.Close()
	return fn(tx)
}

// Update implements [storage.Store].
func (s *Store) Update(ctx context.Context, locks []string, fn func(storage.Tx) error) error {
	return s.write(ctx, locks, func(g *group) error {
		tx := &transaction{store: s, earlier: g.records(s.namespace)}
		if err := fn(tx); err != nil {
			return err
		}
		return tx.join(g)
	})
}

func (s *Store) write(ctx context.Context, locks []string, run func(*group) error) error {
	scoped := make([]string, len(locks))
	for i, lock := range locks {
		scoped[i] = s.scoped(lock)
	}
	return s.writer.submit(ctx, scoped, run)
}

// scoped keeps the name of a lock or a topic apart from those of other namespaces.
func (s *Store) scoped(name string) string {
	return scoped(s.namespace, name)
}

func scoped(namespace, name string) string {
	return strconv.Itoa(len(namespace)) + ":" + namespace + name
}

// DeleteExpired implements [storage.Store]. It works in short steps, so that
// other writes get their turn.
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	for more := true; more; {
		err := s.write(ctx, nil, func(g *group) (err error) {
			more, err = g.records(s.namespace).deleteExpired(now, s.dialect.SkipLocked())
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Publish implements [storage.Store].
func (s *Store) Publish(_ context.Context, topic string, message []byte) {
	s.publish([]Message{{Topic: s.scoped(topic), Body: message}})
}

func (s *Store) publish(messages []Message) {
	for _, message := range messages {
		message.Deliver(s.hub)
	}
	s.dialect.Broadcast(messages)
}

// Subscribe implements [storage.Store].
func (s *Store) Subscribe(ctx context.Context, topic string) <-chan []byte {
	return s.hub.Subscribe(ctx, s.scoped(topic))
}

// Ping reports whether the database can serve. While writes are failing, as on
// a full disk, it tries one of its own, so it also notices the recovery.
func (s *Store) Ping(ctx context.Context) error {
	for _, w := range []*writer{s.writer, s.feedbackWriter} {
		if w.failing.Load() {
			if err := w.submit(ctx, nil, probeWrite); err != nil {
				return err
			}
		}
	}
	return s.View(ctx, func(r storage.Reader) error {
		_, _, err := r.Get("")
		return err
	})
}

// probeWrite needs more room than an ordinary commit, so that Ping does not
// pass on the last few free pages. It leaves no row behind.
func probeWrite(g *group) error {
	filler := make([]byte, 256<<10)
	_, _ = rand.Read(filler) // PostgreSQL would compress zeros to nothing
	return errors.Join(
		g.Exec(`INSERT INTO frontdesk_probe (filler) VALUES (?)`, filler),
		g.Exec(`DELETE FROM frontdesk_probe`))
}
