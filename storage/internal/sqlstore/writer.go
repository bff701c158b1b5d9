package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/frontdesk/frontdesk/storage"
)

// maxGroup bounds how long the first job of a group waits for the last.
const maxGroup = 256

// ErrRetry marks a failure of a whole group that running it again should cure,
// such as a deadlock or a connection that died while idle.
var ErrRetry = errors.New("transaction aborted")

// ErrUnreachable marks a failure that is no job's fault, so that trying them
// apart would only make their callers wait.
var ErrUnreachable = errors.New("no answer")

// job is one caller's share of a group.
type job struct {
	locks   []string
	run     func(*group) error
	claimed atomic.Bool // by the writer to run it, or by the caller to withdraw it
	done    chan struct{}

	answered bool
	err      error
	unwind   func() // repeats run's panic or Goexit on the caller's goroutine
}

// writer runs the jobs that are waiting in one transaction, with one sync.
type writer struct {
	dialect Dialect
	publish func([]Message)
	failing atomic.Bool // the last attempt to write found the database unavailable
	working sync.Mutex  // held for the length of each transaction

	mu      sync.Mutex
	arrived sync.Cond
	queue   []*job
	closed  bool
	stopped chan struct{}
}

func startWriter(dialect Dialect, publish func([]Message)) *writer {
	w := &writer{dialect: dialect, publish: publish, stopped: make(chan struct{})}
	w.arrived.L = &w.mu
	go w.serve(nil)
	return w
}

func (w *writer) stop() {
	w.mu.Lock()
	w.closed = true
	w.arrived.Signal()
	w.mu.Unlock()
	<-w.stopped
}

// pause waits for the transaction under way, and lets no other begin until resume.
func (w *writer) pause() (resume func()) {
	w.working.Lock()
	return w.working.Unlock
}

// submit returns the job's real outcome. ctx can withdraw it only until it starts.
func (w *writer) submit(ctx context.Context, locks []string, run func(*group) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{locks: locks, run: run, done: make(chan struct{})}
	w.mu.Lock()
	if w.closed {
		w.mu.Unlock()
		return ErrClosed
	}
	w.queue = append(w.queue, j)
	w.mu.Unlock()
	w.arrived.Signal()

	select {
	case <-j.done:
	case <-ctx.Done():
		if j.claimed.CompareAndSwap(false, true) {
			return ctx.Err()
		}
		<-j.done
	}
	if j.unwind != nil {
		j.unwind()
	}
	return j.err
}

// take claims the next group. It reports false once the writer is closed and idle.
func (w *writer) take() ([]*job, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) == 0 {
		if w.closed {
			return nil, false
		}
		w.arrived.Wait()
	}
	return w.claim(min(len(w.queue), maxGroup)), true
}

func (w *writer) takeWaiting() []*job {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.claim(len(w.queue))
}

// claim removes jobs from the front of the queue, and returns those not withdrawn.
func (w *writer) claim(count int) []*job {
	jobs := w.queue[:count:count]
	w.queue = slices.Clone(w.queue[count:])
	return slices.DeleteFunc(jobs, func(j *job) bool { return !j.claimed.CompareAndSwap(false, true) })
}

// serve commits jobs, and then whatever arrives.
func (w *writer) serve(jobs []*job) {
	defer func() {
		if jobs != nil { // one of them called Goexit, as a failed test does
			go w.serve(slices.DeleteFunc(jobs, func(j *job) bool { return j.answered }))
		}
	}()
	for more := true; more; jobs, more = w.take() {
		if len(jobs) > 0 {
			w.commit(jobs)
		}
	}
	close(w.stopped)
}

// commit runs jobs and answers their callers.
func (w *writer) commit(jobs []*job) {
	const attempts = 3
	begun, err := w.attempt(jobs)
	for i := 1; i < attempts && errors.Is(err, ErrRetry); i++ {
		begun, err = w.attempt(jobs)
	}
	if !begun {
		// Those behind would each sit out the same timeout, one group after another.
		jobs = append(slices.Clip(jobs), w.takeWaiting()...)
	}
	inDoubt := errors.Is(err, storage.ErrInDoubt)
	if err != nil && begun && len(jobs) > 1 && !inDoubt && !errors.Is(err, ErrUnreachable) {
		// One job may be to blame, for instance by being too large for the disk.
		w.commit(jobs[:len(jobs)/2])
		w.commit(jobs[len(jobs)/2:])
		return
	}
	if errors.Is(err, errSpoiled) {
		err = nil // the job has its own answer
	}
	for _, j := range jobs {
		if inDoubt && j.err != nil {
			// It wrote nothing, but its refusal may rest on the writes in doubt.
			j.err = Unavailable(errors.New("an earlier commit's answer was lost"))
		} else if err != nil {
			j.err = err
		}
		j.answered, j.run = true, nil // or an idle writer would keep all that it refers to
		close(j.done)
	}
}

// attempt runs jobs in one transaction, and returns the failure of that as a whole.
func (w *writer) attempt(jobs []*job) (begun bool, err error) {
	var locks []string
	for _, j := range jobs {
		locks = append(locks, j.locks...)
	}
	slices.Sort(locks)
	w.working.Lock()
	defer w.working.Unlock()
	tx, err := w.dialect.Write(slices.Compact(locks))
	if err != nil {
		w.failing.Store(true)
		return false, err
	}
	defer tx.Close()

	g := &group{tx: tx, dialect: w.dialect}
	for _, j := range jobs {
		if j.unwind == nil && g.err == nil {
			j.call(g)
		}
	}
	err = g.commit()
	if !errors.Is(err, errSpoiled) && (err != nil || g.wrote) {
		w.failing.Store(errors.Is(err, storage.ErrUnavailable))
	}
	switch {
	case len(g.outbox) == 0:
	case err == nil:
		w.publish(g.outbox)
	case errors.Is(err, storage.ErrInDoubt):
		w.publish([]Message{{Gap: true}})
	}
	return true, err
}

func (j *job) call(g *group) {
	j.unwind = runtime.Goexit
	defer func() {
		if value := recover(); value != nil {
			if fault, ok := value.(runtime.Error); ok {
				value = fmt.Errorf("%w\n\n%s", fault, debug.Stack()) // nothing else says where it began
			}
			j.unwind = func() { panic(value) }
		}
	}()
	j.err = j.run(g)
	j.unwind = nil
}
