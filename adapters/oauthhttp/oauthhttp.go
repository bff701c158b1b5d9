// Package oauthhttp serves a line's OAuth endpoints, its metadata documents, the
// consent page, and the owner's routes for consents, grants and trusted keys.
//
// Start with [New], and mount the result with [adapters.Mount].
package oauthhttp

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/linepath"
)

const (
	registerPath  = "/oauth/register"
	authorizePath = linepath.Authorize
	tokenPath     = linepath.Token
	revokePath    = "/oauth/revoke"
	consentPath   = "/consent"
)

// Config sets up the handler.
type Config struct {
	OAuth *oauth.Server // nil leaves out everything but the keys
	Keys  *signed.Keys  // nil leaves out /api/owner/keys

	// Owner guards the consent page and the owner's routes. Nil admits nobody.
	Owner adapters.Owner

	// SignInURL is where the consent page sends a visitor who is not the owner,
	// with the way back in the parameter "next". With none, it asks them to sign
	// in and reload.
	SignInURL string

	// Name is the line's, for the consent page and the metadata. Empty is "AgentLine".
	Name string

	// Limiter is the agents' budget, which registration and authorization share.
	// PublicLimiter is the one for documents, tokens and revocation, so that a busy
	// agent can still refresh. Unset, they are the defaults in package adapters.
	Limiter, PublicLimiter adapters.Limiter

	Logger *slog.Logger // nil discards
}

type handler struct {
	Config
	sameSite http.CrossOriginProtection
}

// New checks config and returns the handler.
func New(config Config) (adapters.Handler, error) {
	if config.OAuth == nil && config.Keys == nil {
		return nil, errors.New("oauthhttp: an OAuth server or Keys are required")
	}
	if config.Owner == nil {
		config.Owner = func(*http.Request) (string, bool) { return "", false }
	}
	config.Name = cmp.Or(config.Name, "AgentLine")
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Limiter, config.PublicLimiter = config.Limiter.OrDefault(), config.PublicLimiter.OrPublicDefault()
	h := &handler{Config: config}
	if config.OAuth == nil {
		return h.ownerAPI(), nil
	}

	router := &httpx.Router{}
	router.Handle(registerPath, httpx.CORS(h.endpoint(http.MethodPost, h.Limiter, h.register)))
	router.Handle(tokenPath, httpx.CORS(h.endpoint(http.MethodPost, h.PublicLimiter, h.token)))
	router.Handle(revokePath, httpx.CORS(h.endpoint(http.MethodPost, h.PublicLimiter, h.revoke)))
	router.Handle(authorizePath, h.endpoint(http.MethodGet, h.Limiter, h.authorize))
	router.HandleFunc("GET "+consentPath, h.showConsent)
	router.HandleFunc("POST "+consentPath, h.decideConsent)
	for _, part := range []adapters.Handler{config.PublicLimiter.Public(h.metadata()), h.ownerAPI()} {
		for _, route := range part.Routes() {
			router.Handle(route, part)
		}
	}
	return router, nil
}
