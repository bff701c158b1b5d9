// Package signin signs in a line's owner, for hosts that have no sign-in of their
// own. Programs send the owner token as a bearer token. A browser gets a session
// cookie for that token, typed into a form, or for a single-use link. On http,
// where browsers send a cookie to every port of its host, the session also needs a
// key that only the line's own origin can hold.
//
// Start with [New], mount the result, and use [SignIn.Owner] as the line's
// [adapters.Owner].
package signin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/origin"
	"github.com/frontdesk/frontdesk/storage"
)

// The paths that a [SignIn] serves.
const (
	Path        = "/signin"  // takes the page to return to in the parameter "next"
	SignOutPath = "/signout" // takes a POST
)

// Identity is what receipts call the owner.
const Identity = "owner"

// Config sets up a [SignIn].
type Config struct {
	Store  storage.Store
	Origin string // the line's; with https the cookie is Secure
	Name   string // the line's, for the form; empty is "frontdesk"

	// Token is the owner's secret. Changing it ends every session and link, and an
	// empty one admits nobody.
	Token string

	// Home is the path where a browser goes once it is signed in. Empty is [Path],
	// which says so.
	Home string

	// CookiePaths are the parts of an http site that get the session cookie, and
	// must cover each page that asks [SignIn.Owner]. They keep this half of a session
	// from agents' callbacks on other ports. Nil, like an https origin, is the whole site.
	CookiePaths []string

	Proxies adapters.Proxies // nil trusts none
	Now     func() time.Time // nil is time.Now
	Rand    io.Reader        // nil is crypto/rand
	Logger  *slog.Logger     // nil discards
}

// SignIn is an [adapters.Handler]. Any number of replicas may share its store.
type SignIn struct {
	config   Config
	origin   origin.Origin
	token    *ownerToken
	router   httpx.Router
	sameSite http.CrossOriginProtection
}

// New checks config and returns the handler.
func New(config Config) (*SignIn, error) {
	if config.Store == nil {
		return nil, errors.New("signin: a Store is required")
	}
	site, err := origin.Parse(config.Origin)
	if err != nil {
		return nil, fmt.Errorf("signin: %w", err)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Home = cmp.Or(config.Home, Path)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s := &SignIn{config: config, origin: site, token: newOwnerToken(config.Token, config.Now)}
	s.router.HandleFunc("GET "+Path, s.show)
	s.router.Handle("POST "+Path, s.sameSite.Handler(http.HandlerFunc(s.submit)))
	s.router.Handle("POST "+SignOutPath, s.sameSite.Handler(http.HandlerFunc(s.signOut)))
	return s, nil
}

// Routes implements [adapters.Handler].
func (s *SignIn) Routes() []string { return s.router.Routes() }

func (s *SignIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	s.router.ServeHTTP(w, r)
}

// Owner is an [adapters.Owner]. It does not take a session cookie as proof for a
// change that another site asked for. A page that it refuses should redirect to
// [Path], which sends a signed-in browser straight back with what was missing.
func (s *SignIn) Owner(r *http.Request) (identity string, ok bool) {
	if guess, bearer := httpx.Bearer(r); bearer {
		ok, _ = s.token.try(s.config.Proxies.Address(r), guess)
	} else {
		// A page whose address lacked the key would have forms that do not work.
		keyless := !s.secure() && r.Method == http.MethodGet && originkey.InAddress(r) == ""
		ok = !keyless && s.sameSite.Check(r) == nil && s.hasSession(r)
	}
	if !ok {
		return "", false
	}
	return Identity, true
}
