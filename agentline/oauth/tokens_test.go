package oauth_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/storage"
)

func TestATokenProvesItsClientUntilTheOwnerRevokesIt(t *testing.T) {
	f := newFixture(t)
	clientID, tokens := f.signIn()
	identity, err := f.Verify(t.Context(), tokens.AccessToken, mcp)
	require.NoError(t, err)
	grants, err := f.Grants(t.Context(), storage.PageRequest{})
	require.NoError(t, err)
	require.Len(t, grants.Items, 1)
	assert.Equal(t, agentline.Identity{ID: "oauth:" + clientID, Name: "Scout", Vendor: "acme", Credential: grants.Items[0].ID}, identity)
	standing := func() bool {
		stands, err := storage.Read(t.Context(), f.store, func(r storage.Reader) (bool, error) { return f.Standing(r, identity) })
		require.NoError(t, err)
		return stands
	}
	assert.True(t, standing())

	_, err = f.RevokeGrant(t.Context(), "ada", identity.Credential)
	require.NoError(t, err)
	_, err = f.Verify(t.Context(), tokens.AccessToken, mcp)
	assert.ErrorIs(t, err, agentline.ErrUnauthenticated)
	f.refused(refresh(clientID, tokens), oauth.InvalidGrant, "revoked")
	assert.False(t, standing())
	_, err = f.RevokeGrant(t.Context(), "ada", identity.Credential)
	assert.ErrorIs(t, err, oauth.ErrGrantNotFound)
	assert.Equal(t, []string{"ada oauth.consent ALLOW: approved by the owner", "ada oauth.revoke ALLOW: revoked by the owner"}, f.history())
}

func TestAWrongTokenRequestSpendsNothing(t *testing.T) {
	f := newFixture(t)
	asked := authorization(f.register(""))
	asked.Resource = mcp
	right, other := f.approved(asked), f.register("")
	for _, c := range []struct {
		change func(*oauth.TokenRequest)
		code   oauth.ErrorCode
		cause  string
	}{
		{func(r *oauth.TokenRequest) { r.GrantType = "" }, oauth.InvalidRequest, "grant_type"},
		{func(r *oauth.TokenRequest) { r.GrantType = "password" }, oauth.UnsupportedGrantType, "grant_type"},
		{func(r *oauth.TokenRequest) { r.ClientID = "" }, oauth.InvalidClient, "missing"},
		{func(r *oauth.TokenRequest) { r.ClientID = strings.Repeat("x", 9999) }, oauth.InvalidClient, "no registered client"},
		{func(r *oauth.TokenRequest) { r.ClientID = other }, oauth.InvalidGrant, "another client"},
		{func(r *oauth.TokenRequest) { r.Code = "" }, oauth.InvalidRequest, "code is missing"},
		{func(r *oauth.TokenRequest) { r.Code += "x" }, oauth.InvalidGrant, "unknown"},
		{func(r *oauth.TokenRequest) { r.RedirectURI = "" }, oauth.InvalidRequest, "redirect_uri"},
		{func(r *oauth.TokenRequest) { r.RedirectURI += "/" }, oauth.InvalidGrant, "redirect_uri"},
		{func(r *oauth.TokenRequest) { r.CodeVerifier = "short" }, oauth.InvalidRequest, "code_verifier"},
		{func(r *oauth.TokenRequest) { r.CodeVerifier = challenge }, oauth.InvalidGrant, "code_verifier"},
		{func(r *oauth.TokenRequest) { r.Resource = a2a }, oauth.InvalidTarget, mcp},
		{func(r *oauth.TokenRequest) { r.Resource = issuer }, oauth.InvalidTarget, mcp},
		{func(r *oauth.TokenRequest) { r.Scope = "admin" }, oauth.InvalidScope, "admin"},
		{func(r *oauth.TokenRequest) { r.GrantType = oauth.RefreshToken }, oauth.InvalidRequest, "refresh_token"},
		{func(r *oauth.TokenRequest) { r.GrantType, r.RefreshToken = oauth.RefreshToken, r.Code }, oauth.InvalidGrant, "unknown"},
	} {
		wrong := right
		c.change(&wrong)
		f.refused(wrong, c.code, c.cause)
	}
	tokens := f.exchange(right)

	stolen := right
	stolen.CodeVerifier = challenge
	f.refused(stolen, oauth.InvalidGrant, "code_verifier")
	f.refused(refresh(other, tokens), oauth.InvalidGrant, "another client")
	assert.True(t, f.works(tokens, mcp), "a thief without the verifier cannot end the grant")
	assert.False(t, f.works(oauth.Tokens{AccessToken: tokens.RefreshToken}, mcp))
	assert.False(t, f.works(oauth.Tokens{AccessToken: right.Code}, mcp))
}

func TestOneOfManyRedemptionsSucceedsAndTheReplayRevokesIt(t *testing.T) {
	f := newFixture(t, func(c *oauth.Config) { c.RefreshGrace = time.Minute })
	request := f.approved(authorization(f.register("")))
	var group sync.WaitGroup
	var successes atomic.Int32
	var winner atomic.Pointer[oauth.Tokens]
	for range 16 {
		group.Go(func() {
			if tokens, err := f.Exchange(t.Context(), request); err == nil {
				successes.Add(1)
				winner.Store(&tokens)
			}
		})
	}
	group.Wait()
	require.EqualValues(t, 1, successes.Load())
	assert.False(t, f.works(*winner.Load(), mcp))
	assert.Equal(t, []string{"frontdesk oauth.revoke ALLOW: a spent code was presented again"}, f.history()[1:])
}

