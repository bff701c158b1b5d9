package receipts

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

// Lock must be among the locks of every transaction that appends a receipt.
const Lock = "receipts"

const (
	headKey        = "receipts/head"
	firstKeyKey    = "receipts/first-key" // its JWK, which must outlive the private half
	chainPrefix    = "receipts/chain/"    // position: the signed receipt
	indexPrefix    = "receipts/id/"       // id: position
	handoverPrefix = "receipts/handover/" // position: a copy of a receipt that changed the key
)

var (
	// ErrNotFound means that no receipt has the id.
	ErrNotFound = errors.New("no such receipt")

	// ErrWrongKey means that the chain is signed with another key than the one given.
	ErrWrongKey = errors.New("receipts: the key is not the chain's current one")

	errDamaged = errors.New("receipts: the stored chain is damaged")
)

// Config sets up a [Chain].
type Config struct {
	Store storage.Store
	Key   *Key
	Now   func() time.Time // nil is time.Now
	Rand  io.Reader        // nil is crypto/rand
}

// Chain is one line's receipts. Any number of replicas may share it.
type Chain struct {
	store  storage.Store
	now    func() time.Time
	random io.Reader
	keys   signers

	tiling         chan struct{} // held while this process extends the tree
	lastCheckpoint atomic.Pointer[Checkpoint]
}

// Open returns the chain in config.Store, which may be empty. It fails with
// [ErrWrongKey] if the chain belongs to another key.
func Open(ctx context.Context, config Config) (*Chain, error) {
	c, err := newChain(config)
	if err != nil {
		return nil, err
	}
	if _, err := storage.Read(ctx, c.store, c.committed); err != nil {
		return nil, err
	}
	return c, nil
}

func newChain(config Config) (*Chain, error) {
	if config.Store == nil || config.Key == nil {
		return nil, errors.New("receipts: a Store and a Key are required")
	}
	c := &Chain{store: config.Store, now: config.Now, random: config.Rand, tiling: make(chan struct{}, 1)}
	if c.now == nil {
		c.now = time.Now
	}
	c.keys.start(config.Key)
	return c, nil
}

// Key returns the key that signs new receipts. It shows another process's
// rotation once [Chain.JWKS] or [Chain.Status] has been called.
func (c *Chain) Key() *Key { return c.keys.current.Load().key }

// Append signs draft as the chain's next receipt and returns its position,
// counted from zero. tx must hold [Lock]. Commit a draft only once: a chain that
// repeats an id does not verify.
func (c *Chain) Append(ctx context.Context, tx storage.Tx, draft Draft) (position int64, err error) {
	last, err := c.tip(tx)
	if err != nil {
		return 0, err
	}
	_, err = last.extend(ctx, tx, draft, last.key)
	return last.size, err
}

// Record is [Chain.Prepare] and then [Chain.Append]. It returns the receipt's id.
func (c *Chain) Record(ctx context.Context, tx storage.Tx, entry Entry) (id string, err error) {
	draft, err := c.Prepare(entry)
	if err != nil {
		return "", err
	}
	_, err = c.Append(ctx, tx, draft)
	return draft.ID, err
}

// tip is the end of the chain, and the key that signs the next receipt.
type tip struct {
	head
	key *Key
}

func (c *Chain) tip(r storage.Reader) (tip, error) {
	last, err := readHead(r)
	if err != nil {
		return tip{}, err
	}
	key, err := c.keys.of(last)
	return tip{last, key}, err
}

// committed is tip for a snapshot, which unlike a transaction can be believed.
func (c *Chain) committed(r storage.Reader) (tip, error) {
	last, err := c.tip(r)
	if err == nil {
		c.keys.adopt(last)
	}
	return last, err
}

// extend writes draft after t, and leaves the chain to successor.
func (t tip) extend(ctx context.Context, tx storage.Tx, draft Draft, successor *Key) (signed []byte, err error) {
	const envelope = 256 // more than everything around the draft
	signed = make([]byte, 0, len(draft.beforePrev)+len(draft.afterPrev)+envelope)
	signed = append(append(append(signed, beforeKeyID...), t.key.public.KeyID...), beforePayload...)
	payloadStart := len(signed)
	signed = append(signed, draft.beforePrev...)
	if t.size == 0 {
		signed = append(signed, "null"...)
	} else {
		signed = append(append(signed, '"'), draft.prevMark...)
		signed = append(base64.RawURLEncoding.AppendEncode(signed, t.hash[:]), '"')
	}
	signed = append(signed, draft.afterPrev...)
	signature, err := t.key.sign(ctx, signed[payloadStart:])
	if err != nil {
		return nil, err
	}
	signed = append(base64.RawURLEncoding.AppendEncode(append(signed, beforeSignature...), signature), afterSignature...)

	if t.size == 0 {
		if err := storage.Save(tx, firstKeyKey, t.key.public); err != nil {
			return nil, err
		}
	}
	ordinal := storage.Ordinal(t.size)
	tx.Put(chainPrefix+ordinal, signed)
	tx.Put(indexPrefix+draft.ID, []byte(ordinal))
	head{size: t.size + 1, hash: sha256.Sum256(signed), keyID: successor.public.KeyID}.write(tx)
	return signed, nil
}
