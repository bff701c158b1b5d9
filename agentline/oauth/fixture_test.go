package oauth_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline/internal/chaintest"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

const (
	issuer   = "https://line.example"
	mcp      = issuer + "/agentline/mcp"
	a2a      = issuer + "/agentline/a2a"
	callback = "https://agent.example/back"

	// The pair in RFC 7636 appendix B.
	verifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

type fixture struct {
	*oauth.Server
	t     testing.TB
	store *storagetest.Faulty
	chain *receipts.Chain
	clock *clocktest.Clock
}

func newFixture(t testing.TB, adjust ...func(*oauth.Config)) *fixture {
	f := &fixture{t: t, store: &storagetest.Faulty{Store: memory.New()}, clock: clocktest.New()}
	f.chain = chaintest.New(t, f.store)
	config := oauth.Config{Store: f.store, Chain: f.chain, Origin: issuer + "/", Now: f.clock.Now}
	for _, change := range adjust {
		change(&config)
	}
	var err error
	f.Server, err = oauth.New(config)
	require.NoError(t, err)
	return f
}

func (f *fixture) register(address string) string {
	client, err := f.Register(f.t.Context(), oauth.Registration{Name: "Scout", RedirectURIs: []string{callback}, Address: address})
	require.NoError(f.t, err)
	return client.ID
}

func authorization(clientID string) oauth.Authorization {
	return oauth.Authorization{ResponseType: "code", ClientID: clientID, RedirectURI: callback, CodeChallenge: challenge, CodeChallengeMethod: "S256"}
}

func (f *fixture) ask(request oauth.Authorization) string {
	consent, err := f.Authorize(f.t.Context(), request)
	require.NoError(f.t, err)
	return consent.ID
}

// approved returns the token request that redeems the code for an authorization.
func (f *fixture) approved(request oauth.Authorization) oauth.TokenRequest {
	return f.approve(f.ask(request), request)
}

func (f *fixture) approve(id string, request oauth.Authorization) oauth.TokenRequest {
	redirect, err := f.Approve(f.t.Context(), "ada", id, "acme")
	require.NoError(f.t, err)
	target, err := url.Parse(redirect)
	require.NoError(f.t, err)
	return oauth.TokenRequest{
		GrantType: oauth.AuthorizationCode, ClientID: request.ClientID, Code: target.Query().Get("code"),
		RedirectURI: request.RedirectURI, CodeVerifier: verifier,
	}
}

func (f *fixture) exchange(request oauth.TokenRequest) oauth.Tokens {
	f.t.Helper()
	tokens, err := f.Exchange(f.t.Context(), request)
	require.NoError(f.t, err)
	return tokens
}

func (f *fixture) signIn() (clientID string, tokens oauth.Tokens) {
	clientID = f.register("")
	return clientID, f.exchange(f.approved(authorization(clientID)))
}

func refresh(clientID string, tokens oauth.Tokens) oauth.TokenRequest {
	return oauth.TokenRequest{GrantType: oauth.RefreshToken, ClientID: clientID, RefreshToken: tokens.RefreshToken}
}

func (f *fixture) works(tokens oauth.Tokens, resource string) bool {
	_, err := f.Verify(f.t.Context(), tokens.AccessToken, resource)
	return err == nil
}

func (f *fixture) refused(request oauth.TokenRequest, code oauth.ErrorCode, cause string) {
	f.t.Helper()
	_, err := f.Exchange(f.t.Context(), request)
	assertRefusal(f.t, err, code, cause)
}

func assertRefusal(t testing.TB, err error, code oauth.ErrorCode, cause string) {
	t.Helper()
	var refusal *oauth.Error
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, code, refusal.Code)
	assert.Contains(t, refusal.Description, cause)
}

func (f *fixture) history() []string { return chaintest.History(f.t, f.chain) }
