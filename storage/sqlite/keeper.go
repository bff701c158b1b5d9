package sqlite

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frontdesk/frontdesk/storage/internal/pubsub"
)

const (
	keeperInterval = 250 * time.Millisecond

	// logWait is how long writers are held back for readers to leave the log.
	logWait = 50 * time.Millisecond

	// maxLog is passed only when readers overlap without a pause, which keeps
	// SQLite's own checkpoints from starting the log afresh.
	maxLog = 64 << 20
)

// keeper empties the log of erased text, and notices other processes' commits.
type keeper struct {
	db      *database
	hub     *pubsub.Hub
	dirty   atomic.Bool // the log may hold erased text
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func startKeeper(db *database, hub *pubsub.Hub) *keeper {
	k := &keeper{db: db, hub: hub}
	k.dirty.Store(db.logSize() > 0) // a crash may have come between an erasure and its scrub
	k.withWriter(k.watch)

	var ctx context.Context
	ctx, k.cancel = context.WithCancel(context.Background())
	k.running.Go(func() {
		for ticks := time.Tick(keeperInterval); ; {
			select {
			case <-ticks:
				k.withWriter(k.watch)
				k.tidyLog()
			case <-ctx.Done():
				return
			}
		}
	})
	return k
}

func (k *keeper) stop() {
	k.cancel()
	k.running.Wait()
}

// withWriter borrows the writer's connection between two commits. If that
// fails, the next tick tries again.
func (k *keeper) withWriter(fn func(*conn) error) {
	if c, err := k.db.writer.acquire(context.Background()); err == nil {
		k.db.writer.release(c, fn(c) == nil)
	}
}

// watch gives subscribers a gap when another process has committed, since its
// messages cannot reach them.
func (k *keeper) watch(c *conn) error {
	version, err := c.pragma("data_version")
	if err == nil && version != c.dataVersion {
		c.dataVersion = version
		k.hub.Gap()
	}
	return err
}

// tidyLog makes one attempt to empty the log, if there is a reason to.
func (k *keeper) tidyLog() {
	if k.dirty.Load() || k.db.logSize() > maxLog {
		k.withWriter(k.truncateLog)
	}
}

func (k *keeper) truncateLog(c *conn) error {
	if _, err := c.pragma(busyPragma(logWait)); err != nil {
		return err
	}
	busy, err := c.pragma("wal_checkpoint(TRUNCATE)")
	if err != nil {
		return err
	}
	if busy == 0 {
		k.dirty.Store(false)
	}
	_, err = c.pragma(busyPragma(busyTimeout))
	return err
}

func busyPragma(wait time.Duration) string {
	return fmt.Sprintf("busy_timeout(%d)", wait.Milliseconds())
}

// Scrub waits for readers to leave the log. If one stays, as a backup may, the
// keeper goes on trying.
func (db *database) Scrub() {
	k := db.keeper
	k.dirty.Store(true)
	deadline := time.Now().Add(busyTimeout)
	for k.tidyLog(); k.dirty.Load() && time.Now().Before(deadline); k.tidyLog() {
		time.Sleep(logWait)
	}
}

func (db *database) logSize() int64 { return fileSize(db.path + "-wal") }

func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