func TestAReplayedRefreshTokenRevokesItsFamilyAlone(t *testing.T) {
	f := newFixture(t)
	clientID, first := f.signIn()
	sibling := f.exchange(f.approved(authorization(clientID)))
	second := f.exchange(refresh(clientID, first))
	assert.True(t, f.works(first, mcp), "calls in flight keep their token")

	f.refused(refresh(clientID, first), oauth.InvalidGrant, "presented again")
	assert.False(t, f.works(first, mcp))
	assert.False(t, f.works(second, mcp))
	f.refused(refresh(clientID, second), oauth.InvalidGrant, "revoked")
	assert.True(t, f.works(sibling, mcp))
}

func TestGraceLastsUntilItsLimitOrTheSuccessorsUse(t *testing.T) {
	for name, end := range map[string]func(*fixture, oauth.TokenRequest){
		"time passes":           func(f *fixture, _ oauth.TokenRequest) { f.clock.Advance(time.Second) },
		"the successor is used": func(f *fixture, successor oauth.TokenRequest) { f.exchange(successor) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(c *oauth.Config) { c.RefreshGrace = 10 * time.Second })
			clientID, first := f.signIn()
			second := f.exchange(refresh(clientID, first))
			f.clock.Advance(9 * time.Second)
			twin := f.exchange(refresh(clientID, first))
			assert.True(t, f.works(second, mcp) && f.works(twin, mcp))

			end(f, refresh(clientID, twin))
			f.refused(refresh(clientID, first), oauth.InvalidGrant, "presented again")
			assert.False(t, f.works(twin, mcp))
		})
	}
}

func TestTimeLimitsHoldWithoutASweep(t *testing.T) {
	f := newFixture(t)
	clientID, tokens := f.signIn()
	code := f.approved(authorization(clientID))
	f.clock.Advance(oauth.CodeLifetime)
	f.refused(code, oauth.InvalidGrant, "expired")

	f.clock.Advance(time.Hour - oauth.CodeLifetime - time.Second)
	assert.True(t, f.works(tokens, mcp))
	f.clock.Advance(time.Second)
	assert.False(t, f.works(tokens, mcp))

	f.clock.Advance(30*24*time.Hour - time.Hour - time.Second)
	tokens = f.exchange(refresh(clientID, tokens))
	f.clock.Advance(30 * 24 * time.Hour)
	f.refused(refresh(clientID, tokens), oauth.InvalidGrant, "expired")
	grants, err := f.Grants(t.Context(), storage.PageRequest{})
	require.NoError(t, err)
	assert.Empty(t, grants.Items)

	require.NoError(t, f.store.DeleteExpired(t.Context(), f.clock.Now()))
	assert.Len(t, f.records(), 3, "only the client, its place in the list and the counter remain")
}

func (f *fixture) records() []storage.Record {
	records, err := storage.Read(f.t.Context(), f.store, func(r storage.Reader) ([]storage.Record, error) {
		return r.Scan(storage.Range{Prefix: "oauth/"})
	})
	require.NoError(f.t, err)
	return records
}

func TestATokenWorksOnlyAtItsResource(t *testing.T) {
	for _, c := range []struct {
		atAuthorize, atToken string
		mcp, a2a             bool
	}{
		{"", "", true, true},
		{issuer, issuer + "/", true, true},
		{"HTTPS://Line.Example:443/", "", true, true},
		{mcp + "/", mcp, true, false},
		{a2a, "", false, true},
		{"", mcp, true, false},
	} {
		f := newFixture(t)
		asked := authorization(f.register(""))
		asked.Resource = c.atAuthorize
		request := f.approved(asked)
		request.Resource = c.atToken
		first := f.exchange(request)
		for _, tokens := range []oauth.Tokens{first, f.exchange(refresh(asked.ClientID, first))} {
			for resource, works := range map[string]bool{mcp: c.mcp, a2a: c.a2a} {
				identity, err := f.Verify(t.Context(), tokens.AccessToken, resource)
				assert.Equal(t, "oauth:"+asked.ClientID, identity.ID)
				if works {
					assert.NoError(t, err, c)
				} else {
					assert.ErrorIs(t, err, agentline.ErrOtherResource, c)
				}
			}
		}
	}
}

func TestAClientRevokesItsOwnTokens(t *testing.T) {
	f := newFixture(t)
	clientID, first := f.signIn()
	require.NoError(t, f.Revoke(t.Context(), "unknown"))
	require.NoError(t, f.Revoke(t.Context(), first.AccessToken))
	assert.False(t, f.works(first, mcp))

	second := f.exchange(refresh(clientID, first))
	require.NoError(t, f.Revoke(t.Context(), second.RefreshToken))
	assert.False(t, f.works(second, mcp))
	f.refused(refresh(clientID, second), oauth.InvalidGrant, "revoked")
	assert.Equal(t, []string{"frontdesk oauth.revoke ALLOW: the client revoked its refresh token"}, f.history()[1:])
}

func BenchmarkVerify(b *testing.B) {
	f := newFixture(b)
	_, tokens := f.signIn()
	for b.Loop() {
		if !f.works(tokens, mcp) {
			b.Fatal("refused")
		}
	}
}
