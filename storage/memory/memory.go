// Package memory is a store that lives and dies with the process, for tests and
// trials. Start with [New].
package memory

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/internal/pubsub"
)

// Store implements [storage.Store].
type Store struct {
	writer     sync.Mutex // one writer at a time honours every lock
	committed  atomic.Pointer[records]
	hub        pubsub.Hub
	namespaces *sync.Map // name to *Store, shared by all of them
}

var _ storage.Store = (*Store)(nil)

// New returns an empty store.
func New() *Store {
	return (&Store{namespaces: &sync.Map{}}).Namespace("")
}

// Namespace returns the store of another line. The one from [New] has the empty name.
func (s *Store) Namespace(name string) *Store {
	fresh := &Store{namespaces: s.namespaces}
	fresh.committed.Store(&records{})
	store, _ := s.namespaces.LoadOrStore(name, fresh)
	return store.(*Store)
}

// View implements [storage.Store].
func (s *Store) View(ctx context.Context, fn func(storage.Reader) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return fn(s.committed.Load())
}

// Update implements [storage.Store].
func (s *Store) Update(ctx context.Context, _ []string, fn func(storage.Tx) error) error {
	return s.update(ctx, func(tx *transaction) error { return fn(tx) })
}

func (s *Store) update(ctx context.Context, fn func(*transaction) error) error {
	s.writer.Lock()
	defer s.writer.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	tx := &transaction{records: s.committed.Load().fork()}
	if err := fn(tx); err != nil {
		return err
	}
	if tx.err != nil {
		return tx.err
	}
	s.committed.Store(tx.records)
	for _, published := range tx.outbox {
		s.hub.Publish(published.topic, published.message)
	}
	return nil
}

// DeleteExpired implements [storage.Store].
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	return s.update(ctx, func(tx *transaction) error {
		s.committed.Load().expiries.Scan(func(key string, expiry time.Time) bool {
			if !expiry.After(now) {
				tx.Delete(key)
			}
			return true
		})
		return nil
	})
}

// Publish implements [storage.Store].
func (s *Store) Publish(_ context.Context, topic string, message []byte) {
	s.hub.Publish(topic, message)
}

// Subscribe implements [storage.Store].
func (s *Store) Subscribe(ctx context.Context, topic string) <-chan []byte {
	return s.hub.Subscribe(ctx, topic)
}
