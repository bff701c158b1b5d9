package oauth_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

func TestAFailedExchangeSpendsNothingOrSaysThatItMayHave(t *testing.T) {
	storagetest.EachFault(t, func(t *testing.T, arm func(*storagetest.Faulty)) {
		f := newFixture(t)
		clientID := f.register("")
		request := f.approved(authorization(clientID))
		arm(f.store)
		for range 2 { // the code, and then a refresh token
			tokens, err := f.Exchange(t.Context(), request)
			if doubt := errors.Is(err, storage.ErrInDoubt); doubt || errors.Is(err, storage.ErrUnavailable) {
				assert.Zero(t, tokens)
				if tokens, err = f.Exchange(t.Context(), request); doubt && err != nil {
					assertRefusal(t, err, oauth.InvalidGrant, "the grant is revoked")
					return
				}
			}
			require.NoError(t, err)
			assert.True(t, f.works(tokens, mcp))
			request = refresh(clientID, tokens)
		}
	})
}

func TestARevocationHoldsExactlyWhenItsReceiptExists(t *testing.T) {
	storagetest.EachFault(t, func(t *testing.T, arm func(*storagetest.Faulty)) {
		f := newFixture(t)
		_, tokens := f.signIn()
		arm(f.store)
		err := f.Revoke(t.Context(), tokens.RefreshToken)
		revoked := !f.works(tokens, mcp)
		assert.Equal(t, revoked, len(f.history()) == 2)
		if !errors.Is(err, storage.ErrInDoubt) {
			assert.Equal(t, err == nil, revoked)
		}
	})
}

func TestTheDailyLimitStopsARefreshLoopWithoutEndingTheGrant(t *testing.T) {
	f := newFixture(t)
	clientID, first := f.signIn()
	exhaust := func(tokens oauth.Tokens) oauth.Tokens {
		for range oauth.MaxDailyExchanges - 1 {
			tokens = f.exchange(refresh(clientID, tokens))
		}
		f.refused(refresh(clientID, tokens), oauth.SlowDown, "1000 times in a day")
		assert.True(t, f.works(tokens, mcp))
		return tokens
	}
	last := exhaust(first)
	f.clock.Advance(24 * time.Hour)
	last = exhaust(f.exchange(refresh(clientID, last)))

	f.refused(refresh(clientID, first), oauth.InvalidGrant, "the grant is revoked")
	assert.False(t, f.works(last, mcp), "a replay is noticed past the limit too")
}
