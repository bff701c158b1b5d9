// Package dmi builds, signs and verifies the documents through which agents find
// a line: its manifest, its A2A agent card, its descriptor and its keys.
//
// A line makes a [Publisher] and serves [Publisher.Documents]. A caller checks
// what it fetched with [VerifyManifest] and [VerifyCard].
package dmi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/linepath"
	"github.com/frontdesk/frontdesk/internal/origin"
	"github.com/frontdesk/frontdesk/receipts"
)

// The paths of a line, under its origin.
const (
	ManifestPath   = "/.well-known/dmi.json"
	CardPath       = "/.well-known/agent-card.json"
	DescriptorPath = "/.well-known/playbakk.json"
	KeysPath       = "/.well-known/playbakk/receipt-key.json"
	MCPPath        = linepath.MCP
	A2APath        = linepath.A2A

	MCPResourcePath = linepath.ResourceMetadata
	A2AResourcePath = MCPResourcePath + A2APath
)

// DefaultHandle is the handle of a line that was given none.
const DefaultHandle = "desk"

const (
	// recheckAfter bounds how long another replica's change goes unpublished here.
	recheckAfter = time.Second

	// rebuildAfter keeps the manifest's own timestamps as fresh as HTTP caches may keep it.
	rebuildAfter = 30 * time.Second
)

var validHandle = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Config sets up a [Publisher]. The documents name only what it says is attached.
type Config struct {
	Line   *agentline.Line
	Chain  *receipts.Chain
	Origin string
	Handle string // empty is DefaultHandle
	Name   string // empty is the handle

	OAuth       bool // the line runs an authorization server
	Signatures  bool // the line checks signed requests
	RequireAuth bool // anonymous callers are turned away
	Door        bool // /@handle is served
	Voice       []VoicePath

	Now func() time.Time // nil is time.Now
}

// Document is a discovery document, ready to serve.
type Document struct {
	Body []byte
	ETag string // the same on every replica
}

// Documents holds the four documents by their path. It must not be modified.
type Documents map[string]Document

// Publisher keeps a line's documents signed and current. It is safe for concurrent use.
type Publisher struct {
	config   Config
	host     string
	building sync.Mutex
	latest   atomic.Pointer[edition]
}

type edition struct {
	documents          Documents
	revision, keyID    string
	quietUntil         time.Time
	builtAt, checkedAt time.Time
}

// serves reports whether e's documents can stand in for next's.
func (e *edition) serves(next edition) bool {
	return e.revision == next.revision && e.keyID == next.keyID && e.quietUntil.Equal(next.quietUntil) && next.builtAt.Sub(e.builtAt) < rebuildAfter
}

// New checks config and returns a publisher. It does not touch the store.
func New(config Config) (*Publisher, error) {
	if config.Line == nil || config.Chain == nil {
		return nil, errors.New("dmi: a Line and a Chain are required")
	}
	home, err := origin.Parse(config.Origin)
	if err != nil {
		return nil, fmt.Errorf("dmi: %w", err)
	}
	config.Origin = home.String()
	config.Handle = cmp.Or(config.Handle, DefaultHandle)
	config.Name = cmp.Or(config.Name, config.Handle)
	if !validHandle.MatchString(config.Handle) {
		return nil, fmt.Errorf("dmi: the handle %q must be up to 64 letters, digits, '.', '_' or '-', and begin with a letter or digit", config.Handle)
	}
	if err := checkVoice(config.Voice); err != nil {
		return nil, fmt.Errorf("dmi: %w", err)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Publisher{config: config, host: home.Host}, nil
}

// Documents returns the current documents. They show a change made on this
// replica at once, and one made on another within a second.
func (p *Publisher) Documents(ctx context.Context) (Documents, error) {
	if latest := p.latest.Load(); p.fresh(latest) {
		return latest.documents, nil
	}
	p.building.Lock()
	defer p.building.Unlock()
	latest := p.latest.Load()
	if p.fresh(latest) {
		return latest.documents, nil
	}

	settings, err := p.config.Line.Settings(ctx)
	if err != nil {
		return nil, err
	}
	chain, err := p.config.Chain.Status(ctx) // which notices a rotation of the key
	if err != nil {
		return nil, err
	}
	now := p.config.Now().UTC()
	next := edition{revision: settings.Revision, keyID: chain.KeyID, builtAt: now, checkedAt: now}
	next.quietUntil, _ = settings.Presence.Quiet.Until(now)
	if latest != nil && latest.serves(next) {
		next.documents, next.builtAt = latest.documents, latest.builtAt
	} else if next.documents, err = p.build(ctx, settings, now); err != nil {
		return nil, err
	}
	p.latest.Store(&next)
	return next.documents, nil
}

func (p *Publisher) fresh(e *edition) bool {
	return e != nil && e.revision == p.config.Line.KnownRevision() && e.keyID == p.key().KeyID &&
		p.config.Now().Sub(e.checkedAt).Abs() < recheckAfter
}

func (p *Publisher) build(ctx context.Context, settings agentline.Settings, now time.Time) (Documents, error) {
	keys, err := p.config.Chain.JWKS(ctx)
	if err != nil {
		return nil, err
	}
	manifest, manifestErr := p.signedManifest(ctx, settings, now)
	card, cardErr := p.signedCard(ctx)
	descriptor, descriptorErr := document(p.descriptor())
	keySet, keysErr := document(keys)
	return Documents{ManifestPath: manifest, CardPath: card, DescriptorPath: descriptor, KeysPath: keySet},
		errors.Join(manifestErr, cardErr, descriptorErr, keysErr)
}

func document[T any](value T) (Document, error) {
	body, err := canonical.Marshal(value)
	return Document{Body: body, ETag: `"` + canonical.Hash(body)[:22] + `"`}, err
}

func (p *Publisher) url(path string) string { return p.config.Origin + path }

func (p *Publisher) key() receipts.JWK { return p.config.Chain.Key().Public() }

// door is empty if there is none.
func (p *Publisher) door() string {
	if !p.config.Door {
		return ""
	}
	return p.url("/@" + p.config.Handle)
}
