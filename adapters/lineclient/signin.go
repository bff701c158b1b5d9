package lineclient

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/origin"
)

// Consent sends the line's owner to authURL, and returns the query with which
// their browser then arrived at the redirect URL.
type Consent func(ctx context.Context, authURL string) (url.Values, error)

type serverMetadata struct {
	Issuer        string `json:"issuer"`
	Authorization string `json:"authorization_endpoint"`
	Token         string `json:"token_endpoint"`
	Registration  string `json:"registration_endpoint"`
}

// SignIn registers with the line and asks its owner for a grant, by OAuth's code
// flow with PKCE. From then on the client calls as a verified caller.
func (c *Client) SignIn(ctx context.Context, redirectURL string, consent Consent) error {
	if home := c.wire.origin; home.Scheme != "https" && !origin.IsLoopback(home.Host) {
		return fmt.Errorf("signing in at %s would send tokens in the clear; the line needs https", home)
	}
	server, err := getJSON[serverMetadata](ctx, c.wire, c.Origin()+"/.well-known/oauth-authorization-server")
	if err != nil {
		return fmt.Errorf("finding the line's authorization server: %w", err)
	}
	for _, named := range []string{server.Issuer, server.Authorization, server.Token, server.Registration} {
		if !c.wire.onOrigin(named) {
			return fmt.Errorf("%w: its authorization server names %.200q", ErrOffOrigin, named)
		}
	}
	session := Session{TokenURL: server.Token}
	if session.ClientID, err = c.register(ctx, server.Registration, redirectURL); err != nil {
		return fmt.Errorf("registering with the line: %w", err)
	}

	config := session.oauthConfig()
	config.Endpoint.AuthURL, config.RedirectURL, config.Scopes = server.Authorization, redirectURL, []string{oauth.Scope}
	state, verifier, resource := rand.Text(), oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", c.Origin())
	back, err := consent(ctx, config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), resource))
	switch {
	case err != nil:
		return err
	case back.Get("state") != state:
		return errors.New("the redirect answers another sign-in")
	case back.Has("error"):
		return fmt.Errorf("the sign-in was refused: %s", printable(back.Get("error")))
	case back.Get("iss") != server.Issuer: // RFC 9207
		return errors.New("the redirect comes from another authorization server")
	}
	return c.renew(ctx, func(ctx context.Context, _ Session) (Session, error) {
		token, err := config.Exchange(ctx, back.Get("code"), oauth2.VerifierOption(verifier), resource)
		return session.with(token, c.wire.now()), err
	})
}

func (c *Client) register(ctx context.Context, endpoint, redirectURL string) (clientID string, err error) {
	body, err := json.Marshal(struct {
		Name       string   `json:"client_name"`
		Redirects  []string `json:"redirect_uris"`
		AuthMethod string   `json:"token_endpoint_auth_method"`
	}{cmp.Or(c.config.Agent.Name, "frontdesk client"), []string{redirectURL}, "none"})
	if err != nil {
		return "", err
	}
	registered, err := decode[struct {
		ID string `json:"client_id"`
	}](c.wire.fetch(ctx, func() (*http.Request, error) { return newPost(endpoint, body) }))
	return registered.ID, err
}
