package receipts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/storage"
)

// Lock must be among the locks of every transaction that appends a receipt.
const Lock = "receipts"

const (
	headKey     = "receipts/head"
	chainPrefix = "receipts/chain/" // position: the signed receipt
	indexPrefix = "receipts/id/"    // id: position
)

var (
	// ErrNotFound means that no receipt has the id.
	ErrNotFound = errors.New("no such receipt")

	// ErrWrongKey means that the chain is signed with another key than the one given.
	ErrWrongKey = errors.New("receipts: the key is not the chain's current one")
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
	key    *Key
	now    func() time.Time
	random io.Reader
}

type head struct {
	Size  int64  `json:"size"`
	Hash  string `json:"hash"`
	KeyID string `json:"keyId"`
}

// Open returns the chain in config.Store, which may be empty. It fails with
// [ErrWrongKey] if the chain belongs to another key.
func Open(ctx context.Context, config Config) (*Chain, error) {
	if config.Store == nil || config.Key == nil {
		return nil, errors.New("receipts: a Store and a Key are required")
	}
	c := &Chain{store: config.Store, key: config.Key, now: config.Now, random: config.Rand}
	if c.now == nil {
		c.now = time.Now
	}
	if _, err := storage.Read(ctx, c.store, c.head); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Chain) head(r storage.Reader) (head, error) {
	current, found, err := storage.Load[head](r, headKey)
	if found && current.KeyID != c.key.public.KeyID {
		err = fmt.Errorf("%w: the chain has %s, and this is %s", ErrWrongKey, current.KeyID, c.key.public.KeyID)
	}
	return current, err
}

// Key returns the key that signs new receipts.
func (c *Chain) Key() *Key { return c.key }

// JWKS returns every public key that the chain's receipts are signed with, the current one first.
func (c *Chain) JWKS(context.Context) (JWKS, error) {
	return JWKS{Keys: []JWK{c.key.public}}, nil
}

// Draft is a receipt that lacks only its place in the chain.
type Draft struct {
	ID                    string
	beforePrev, afterPrev []byte // the canonical payload on either side of prev's value
}

// Prepare does the part of writing a receipt that needs no lock.
func (c *Chain) Prepare(entry Entry) (Draft, error) {
	id := ids.New(c.random, idPrefix, idLength)
	at := c.now().UTC().Format("2006-01-02T15:04:05.000Z")
	payload, err := canonical.Marshal(Payload{Version: version, ID: id, At: at, Entry: entry})
	if err != nil {
		return Draft{}, fmt.Errorf("receipts: encoding %s: %w", entry.Action, err)
	}
	// Only strings sort before prev, and no string holds a bare quote.
	const member = `,"prev":`
	value := bytes.Index(payload, []byte(member)) + len(member)
	return Draft{ID: id, beforePrev: payload[:value], afterPrev: payload[value+len("null"):]}, nil
}

// Append signs draft as the chain's next receipt and returns its position,
// counted from zero. tx must hold [Lock].
func (c *Chain) Append(ctx context.Context, tx storage.Tx, draft Draft) (position int64, err error) {
	last, err := c.head(tx)
	if err != nil {
		return 0, err
	}
	prev := "null"
	if last.Size > 0 {
		prev = `"` + last.Hash + `"`
	}
	payload := slices.Concat(draft.beforePrev, []byte(prev), draft.afterPrev)
	signature, err := c.key.Sign(ctx, payload)
	if err != nil {
		return 0, err
	}
	keyID := c.key.public.KeyID
	signed := slices.Concat([]byte(`{"keyId":"`+keyID+`","payload":`), payload, []byte(`,"signature":"`+signature+`"}`))

	ordinal := storage.Ordinal(last.Size)
	tx.Put(chainPrefix+ordinal, signed)
	tx.Put(indexPrefix+draft.ID, []byte(ordinal))
	return last.Size, storage.Save(tx, headKey, head{Size: last.Size + 1, Hash: canonical.Hash(signed), KeyID: keyID})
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
