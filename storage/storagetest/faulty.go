package storagetest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/frontdesk/frontdesk/storage"
)

// Fault is one way in which a transaction can go wrong.
type Fault string

// The faults.
const (
	Unavailable Fault = "unavailable" // the function runs, nothing commits, and the error is ErrUnavailable
	CommitLost  Fault = "commit lost" // nothing commits, and the error is ErrInDoubt
	AnswerLost  Fault = "answer lost" // it commits, and the error is ErrInDoubt
	Repeated    Fault = "repeated"    // the function's first run is thrown away, and its second commits
)

// Faulty is a store that spoils one chosen Update, of records or of feedback.
type Faulty struct {
	storage.Store

	mu        sync.Mutex
	countdown int
	fault     Fault
}

// FailAt makes the nth Update from now meet fault. Zero calls it off.
func (f *Faulty) FailAt(n int, fault Fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.countdown, f.fault = n, fault
}

// Pending reports whether the chosen Update is still to come.
func (f *Faulty) Pending() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.countdown > 0
}

// EachFault runs scenario again and again, with each [Fault] in its first Update,
// then in its second, and so on until it has no more. The scenario sets itself up
// on a new Faulty, calls arm to start the count, acts, and checks what must hold
// whatever failed.
func EachFault(t *testing.T, scenario func(t *testing.T, arm func(*Faulty))) {
	for n, reached := 1, true; reached; n++ {
		for _, fault := range []Fault{Unavailable, CommitLost, AnswerLost, Repeated} {
			var store *Faulty
			t.Run(fmt.Sprintf("update %d %s", n, fault), func(t *testing.T) {
				scenario(t, func(f *Faulty) {
					store = f
					f.FailAt(n, fault)
				})
				if store == nil || n == 1 && store.Pending() {
					t.Error("the scenario made no Update on an armed store")
				}
			})
			if reached = store != nil && !store.Pending(); !reached {
				break
			}
		}
	}
}

// Update implements [storage.Store].
func (f *Faulty) Update(ctx context.Context, locks []string, fn func(storage.Tx) error) error {
	return spoil(f, fn, func(fn func(storage.Tx) error) error { return f.Store.Update(ctx, locks, fn) })
}

// Feedback implements [storage.FeedbackStore], which the wrapped store must be.
func (f *Faulty) Feedback() storage.FeedbackTable {
	return faultyTable{f.Store.(storage.FeedbackStore).Feedback(), f}
}

type faultyTable struct {
	storage.FeedbackTable
	faulty *Faulty
}

func (t faultyTable) Update(ctx context.Context, fn func(storage.FeedbackTx) error) error {
	return spoil(t.faulty, fn, func(fn func(storage.FeedbackTx) error) error { return t.FeedbackTable.Update(ctx, fn) })
}

func (f *Faulty) next() (fault Fault, due bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.countdown--
	return f.fault, f.countdown == 0
}

func spoil[Tx any](f *Faulty, fn func(Tx) error, update func(func(Tx) error) error) error {
	fault, due := f.next()
	if !due {
		return update(fn)
	}
	if fault == AnswerLost {
		if err := update(fn); err != nil {
			return err
		}
		return storage.ErrInDoubt
	}

	errUndo := errors.New("undo")
	err := update(func(tx Tx) error {
		if err := fn(tx); err != nil {
			return err
		}
		return errUndo
	})
	switch {
	case fault == Repeated:
		return update(fn)
	case fault == CommitLost && errors.Is(err, errUndo):
		return storage.ErrInDoubt
	default:
		return storage.ErrUnavailable
	}
}
