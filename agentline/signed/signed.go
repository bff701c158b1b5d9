// Package signed keeps the operator keys that a line's owner trusts, and accepts
// each signature made with one of them once.
//
// Start with [New] and [Keys.Trust]. adapters/callerauth reads signatures from
// HTTP requests and hands them to [Keys.Find] and [Keys.Verify].
package signed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudflare/circl/sign/ed25519"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Window is how far a signature's time of creation may be from the line's clock.
const Window = 300 * time.Second

const (
	seenPrefix = "signed/seen/" // digest of a signature: nothing

	// seenMargin keeps a signature on record while a replica with a slower clock
	// might still accept it.
	seenMargin = 5 * time.Minute
)

// Config sets up [Keys].
type Config struct {
	Store storage.Store
	Chain *receipts.Chain
	Now   func() time.Time // nil is time.Now
}

// Keys is the set of keys that the owner trusts. It is safe for concurrent use,
// and any number of replicas may share its store.
type Keys struct {
	config Config
}

// New checks config and returns the keys in its store.
func New(config Config) (*Keys, error) {
	if config.Store == nil || config.Chain == nil {
		return nil, errors.New("signed: a Store and a Chain are required")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Keys{config: config}, nil
}

// Signature is an Ed25519 signature on a request.
type Signature struct {
	Message    []byte // the bytes that were signed, which must include Created
	Value      []byte
	Created    time.Time
	Expires    time.Time // zero is none
	CoversBody bool
}

// Verify checks a signature against a key from [Keys.Find], and records that it
// was used. A bad, stale or replayed one matches [agentline.ErrUnauthenticated].
// A good one that leaves the body open gives the zero identity, unless the owner
// allowed that for the key.
func (k *Keys) Verify(ctx context.Context, key Key, signature Signature) (agentline.Identity, error) {
	if err := check(key, signature, k.config.Now()); err != nil {
		return agentline.Identity{}, err
	}
	seen := seenPrefix + storage.Digest(string(signature.Value))
	err := k.config.Store.Update(ctx, []string{seen}, func(tx storage.Tx) error {
		_, used, err := tx.Get(seen)
		if used {
			return refusal("the signature was already used; sign each request anew, with a JSON-RPC id of its own")
		}
		tx.PutUntil(seen, []byte{}, signature.Created.Add(Window+seenMargin))
		return err
	})
	if err != nil || !signature.CoversBody && !key.AllowUnsignedBody {
		return agentline.Identity{}, err
	}
	return key.identity(), nil
}

func check(key Key, signature Signature, now time.Time) error {
	now = now.Truncate(time.Second) // a signature's times are whole seconds
	public, err := publicKey(key.JWK)
	switch {
	case err != nil:
		return err
	case now.Sub(signature.Created).Abs() > Window:
		return refusal(fmt.Sprintf("the signature's time is more than %.0f seconds from the line's, which is %d", Window.Seconds(), now.Unix()))
	case !signature.Expires.IsZero() && now.After(signature.Expires):
		return refusal("the signature has expired")
	case !ed25519.Verify(public, signature.Message, signature.Value):
		return refusal("the signature does not match the request and the key")
	}
	return nil
}

func refusal(why string) error { return fmt.Errorf("%w: %s", agentline.ErrUnauthenticated, why) }
