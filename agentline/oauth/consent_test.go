package oauth_test

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/storage"
)

func TestAuthorizationRequestsThatAreRefused(t *testing.T) {
	f := newFixture(t)
	right := authorization(f.register(""))
	for _, c := range []struct {
		change func(*oauth.Authorization)
		code   oauth.ErrorCode
		cause  string
	}{
		{func(a *oauth.Authorization) { a.ClientID = "pbk_nobody" }, oauth.InvalidClient, "client_id"},
		{func(a *oauth.Authorization) { a.RedirectURI = "" }, oauth.InvalidRequest, "redirect_uri"},
		{func(a *oauth.Authorization) { a.RedirectURI += "/.." }, oauth.InvalidRedirectURI, "registered"},
		{func(a *oauth.Authorization) { a.ResponseType = "" }, oauth.InvalidRequest, "response_type"},
		{func(a *oauth.Authorization) { a.ResponseType = "token" }, oauth.UnsupportedResponseType, "code"},
		{func(a *oauth.Authorization) { a.CodeChallenge += "\n" }, oauth.InvalidRequest, "code_challenge"},
		{func(a *oauth.Authorization) { a.CodeChallengeMethod = "plain" }, oauth.InvalidRequest, "S256"},
		{func(a *oauth.Authorization) { a.Scope = "agentline admin" }, oauth.InvalidScope, "'admin'"},
		{func(a *oauth.Authorization) { a.State = "\xff" }, oauth.InvalidRequest, "state"},
		{func(a *oauth.Authorization) { a.Resource = "https://other.example" }, oauth.InvalidTarget, issuer},
		{func(a *oauth.Authorization) { a.Resource = issuer + "/agentline" }, oauth.InvalidTarget, issuer},
		{func(a *oauth.Authorization) { a.Resource = issuer + "#" }, oauth.InvalidTarget, issuer},
		{func(a *oauth.Authorization) { a.Resource = "/agentline/mcp" }, oauth.InvalidTarget, issuer},
	} {
		wrong := right
		c.change(&wrong)
		_, err := f.Authorize(t.Context(), wrong)
		assertRefusal(t, err, c.code, c.cause)
	}
	right.Scope = "openid profile email offline_access"
	assert.Equal(t, oauth.Scope, f.exchange(f.approved(right)).Scope)
}

func TestOnlyALoopbackPortMayDiffer(t *testing.T) {
	f := newFixture(t)
	client, err := f.Register(t.Context(), oauth.Registration{RedirectURIs: []string{
		"http://localhost/cb", "http://127.0.0.1:1/cb", "http://[::1]:1/cb", callback, "cursor://app:1/cb",
	}})
	require.NoError(t, err)
	for uri, accepted := range map[string]bool{
		"http://localhost:5000/cb": true, "http://127.0.0.1:5000/cb": true, "http://127.0.0.1/cb": true, "http://[::1]:5000/cb": true,
		"cursor://app:1/cb": true, "cursor://app:2/cb": false, "https://agent.example:8443/back": false,
		"http://localhost:5000/other": false, "http://localhost:5000/cb?x": false, "http://localhost:1@evil.example/cb": false,
		"http://localhost:5000@localhost/cb": false,
	} {
		request := authorization(client.ID)
		request.RedirectURI = uri
		_, err := f.Authorize(t.Context(), request)
		assert.Equal(t, accepted, err == nil, uri)
	}
}

func TestADecisionIsMadeOnceAndCarriesStateAndIssuer(t *testing.T) {
	f := newFixture(t)
	client, err := f.Register(t.Context(), oauth.Registration{RedirectURIs: []string{callback + "?tenant=a%20b"}})
	require.NoError(t, err)
	request := authorization(client.ID)
	request.RedirectURI, request.State = client.RedirectURIs[0], "a&b=c d"
	id := f.ask(request)

	_, err = f.Approve(t.Context(), "ada", id, strings.Repeat("v", 65))
	require.ErrorIs(t, err, oauth.ErrInvalidVendor)
	redirect, err := f.Deny(t.Context(), "ada", id)
	require.NoError(t, err)
	assert.Equal(t, callback+"?tenant=a%20b&error=access_denied&iss="+url.QueryEscape(issuer)+"&state=a%26b%3Dc+d", redirect)
	_, err = f.Approve(t.Context(), "ada", id, "")
	assert.ErrorIs(t, err, oauth.ErrConsentNotFound)
	assert.Equal(t, []string{"ada oauth.consent DENY: denied by the owner"}, f.history())
}

func TestConsentsAreListedNewestFirstUntilTheirLimitOfTenMinutes(t *testing.T) {
	f := newFixture(t)
	request := authorization(f.register(""))
	expired := f.ask(request)
	f.clock.Advance(time.Second)
	first, second, third := f.ask(request), f.ask(request), f.ask(request)
	f.clock.Advance(10*time.Minute - time.Second)

	var listed []string
	for page := (storage.PageRequest{Limit: 2}); ; {
		consents, err := f.Consents(t.Context(), page)
		require.NoError(t, err)
		for _, consent := range consents.Items {
			listed = append(listed, consent.ID)
		}
		if page.Cursor = consents.Next; page.Cursor == "" {
			break
		}
	}
	assert.Equal(t, []string{third, second, first}, listed)
	_, err := f.Approve(t.Context(), "ada", expired, "")
	assert.ErrorIs(t, err, oauth.ErrConsentNotFound)
}

func TestTheConsentHookSharesTheTransaction(t *testing.T) {
	broken := errors.New("no queue")
	var seen oauth.Consent
	f := newFixture(t, func(c *oauth.Config) {
		c.OnConsent = func(_ storage.Tx, consent oauth.Consent) error { seen = consent; return broken }
	})
	_, err := f.Authorize(t.Context(), authorization(f.register("")))
	require.ErrorIs(t, err, broken)
	assert.Equal(t, "Scout", seen.ClientName)
	_, err = f.Consent(t.Context(), seen.ID)
	assert.ErrorIs(t, err, oauth.ErrConsentNotFound)
}

func TestAFloodOfRequestsPushesOutOnlyItsOwn(t *testing.T) {
	f := newFixture(t)
	elsewhere, nextDoor, flood := authorization(f.register("")), authorization(f.register("")), authorization(f.register(""))
	elsewhere.Address, nextDoor.Address, flood.Address = "192.0.2.1", "192.0.2.2", "192.0.2.2"
	far, near := f.ask(elsewhere), f.ask(nextDoor)
	for range oauth.MaxConsents {
		f.ask(flood)
	}
	size := len(f.records())
	for i := range 20 {
		flood.State = fmt.Sprint(i)
		f.ask(flood)
	}
	assert.Len(t, f.records(), size)
	f.exchange(f.approve(far, elsewhere))
	f.exchange(f.approve(near, nextDoor))
}
