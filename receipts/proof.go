package receipts

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"
)

// ErrOutOfRange means that a proof was asked for sizes that the chain has not had.
var ErrOutOfRange = errors.New("no such sizes")

// InclusionProof shows that a receipt is under a checkpoint. It holds only
// hashes of the other receipts.
type InclusionProof struct {
	Position   int64       `json:"position"` // counted from zero
	Hashes     []tlog.Hash `json:"hashes"`
	Checkpoint string      `json:"checkpoint"`
}

// ConsistencyProof shows that the chain at one size is the start of the chain at another.
type ConsistencyProof struct {
	From   int64       `json:"from"`
	To     int64       `json:"to"`
	Hashes []tlog.Hash `json:"hashes"`
}

// ProveInclusion proves a receipt under a fresh checkpoint of the line at origin.
func (c *Chain) ProveInclusion(ctx context.Context, origin, id string) (InclusionProof, error) {
	var (
		proof      InclusionProof
		checkpoint Checkpoint
		key        *Key
	)
	err := c.withTree(ctx, func(t *tree) (err error) {
		if proof.Position, err = positionOf(t.reader, id); err != nil {
			return err
		}
		if proof.Hashes, err = tlog.ProveRecord(t.size, proof.Position, t); err != nil {
			return err
		}
		key = t.key
		checkpoint, err = t.checkpoint(origin)
		return err
	})
	if err != nil {
		return InclusionProof{}, err
	}
	checkpoint, err = c.sign(ctx, checkpoint, key)
	proof.Checkpoint = checkpoint.Note
	return proof, err
}

// ProveConsistency proves that the first from receipts are the start of the first to.
func (c *Chain) ProveConsistency(ctx context.Context, from, to int64) (ConsistencyProof, error) {
	proof := ConsistencyProof{From: from, To: to}
	err := c.withTree(ctx, func(t *tree) (err error) {
		if from < 0 || from > to || to > t.size {
			return fmt.Errorf("%w: they must keep to 0 <= from <= to <= %d", ErrOutOfRange, t.size)
		}
		if from > 0 { // everything extends an empty chain
			proof.Hashes, err = tlog.ProveTree(to, from, t)
		}
		return err
	})
	return proof, err
}

// VerifyInclusion checks a receipt's signature, and that it is under the proof's
// checkpoint. That checkpoint must be the current key's, so a stolen retired key
// cannot make up a receipt, whatever date it writes.
func VerifyInclusion(data []byte, proof InclusionProof, keys JWKS) (Signed, Checkpoint, error) {
	signed, ring, err := verifySignature(data, keys)
	if err != nil {
		return Signed{}, Checkpoint{}, err
	}
	checkpoint, err := ring.verifyCheckpoint(proof.Checkpoint)
	if err != nil {
		return Signed{}, Checkpoint{}, err
	}
	if _, retired := ring.retirement(checkpoint.KeyID); retired {
		return Signed{}, Checkpoint{}, fmt.Errorf("the proof's checkpoint: %w: ask the line for a new proof", ErrRetiredKey)
	}
	if end, retired := ring.retirement(signed.KeyID); retired && proof.Position >= end.signedCount() {
		return Signed{}, Checkpoint{}, fmt.Errorf("%w: %s was replaced at receipt %d", ErrRetiredKey, signed.KeyID, end.Position+1)
	}
	if tlog.CheckRecord(proof.Hashes, checkpoint.Size, checkpoint.Root, proof.Position, tlog.RecordHash(signed.Bytes)) != nil {
		return Signed{}, Checkpoint{}, ErrNotIncluded
	}
	return signed, checkpoint, nil
}

// VerifyConsistency checks that newer has only added receipts to older. Both
// must come from [VerifyCheckpoint] or [VerifyInclusion]. Checkpoints of one size
// need no proof.
func VerifyConsistency(older, newer Checkpoint, proof ConsistencyProof) error {
	switch {
	case newer.Size < older.Size:
		return fmt.Errorf("%w: the line signed for %d receipts, and now for %d", ErrShortened, older.Size, newer.Size)
	case older.Size > 0 && tlog.CheckTree(proof.Hashes, newer.Size, newer.Root, older.Size, older.Root) != nil:
		return fmt.Errorf("%w: its first %d receipts are not the ones that the line signed for earlier", ErrFork, older.Size)
	}
	return nil
}
