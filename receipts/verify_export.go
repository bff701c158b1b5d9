package receipts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/mod/sumdb/tlog"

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

	// Superseded means that the key set tells of a change of key after the
	// export's end. The export is old, or was made with a retired key.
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

// VerifyExport checks what [Chain.Export] wrote, on every core and in bounded
// memory. A receipt that does not hold is a [*Failure]. A chain that holds but
// for a lost key is checked to its end, and then fails with [ErrBreak].
func VerifyExport(ctx context.Context, export io.Reader, check ExportCheck) (Report, error) {
	ring, err := check.Keys.keyring()
	if err != nil {
		return Report{}, err
	}
	a := &audit{ring: ring, published: ring.handovers}
	if check.Checkpoint != "" {
		// Its signature waits for the end: the chain may yet name its key.
		if a.claim, err = parseCheckpoint(check.Checkpoint); err != nil {
			return Report{}, err
		}
	}
	if err := a.read(ctx, newLineReader(textfile.UTF8(export)), check.Progress); err != nil {
		return a.Report, err
	}
	err = a.conclude(check.AcceptBreaks)
	return a.Report, err
}

// audit follows a chain in order.
type audit struct {
	Report
	ring      keyring
	published []Handover // by the key set
	claim     Checkpoint // not yet verified
	peaks     []tlog.Hash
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

func (a *audit) follow(item *item) error {
	if errors.Is(item.err, ErrUnknownKey) { // a handover just before it may have named the key
		item.err = a.ring.checkSignature(item.Signed)
	}
	if item.err != nil {
		return item.err
	}
	switch prev := item.Payload.Prev; {
	case a.Size == 0 && prev != nil:
		return fmt.Errorf("%w: it is not the first of its chain, so the export's start is missing or out of order", ErrBrokenLink)
	case a.Size > 0 && (prev == nil || *prev != a.Hash):
		return fmt.Errorf("%w: a receipt was removed, added, moved or replaced here", ErrBrokenLink)
	}
	if err := a.followKey(item.Signed); err != nil {
		return err
	}
	if a.Size < a.claim.Size {
		a.addLeaf(item.leaf)
	}
	a.Size, a.Hash = a.Size+1, item.Hash
	return nil
}

// followKey checks that signed's key was the chain's at that point.
func (a *audit) followKey(signed Signed) error {
	for _, h := range a.published {
		if h.Position == a.Size && h.Receipt.Hash != signed.Hash {
			cause := ErrFork
			if signed.KeyID == h.From.KeyID {
				cause = ErrRetiredKey
			}
			return fmt.Errorf("%w: the key set shows %s being replaced here, by another receipt", cause, h.From.KeyID)
		}
	}
	if !isHandover(signed.Payload.Action) {
		return a.expectKey(signed.KeyID)
	}
	h, err := signed.handover()
	if err != nil {
		return err
	}
	if err := a.expectKey(h.From.KeyID); err != nil {
		return err
	}
	if h.Position != a.Size || h.To.KeyID == a.KeyID || a.retired(h.To.KeyID) {
		return fmt.Errorf("%w: it changes the key at another position than its own, or to a key that was used before", ErrMalformed)
	}
	a.KeyID, a.Handovers, a.ring = h.To.KeyID, append(a.Handovers, h), a.ring.after(h)
	return nil
}

func (a *audit) expectKey(keyID string) error {
	switch {
	case a.Size == 0 || keyID == a.KeyID:
		a.KeyID = keyID
		return nil
	case a.retired(keyID):
		return fmt.Errorf("%w: %s had been replaced by then", ErrRetiredKey, keyID)
	default:
		return fmt.Errorf("%w: the chain's key is %s here, and it never handed over to %s", ErrUnknownKey, a.KeyID, keyID)
	}
}

func (a *audit) retired(keyID string) bool {
	return slices.ContainsFunc(a.Handovers, func(h Handover) bool { return h.From.KeyID == keyID })
}

// addLeaf keeps the roots of the tree's full subtrees, largest first.
func (a *audit) addLeaf(hash tlog.Hash) {
	for n := a.Size; n%2 == 1; n /= 2 {
		last := len(a.peaks) - 1
		hash, a.peaks = tlog.NodeHash(a.peaks[last], hash), a.peaks[:last]
	}
	a.peaks = append(a.peaks, hash)
}

func (a *audit) conclude(acceptedBreaks []string) error {
	a.Superseded = slices.ContainsFunc(a.published, func(h Handover) bool { return h.Position >= a.Size })
	if a.claim.Note != "" {
		if err := a.holdToCheckpoint(); err != nil {
			return err
		}
	} else if a.Size == 0 {
		return fmt.Errorf("%w: the export holds no receipts, and only a checkpoint could show that the line has none", ErrMalformed)
	}
	var breaks []error
	for _, h := range a.Handovers {
		if h.Lost && !slices.Contains(acceptedBreaks, h.To.KeyID) {
			breaks = append(breaks, h.breakError())
		}
	}
	return errors.Join(breaks...)
}

func (a *audit) holdToCheckpoint() error {
	checkpoint, err := a.ring.verifyCheckpoint(a.claim.Note)
	if err != nil {
		return err
	}
	if a.Size < checkpoint.Size {
		return fmt.Errorf("%w: the line signed for %d receipts, and the export ends after %d (unless it is older than the checkpoint)",
			ErrShortened, checkpoint.Size, a.Size)
	}
	// The peaks are exactly the hashes that tlog asks for, in its order.
	root, err := tlog.TreeHash(checkpoint.Size, tlog.HashReaderFunc(func([]int64) ([]tlog.Hash, error) { return a.peaks, nil }))
	if err != nil {
		return err
	}
	if root != checkpoint.Root {
		return fmt.Errorf("%w: the export's first %d receipts are not the ones that the checkpoint signs for", ErrFork, checkpoint.Size)
	}
	a.Checkpoint = &checkpoint
	return nil
}
