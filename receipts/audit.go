package receipts

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// audit follows a chain in order.
type audit struct {
	Report
	ring      keyring
	published []Handover // by the key set
	claim     Checkpoint // not yet verified
	ids       *idSet
	peaks     []tlog.Hash
}

func (a *audit) follow(item *item) error {
	if errors.Is(item.err, ErrUnknownKey) { // a handover just before it may have named the key
		item.err = a.ring.checkSignature(item.Signed)
	}
	link := a.Hash
	if item.Payload.Action == lostAction && a.Size > 0 {
		link = breakMark + link
		if errors.Is(item.err, ErrUnknownKey) { // it holds its own key, and conclude asks who vouches for that
			_, item.err = item.handover()
		}
	}
	if item.err != nil {
		return item.err
	}
	switch prev := item.Payload.Prev; {
	case a.Size == 0 && prev != nil:
		return fmt.Errorf("%w: it is not the first of its chain, so the export's start is missing or out of order", ErrBrokenLink)
	case a.Size > 0 && (prev == nil || *prev != link):
		return fmt.Errorf("%w: a receipt was removed, added, moved or replaced here", ErrBrokenLink)
	}
	if err := a.followKey(item.Signed); err != nil {
		return err
	}
	if !a.ids.add(item.Payload.ID) { // or each of two callers could be shown their own, with a true proof
		return ErrRepeatedID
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
	if end, retired := a.ring.retirement(h.From.KeyID); retired && end.Position != h.Position {
		return fmt.Errorf("%w: the key set shows %s being replaced at receipt %d, not here", ErrFork, h.From.KeyID, end.Position+1)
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

func (a *audit) conclude(check ExportCheck) error {
	a.Superseded = slices.ContainsFunc(a.published, func(h Handover) bool { return h.Position >= a.Size })
	if a.Size > 0 { // a key set need not carry its handovers
		current := check.Keys.Keys[0].KeyID
		a.Superseded = a.Superseded || current != a.KeyID && !a.retired(current)
	}
	if a.claim.Note != "" {
		if err := a.holdToCheckpoint(); err != nil {
			return err
		}
	} else if a.Size == 0 {
		return fmt.Errorf("%w: the export holds no receipts, and only a checkpoint could show that the line has none", ErrMalformed)
	}
	var breaks []error
	for _, h := range a.Handovers {
		if h.Lost && !slices.Contains(check.AcceptBreaks, h.To.KeyID) {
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
