package receipts

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// Checkpoint is a line's signed statement of how many receipts it has issued and
// of the root of the RFC 6962 Merkle tree over them.
type Checkpoint struct {
	Log   string // from [LogName]
	Size  int64
	Root  tlog.Hash
	KeyID string
	Note  string // the statement itself: a signed note, to keep as it is
}

// LogName is the name under which the line at origin signs checkpoints, such as
// "shop.example/receipts".
func LogName(origin string) string {
	return strings.TrimPrefix(strings.TrimPrefix(origin, "https://"), "http://") + "/receipts"
}

// Checkpoint signs for every receipt committed so far, as the line at origin.
func (c *Chain) Checkpoint(ctx context.Context, origin string) (checkpoint Checkpoint, err error) {
	var key *Key
	err = c.withTree(ctx, func(t *tree) (err error) {
		key = t.key
		checkpoint, err = t.checkpoint(origin)
		return err
	})
	if err != nil {
		return Checkpoint{}, err
	}
	return c.sign(ctx, checkpoint, key)
}

func (t *tree) checkpoint(origin string) (Checkpoint, error) {
	root, err := tlog.TreeHash(t.size, t)
	return Checkpoint{Log: LogName(origin), Size: t.size, Root: root, KeyID: t.key.public.KeyID}, err
}

// sign remembers its last answer, so that readers cannot run up a KMS's bill.
func (c *Chain) sign(ctx context.Context, checkpoint Checkpoint, key *Key) (Checkpoint, error) {
	if last := c.lastCheckpoint.Load(); last != nil {
		if checkpoint.Note = last.Note; checkpoint == *last {
			return checkpoint, nil
		}
	}
	text := fmt.Sprintf("%s\n%d\n%s\n", checkpoint.Log, checkpoint.Size, checkpoint.Root)
	signed, err := note.Sign(&note.Note{Text: text}, noteSigner{ctx, checkpoint.Log, key})
	if err != nil {
		return Checkpoint{}, fmt.Errorf("receipts: signing a checkpoint: %w", err)
	}
	checkpoint.Note = string(signed)
	c.lastCheckpoint.Store(&checkpoint)
	return checkpoint, nil
}

type noteSigner struct {
	ctx  context.Context
	name string
	key  *Key
}

func (s noteSigner) Name() string                        { return s.name }
func (s noteSigner) Sign(message []byte) ([]byte, error) { return s.key.sign(s.ctx, message) }

// KeyHash is the signed-note format's id of an Ed25519 key.
func (s noteSigner) KeyHash() uint32 {
	sum := sha256.Sum256(slices.Concat([]byte(s.name+"\n\x01"), s.key.public.bytes()))
	return binary.BigEndian.Uint32(sum[:])
}

// NoteKey returns k in the form that transparency-log tools take, for the log
// that [LogName] names.
func (k JWK) NoteKey(log string) (string, error) { return note.NewEd25519VerifierKey(log, k.bytes()) }

// VerifyCheckpoint checks that one of keys signed a checkpoint while it was the
// chain's key. Line ends and blank lines around it do not matter. Whether its Log
// is the line that was asked is for the caller to check.
func VerifyCheckpoint(text string, keys JWKS) (Checkpoint, error) {
	ring, err := keys.keyring()
	if err != nil {
		return Checkpoint{}, err
	}
	return ring.verifyCheckpoint(text)
}

func (r keyring) verifyCheckpoint(text string) (Checkpoint, error) {
	checkpoint, err := parseCheckpoint(text)
	if err != nil {
		return Checkpoint{}, err
	}
	cause := ErrUnknownKey
	for _, key := range r.keys {
		err := checkpoint.openWith(key)
		if _, invalid := errors.AsType[*note.InvalidSignatureError](err); invalid {
			cause = ErrBadSignature
		}
		if err != nil {
			continue
		}
		if end, retired := r.retirement(key.KeyID); retired && checkpoint.Size > end.Position {
			return Checkpoint{}, fmt.Errorf("the checkpoint: %w: %s was replaced at receipt %d and cannot vouch for %d",
				ErrRetiredKey, key.KeyID, end.Position+1, checkpoint.Size)
		}
		checkpoint.KeyID = key.KeyID
		return checkpoint, nil
	}
	return Checkpoint{}, fmt.Errorf("the checkpoint: %w", cause)
}

func (c Checkpoint) openWith(key JWK) error {
	encoded, err := key.NoteKey(c.Log)
	if err != nil {
		return err
	}
	verifier, err := note.NewVerifier(encoded)
	if err != nil {
		return err
	}
	_, err = note.Open([]byte(c.Note), note.VerifierList(verifier))
	return err
}

// parseCheckpoint checks no signature.
func parseCheckpoint(text string) (Checkpoint, error) {
	lines := strings.Split(strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	const log, size, root, firstSignature = 0, 1, 2, 4
	if len(lines) > firstSignature && strings.HasPrefix(lines[len(lines)-1], "— ") {
		n, sizeErr := strconv.ParseUint(lines[size], 10, 62) // tlog's arithmetic needs a spare bit
		hash, rootErr := tlog.ParseHash(lines[root])
		if sizeErr == nil && rootErr == nil {
			return Checkpoint{Log: lines[log], Size: int64(n), Root: hash, Note: strings.Join(lines, "\n") + "\n"}, nil
		}
	}
	return Checkpoint{}, fmt.Errorf("%w: a checkpoint is UTF-8 text: a name, a size and a root hash, then a blank line and a signature that begins with \"—\"", ErrMalformed)
}
