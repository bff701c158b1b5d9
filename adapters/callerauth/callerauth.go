// Package callerauth finds out who is behind an HTTP request to a line: by its
// bearer token, by its signature, or by asking the host.
//
// Start with [New], and give the result to the line's handler.
package callerauth

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/origin"
)

// Config sets up an [Authenticator].
type Config struct {
	Origin string        // the line's, which is what a signature must name
	OAuth  *oauth.Server // nil accepts none of the line's own tokens
	Keys   *signed.Keys  // nil trusts no signature
	Host   Hook          // nil knows nobody
}

// Hook lets a host's own identity system verify a caller. It is asked about each
// request that carries neither a token of the line nor a signature that verifies
// it. The request's body has been read into body, and a request that a browser
// sent from another site comes without what the browser adds by itself: cookies,
// HTTP authentication such as Basic, and a client certificate.
//
// It returns the zero Subject for a caller that it does not know. An error that
// matches [agentline.ErrUnauthenticated] is a 401 whose text the caller reads;
// any other is a fault of the line.
type Hook func(r *http.Request, body []byte) (Subject, error)

// Subject is a caller that the host vouches for.
type Subject struct {
	ID     string // stable and never reused; receipts show it as "host:<ID>"
	Name   string // what the owner sees
	Vendor string // what the mandate knows it by
}

// Authenticator is safe for concurrent use.
type Authenticator struct {
	config   Config
	origin   origin.Origin
	sameSite http.CrossOriginProtection
}

// New checks config and returns an authenticator.
func New(config Config) (*Authenticator, error) {
	site, err := origin.Parse(config.Origin)
	if err != nil {
		return nil, fmt.Errorf("callerauth: %w", err)
	}
	return &Authenticator{config: config, origin: site}, nil
}

// Authenticate returns who sent r, or the zero identity for an anonymous caller.
// body is r's body, and resource the full URL of the endpoint that was called.
//
// An error that matches [agentline.ErrUnauthenticated] is for the caller to read.
// With [agentline.ErrOtherResource] the identity is returned too. Any other error
// is a fault of the line.
func (a *Authenticator) Authenticate(r *http.Request, body []byte, resource string) (agentline.Identity, error) {
	if len(r.Header["Authorization"]) > 1 {
		return agentline.Identity{}, refusef("the request has more than one Authorization header")
	}
	token, hasToken := httpx.Bearer(r)
	if a.config.OAuth != nil && oauth.IsAccessToken(token) {
		return a.config.OAuth.Verify(r.Context(), token, resource)
	}
	if !hasToken {
		if identity, err := a.bySignature(r, body); identity.ID != "" || err != nil {
			return identity, err
		}
	}
	identity, err := a.byHost(r, body)
	if hasToken && identity.ID == "" && err == nil {
		err = refusef("the bearer token is not one that this line issued")
	}
	return identity, err
}

// bySignature lets the headers pick the scheme, and never tries one after the other.
func (a *Authenticator) bySignature(r *http.Request, body []byte) (agentline.Identity, error) {
	switch {
	case a.config.Keys == nil:
		return agentline.Identity{}, nil
	case r.Header["Signature-Input"] != nil:
		return a.byMessageSignatures(r, body)
	case r.Header["Signature-Agent"] != nil:
		return a.byLineSignature(r, body)
	default:
		return agentline.Identity{}, nil
	}
}

func (a *Authenticator) byHost(r *http.Request, body []byte) (agentline.Identity, error) {
	if a.config.Host == nil {
		return agentline.Identity{}, nil
	}
	if a.sameSite.Check(r) != nil {
		r = withoutAmbientCredentials(r)
	}
	subject, err := a.config.Host(r, body)
	if subject.ID == "" || err != nil {
		return agentline.Identity{}, err
	}
	return agentline.Identity{ID: "host:" + subject.ID, Name: subject.Name, Vendor: subject.Vendor}, nil
}

// withoutAmbientCredentials drops what a browser adds by itself. The line answers
// any site, and these would let that site act as its visitor.
func withoutAmbientCredentials(r *http.Request) *http.Request {
	r = r.Clone(r.Context())
	r.Header.Del("Cookie")
	switch scheme, _, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.ToLower(scheme) {
	case "basic", "digest", "negotiate", "ntlm":
		r.Header.Del("Authorization")
	}
	if r.TLS != nil {
		state := *r.TLS
		state.PeerCertificates, state.VerifiedChains = nil, nil
		r.TLS = &state
	}
	return r
}

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", agentline.ErrUnauthenticated, fmt.Sprintf(format, args...))
}
