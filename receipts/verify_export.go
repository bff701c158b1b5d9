package receipts

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/frontdesk/frontdesk/internal/textfile"
)

// ExportCheck says what to hold an export against.
type ExportCheck struct {
	// Keys must hold the chain's first key. Later ones may come from the chain's
	// own handovers.
	Keys JWKS

	// Checkpoint is a signed note from the line. When it is empty, nothing shows
	// whether receipts are missing from the end.
	Checkpoint string

	// AcceptBreaks lists the ids of keys that are known, from outside the chain,
	// to have replaced a lost one.
	AcceptBreaks []string

	// Progress, unless nil, is told from time to time how many receipts have passed.
	Progress func(receipts int64)
}

// Report is what an export was found to hold, up to the first failure.
type Report struct {
	Size       int64       // receipts that passed
	Hash       string      // of the last of them
	KeyID      string      // of the key that signs next
	Handovers  []Handover  // changes of key, breaks included
	Checkpoint *Checkpoint // set if one was given and holds

	// Superseded means that the key set tells of a later key than the export
	// does. The export is old, or was made with a retired key.
	Superseded bool
}

// Failure names the first receipt of an export that does not hold.
type Failure struct {
	Position int64  // counted from zero
	Line     int64  // of the file, counted from one
	ID       string // empty if it could not be read
	Err      error
}

func (f *Failure) Error() string {
	if f.ID == "" {
		return fmt.Sprintf("receipt %d, on line %d: %v", f.Position+1, f.Line, f.Err)
	}
	return fmt.Sprintf("receipt %d (%.40q), on line %d: %v", f.Position+1, f.ID, f.Line, f.Err)
}

func (f *Failure) Unwrap() error { return f.Err }

// VerifyExport checks what [Chain.Export] wrote, on every core, keeping about ten
// bytes of each receipt. One that does not hold is a [*Failure]. A chain that holds
// but for a lost key is checked to its end, and then fails with [ErrBreak].
func VerifyExport(ctx context.Context, export io.Reader, check ExportCheck) (Report, error) {
	ring, err := check.Keys.keyring()
	if err != nil {
		return Report{}, err
	}
	a := &audit{ring: ring, published: ring.handovers, ids: newIDSet()}
	if check.Checkpoint != "" {
		// Its signature waits for the end: the chain may yet name its key.
		if a.claim, err = parseCheckpoint(check.Checkpoint); err != nil {
			return Report{}, err
		}
	}
	if err := a.read(ctx, newLineReader(textfile.UTF8(export)), check.Progress); err != nil {
		return a.Report, err
	}
	err = a.conclude(check)
	return a.Report, err
}

// read has signatures checked in parallel, a bounded number of batches ahead of
// the walk along the chain.
func (a *audit) read(ctx context.Context, lines *lineReader, progress func(int64)) error {
	var workers sync.WaitGroup
	defer workers.Wait()
	ahead := 4 * runtime.GOMAXPROCS(0)
	var queue []*batch
	for queuedBytes, more := 0, true; ctx.Err() == nil; {
		for more && len(queue) < ahead && queuedBytes < ahead*batchBytes {
			next, ring := lines.next(), a.ring
			workers.Go(func() { next.check(ring, a.claim.Size > 0) })
			queue, queuedBytes, more = append(queue, next), queuedBytes+next.bytes, !next.last
		}
		oldest := queue[0]
		queue, queuedBytes = slices.Delete(queue, 0, 1), queuedBytes-oldest.bytes
		<-oldest.checked
		for i := range oldest.items {
			item := &oldest.items[i]
			if err := a.follow(item); err != nil {
				return &Failure{Position: a.Size, Line: item.line, ID: item.Payload.ID, Err: err}
			}
		}
		if progress != nil {
			progress(a.Size)
		}
		if oldest.last {
			return lines.err()
		}
	}
	return ctx.Err()
}
