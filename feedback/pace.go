package feedback

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/frontdesk/frontdesk/storage"
)

// A record may be tens of megabytes long, and a store cannot say so before it has
// read it. So the inbox notes the size of its largest, and takes any read to be as
// large. One that has never held a large record paces only its large pages.

const (
	// largeRead is the most that is read into memory unannounced.
	largeRead = 1 << 20

	largestRecordKey = "feedback/largest-record" // also the lock

	// maxTrialPages is how many pages are read unannounced at once. A store may
	// buffer megabytes of each.
	maxTrialPages = 8

	// sizeLifetime is how late a replica may learn of another's large record.
	sizeLifetime = storage.Instant(time.Second / time.Microsecond)

	exportWait = 2 * time.Minute
)

var errExportsBusy = fmt.Errorf("%w: other exports of large records are under way", storage.ErrUnavailable)

// sizes is what a process knows of the largest record, and the reads that it paces itself.
type sizes struct {
	largest         atomic.Int64 // zero if none is over largeRead
	readAt          atomic.Int64
	exports, trials *semaphore.Weighted
}

func newSizes() *sizes {
	return &sizes{exports: semaphore.NewWeighted(MaxRecordBytes), trials: semaphore.NewWeighted(maxTrialPages)}
}

// Paced returns the same inbox for a server that rations its memory. Before a method
// reads what may be over 1 MiB, it tells admit how many bytes, outside any
// transaction. admit may wait, or fail the method. Between the steps of work on a
// large body it is told zero, which is when most of that work's memory is garbage.
func (in *Inbox) Paced(admit func(bytes int) error) *Inbox {
	return &Inbox{shared: in.shared, access: in.access, admit: admit}
}

// pause comes after a step of work on that many bytes.
func (in *Inbox) pause(bytes int) {
	if in.admit != nil && bytes > largeRead {
		_ = in.admit(0) // nothing is asked for
	}
}

// admitRecord comes before reading a record of unknown size.
func (in *Inbox) admitRecord(ctx context.Context) error {
	if in.admit == nil {
		return nil
	}
	largest, err := in.largestRecord(ctx)
	if largest == 0 || err != nil {
		return err
	}
	return in.admit(int(largest))
}

func (in *Inbox) largestRecord(ctx context.Context) (int64, error) {
	now := in.now()
	if age := now - storage.Instant(in.sizes.readAt.Load()); age < 0 || age >= sizeLifetime {
		largest, err := storage.Read(ctx, in.config.Store, loadLargest)
		if err != nil {
			return 0, err
		}
		in.sizes.raise(largest)
		in.sizes.readAt.Store(int64(now))
	}
	return in.sizes.largest.Load(), nil
}

func loadLargest(r storage.Reader) (int64, error) {
	largest, _, err := storage.Load[int64](r, largestRecordKey)
	return largest, err
}

func (s *sizes) raise(size int64) {
	for known := s.largest.Load(); known < size && !s.largest.CompareAndSwap(known, size); {
		known = s.largest.Load()
	}
}

// announce comes before storing a record of that size.
func (in *Inbox) announce(ctx context.Context, size int) error {
	if size <= largeRead || int64(size) <= in.sizes.largest.Load() {
		return nil
	}
	largest, err := storage.Write(ctx, in.config.Store, []string{largestRecordKey}, func(tx storage.Tx) (int64, error) {
		largest, err := loadLargest(tx)
		if err != nil {
			return 0, err
		}
		largest = max(largest, int64(size))
		return largest, storage.Save(tx, largestRecordKey, largest)
	})
	if err == nil {
		in.sizes.raise(largest)
	}
	return err
}

// awaitExport lets fewer exports run at once the larger the records are. They have
// a queue of their own, since each holds a record for as long as its reader likes.
func (in *Inbox) awaitExport(ctx context.Context) (done func(), err error) {
	largest, err := in.largestRecord(ctx)
	if err != nil {
		return nil, err
	}
	weight := min(4*largest, MaxRecordBytes)
	patience, cancel := context.WithTimeout(ctx, exportWait)
	defer cancel()
	if in.sizes.exports.Acquire(patience, weight) != nil {
		return nil, cmp.Or(ctx.Err(), errExportsBusy)
	}
	return func() { in.sizes.exports.Release(weight) }, nil
}
