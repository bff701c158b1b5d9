// Package lineclient calls a line, and believes nothing that it cannot check.
//
// Start with [Dial], which verifies the line's documents and pins its key, and
// then [Client.Call], which waits out the owner's decision and verifies each
// receipt. Keep [Client.Pin] between runs to hold the line to its past. To be a
// verified caller, set Config.Signer or use [Client.SignIn].
package lineclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/receipts"
)

// Config sets up a [Client]. The zero value is an anonymous caller that trusts
// the key it first sees.
type Config struct {
	Pin   Pin
	Agent agentline.Claims // what the caller says about itself

	// Signer signs each request, for a line whose owner trusts the key.
	Signer *Signer

	// Session resumes an earlier [Client.SignIn]. SaveSession, unless nil, is given
	// each new one: a refresh token works once, and replaying it revokes the grant.
	Session     Session
	SaveSession func(Session) error

	// LockSession lets several clients share a saved session. It shuts the others
	// out until unlock, and returns the session as last saved. Nil means that this
	// client alone uses it.
	LockSession func(context.Context) (saved Session, unlock func(), err error)

	Transport http.RoundTripper // nil is http.DefaultTransport
	Timeout   time.Duration     // of one request; zero is DefaultTimeout

	Now   func() time.Time                           // nil is time.Now
	Sleep func(context.Context, time.Duration) error // between polls and retries; nil really waits
}

// Pin is what a caller remembers of a line. It holds no secret.
type Pin struct {
	KeyID      string `json:"keyId"`               // the line must sign with this key, or one that it handed over to
	Checkpoint string `json:"checkpoint,omitzero"` // the line's log must have grown from this one
}

// Client talks to one line. It is safe for concurrent use.
type Client struct {
	config   Config
	wire     *wire
	manifest dmi.Manifest
	endpoint string // A2A's
	tokens   tokens

	keys   atomic.Pointer[receipts.JWKS]
	latest atomic.Pointer[receipts.Checkpoint] // the largest seen; nil before the first
}

// Dial finds the line at the origin of lineURL, checks its key against
// config.Pin, and verifies its manifest, its agent card and its checkpoint.
func Dial(ctx context.Context, lineURL string, config Config) (*Client, error) {
	wire, err := newWire(lineURL, config)
	if err != nil {
		return nil, err
	}
	c := &Client{config: config, wire: wire}
	c.tokens.start(config.Session)
	if err := c.refreshKeys(ctx); err != nil {
		return nil, err
	}
	if err := c.acrossRotation(ctx, func(keys receipts.JWKS) error { return c.discover(ctx, keys.Keys[0]) }); err != nil {
		return nil, err
	}
	if config.Pin.Checkpoint != "" {
		pinned, err := receipts.VerifyCheckpoint(config.Pin.Checkpoint, c.Keys())
		if err != nil {
			return nil, fmt.Errorf("what was pinned: %w", err)
		}
		c.latest.Store(&pinned)
	}
	if c.keepsLog() || c.latest.Load() != nil { // a line cannot shed its past by no longer naming it
		if _, err := c.Checkpoint(ctx); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Client) discover(ctx context.Context, key receipts.JWK) error {
	manifest, err := c.wire.get(ctx, c.Origin()+dmi.ManifestPath)
	if err != nil {
		return err
	}
	if c.manifest, err = dmi.VerifyManifest(manifest, key); err != nil {
		return err
	}
	if line := c.manifest.Resource.Line; !c.wire.onOrigin(line) {
		return fmt.Errorf("%w: the manifest at %s is that of the line at %.200q; call that address if it is the one you mean", ErrOffOrigin, c.Origin(), line)
	}
	card, err := c.wire.get(ctx, c.Origin()+dmi.CardPath)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(c.manifest.Paths, func(path dmi.ExecutionPath) bool { return path.ID == "a2a" })
	if i < 0 {
		return errors.New("the line's manifest names no A2A endpoint")
	}
	c.endpoint = c.manifest.Paths[i].URL
	return dmi.VerifyCard(card, key)
}

// Origin is the only place that the client sends requests to.
func (c *Client) Origin() string { return c.wire.origin.String() }

// Manifest is the line's verified manifest, as of [Dial].
func (c *Client) Manifest() dmi.Manifest { return c.manifest }

// Keys are the line's keys that are linked to the pinned one, the current one first.
func (c *Client) Keys() receipts.JWKS { return *c.keys.Load() }

// Pin returns what the next [Dial] should hold the line to.
func (c *Client) Pin() Pin {
	pin := Pin{KeyID: c.Keys().Keys[0].KeyID}
	if latest := c.latest.Load(); latest != nil {
		pin.Checkpoint = latest.Note
	}
	return pin
}

// FetchKeys reads the key set at a URL or, given only an origin, that of the line there.
func FetchKeys(ctx context.Context, keysURL string, config Config) (receipts.JWKS, error) {
	wire, err := newWire(keysURL, config)
	if err != nil {
		return receipts.JWKS{}, err
	}
	if isBareOrigin(keysURL) {
		keysURL = wire.origin.String() + dmi.KeysPath
	}
	return getJSON[receipts.JWKS](ctx, wire, keysURL)
}

func (c *Client) refreshKeys(ctx context.Context) error {
	known, pinned := c.keys.Load(), c.config.Pin.KeyID
	if known != nil {
		pinned = known.Keys[0].KeyID
	}
	published, err := getJSON[receipts.JWKS](ctx, c.wire, c.Origin()+dmi.KeysPath)
	if err != nil {
		return err
	}
	if len(published.Keys) > 0 {
		pinned = cmp.Or(pinned, published.Keys[0].KeyID)
	}
	linked, err := published.Follow(pinned)
	if err != nil {
		return fmt.Errorf("the line's keys: %w", err)
	}
	c.keys.CompareAndSwap(known, &linked)
	return nil
}

// acrossRotation runs check again, with fresh keys, if it may have failed only
// because the line changed its key just then. A replica takes up to a second to
// publish a new one.
func (c *Client) acrossRotation(ctx context.Context, check func(receipts.JWKS) error) error {
	err := check(c.Keys())
	for _, pause := range []time.Duration{0, 1500 * time.Millisecond} {
		if !errors.Is(err, receipts.ErrUnknownKey) && !errors.Is(err, receipts.ErrRetiredKey) && !errors.Is(err, dmi.ErrBadSignature) {
			break
		}
		if err := c.wire.sleep(ctx, pause); err != nil {
			return err
		}
		if err = c.refreshKeys(ctx); err == nil {
			err = check(c.Keys())
		}
	}
	return err
}

// OriginOf is the origin that [Dial] takes from lineURL, spelled one way. It is
// the name to keep a [Pin] or a [Session] under.
func OriginOf(lineURL string) (string, error) {
	home, err := originOf(lineURL)
	return home.String(), err
}
