package oauth_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/storage"
)

var redirectURIs = map[string]string{ // and why each is refused
	callback:                            "",
	"http://localhost:3000/cb?x=1":      "",
	"http://[::1]/":                     "",
	"cursor://anysphere.cursor-mcp/cb":  "",
	"vscode-insiders://extension/cb":    "",
	"http://agent.example/":             "only on localhost",
	"http://localhost.evil.example/":    "only on localhost",
	"https://agent.example/#":           "fragment",
	"https://bank.example@evil.example": "user name",
	"https://bank.example\\.evil/":      "backslashes",
	"https://bаnk.example/":             "ASCII",
	"https://b%D0%B0nk.example/":        "without escapes",
	"https:agent.example":               "needs a host",
	"javascript:alert(1)":               "scheme",
	"//agent.example/":                  "absolute",
	"":                                  "absolute",
}

func TestRedirectURIs(t *testing.T) {
	f := newFixture(t)
	for uri, cause := range redirectURIs {
		_, err := f.Register(t.Context(), oauth.Registration{RedirectURIs: []string{callback, uri}})
		if cause == "" {
			assert.NoError(t, err, uri)
		} else {
			assertRefusal(t, err, oauth.InvalidRedirectURI, cause)
		}
	}
	f = newFixture(t, func(c *oauth.Config) { c.RedirectSchemes = []string{} })
	_, err := f.Register(t.Context(), oauth.Registration{RedirectURIs: []string{"cursor://app/cb"}})
	assertRefusal(t, err, oauth.InvalidRedirectURI, "scheme")
}

// Whatever is asked for, the browser goes only to the host that was registered.
func FuzzRedirectURI(f *testing.F) {
	for uri := range redirectURIs {
		f.Add(uri, uri)
	}
	f.Add("http://127.0.0.1/cb", "http://127.0.0.1:80/cb")
	f.Fuzz(func(t *testing.T, registered, asked string) {
		line := newFixture(t)
		client, err := line.Register(t.Context(), oauth.Registration{RedirectURIs: []string{registered}})
		if err != nil {
			return
		}
		request := authorization(client.ID)
		request.RedirectURI = asked
		consent, err := line.Authorize(t.Context(), request)
		if err != nil {
			require.NotEqual(t, registered, asked)
			return
		}
		redirect, err := line.Deny(t.Context(), "ada", consent.ID)
		require.NoError(t, err)
		want, _ := url.Parse(registered)
		got, err := url.Parse(redirect)
		require.NoError(t, err)
		assert.Equal(t, []string{want.Scheme, want.Hostname(), want.Path}, []string{got.Scheme, got.Hostname(), got.Path})
	})
}

// A grant is bound only to the line or one of its endpoints, and only by a URL on its host.
func FuzzResource(f *testing.F) {
	for _, indicator := range []string{issuer + "/", mcp, "HTTPS://LINE.example:443/agentline/a2a/", issuer + "?/agentline/mcp", "https://line.example@evil.example"} {
		f.Add(indicator)
	}
	f.Fuzz(func(t *testing.T, indicator string) {
		line := newFixture(t)
		request := authorization(line.register(""))
		request.Resource = indicator
		consent, err := line.Authorize(t.Context(), request)
		if err != nil {
			assertRefusal(t, err, oauth.InvalidTarget, issuer)
		} else if indicator != "" {
			assert.Contains(t, []string{issuer, mcp, a2a}, consent.Resource)
			named, err := url.Parse(indicator)
			require.NoError(t, err)
			assert.Equal(t, "line.example", strings.ToLower(named.Hostname()))
		}
	})
}

func TestANameIsTidiedAndCutAtItsLimit(t *testing.T) {
	f := newFixture(t)
	for given, kept := range map[string]string{" ": "Unnamed agent", "Two\n lines": "Two lines", strings.Repeat("é", 81): strings.Repeat("é", 80)} {
		client, err := f.Register(t.Context(), oauth.Registration{Name: given, RedirectURIs: []string{callback}})
		require.NoError(t, err)
		assert.Equal(t, kept, client.Name)
	}
}

func (f *fixture) known(clientID string) bool {
	_, err := f.Authorize(f.t.Context(), authorization(clientID))
	return err == nil
}

func TestAFloodPastTheLimitOfClientsLocksNobodyOut(t *testing.T) {
	f := newFixture(t)
	granted, tokens := f.signIn()
	elsewhere, underWay := f.register("192.0.2.1"), f.register("192.0.2.2")
	consent := f.ask(authorization(underWay))
	for range oauth.MaxClients {
		f.register("192.0.2.2")
	}
	assert.True(t, f.known(elsewhere))
	assert.False(t, f.known(underWay))
	f.exchange(refresh(granted, tokens))

	tokens = f.exchange(f.approve(consent, authorization(underWay)))
	f.register("192.0.2.2")
	f.exchange(refresh(underWay, tokens))
	assert.Len(t, slices.DeleteFunc(f.records(), func(r storage.Record) bool { return !strings.HasPrefix(r.Key, "oauth/client/") }), oauth.MaxClients)
}

func TestTheLimitOfClientsRefusesOnlyWhileEachHoldsAGrant(t *testing.T) {
	f := newFixture(t)
	var clientID string
	var tokens oauth.Tokens
	for range oauth.MaxClients {
		clientID, tokens = f.signIn()
	}
	_, err := f.Register(t.Context(), oauth.Registration{RedirectURIs: []string{callback}})
	assertRefusal(t, err, oauth.SlowDown, "200 clients")

	require.NoError(t, f.Revoke(t.Context(), tokens.RefreshToken))
	first := f.register("")
	assert.False(t, f.known(clientID))

	f.clock.Advance(oauth.RefreshTokenLifetime)
	f.register("")
	assert.True(t, f.known(first), "clients of long ago make way before a newcomer does")
}
