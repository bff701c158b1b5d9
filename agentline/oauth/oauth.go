// Package oauth is a line's OAuth 2.1 grant logic: public clients that register
// themselves, the authorization code flow with PKCE, and rotating refresh tokens.
//
// Start with [New]. A client goes through [Server.Register], [Server.Authorize],
// the owner's [Server.Approve] and [Server.Exchange]; then [Server.Verify] turns
// its token into an identity. adapters/oauthhttp puts these on the wire.
package oauth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/frontdesk/frontdesk/internal/origin"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Scope is the only scope that a line grants.
const Scope = "agentline"

// How long things last.
const (
	ConsentLifetime      = 10 * time.Minute
	CodeLifetime         = 5 * time.Minute
	AccessTokenLifetime  = time.Hour
	RefreshTokenLifetime = 30 * 24 * time.Hour
)

// lock serialises every change to this package's records.
const lock = "oauth"

// Config sets up a [Server].
type Config struct {
	Store  storage.Store
	Chain  *receipts.Chain
	Origin string // the line's, such as "https://shop.example"; it is the issuer

	// RedirectSchemes are the private URI schemes that a client may register,
	// besides https and loopback http. Nil is cursor, vscode and vscode-insiders.
	RedirectSchemes []string

	// RefreshGrace is how long a spent refresh token still works, as long as its
	// successor is unused. With zero, any replay revokes the grant.
	RefreshGrace time.Duration

	// OnConsent runs in the transaction that opens a consent request, to queue
	// word of it for the owner. Nil queues nothing.
	OnConsent func(tx storage.Tx, c Consent) error

	Now  func() time.Time // nil is time.Now
	Rand io.Reader        // nil is crypto/rand
}

// Server is a line's authorization server. It is safe for concurrent use, and
// any number of replicas may share its store.
type Server struct {
	config Config
	issuer string
}

// New checks config and returns a server.
func New(config Config) (*Server, error) {
	if config.Store == nil || config.Chain == nil {
		return nil, errors.New("oauth: a Store and a Chain are required")
	}
	issuer, err := origin.Parse(config.Origin)
	if err != nil {
		return nil, fmt.Errorf("oauth: %w", err)
	}
	if config.RedirectSchemes == nil {
		config.RedirectSchemes = []string{"cursor", "vscode", "vscode-insiders"}
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Server{config: config, issuer: issuer.String()}, nil
}

// Issuer is the line's origin, spelled as it is in every document and redirect.
func (s *Server) Issuer() string { return s.issuer }

func (s *Server) now() time.Time { return s.config.Now().UTC() }

func (s *Server) past(deadline time.Time) bool { return !s.now().Before(deadline) }

// attested runs a transaction that may append a receipt.
func attested[T any](ctx context.Context, s *Server, fn func(storage.Tx) (T, error)) (T, error) {
	return storage.Write(ctx, s.config.Store, []string{lock, receipts.Lock}, fn)
}
