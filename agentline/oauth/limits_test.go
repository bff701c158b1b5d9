package oauth_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/canonical"
)

func TestLimitsOfLength(t *testing.T) {
	f := newFixture(t)
	request := authorization(f.register(""))
	register := func(uris ...string) error {
		_, err := f.Register(t.Context(), oauth.Registration{RedirectURIs: uris})
		return err
	}
	redeem := func(length int) error {
		verifier, asked := strings.Repeat("v", length), request
		asked.CodeChallenge = canonical.Hash([]byte(verifier))
		redemption := f.approved(asked)
		redemption.CodeVerifier = verifier
		_, err := f.Exchange(t.Context(), redemption)
		return err
	}
	for _, c := range []struct {
		at, past int
		cause    string
		try      func(n int) error
	}{
		{5, 6, "1 to 5 URIs", func(n int) error { return register(slices.Repeat([]string{callback}, n)...) }},
		{1, 0, "1 to 5 URIs", func(n int) error { return register(slices.Repeat([]string{callback}, n)...) }},
		{2000, 2001, "2000 characters", func(n int) error { return register(callback + strings.Repeat("x", n-len(callback))) }},
		{4096, 4097, "4096 bytes", func(n int) error {
			asked := request
			asked.State = strings.Repeat("s", n)
			_, err := f.Authorize(t.Context(), asked)
			return err
		}},
		{64, 65, "64 characters", func(n int) error {
			_, err := f.Approve(t.Context(), "ada", f.ask(request), strings.Repeat("é", n))
			return err
		}},
		{43, 42, "43 to 128", redeem},
		{128, 129, "43 to 128", redeem},
	} {
		assert.NoError(t, c.try(c.at), c.cause)
		assert.ErrorContains(t, c.try(c.past), c.cause)
	}
}

func TestLimitOfACodeIsFiveMinutes(t *testing.T) {
	f := newFixture(t)
	request := authorization(f.register(""))
	inTime, late := f.approved(request), f.approved(request)
	f.clock.Advance(5*time.Minute - time.Second)
	f.exchange(inTime)
	f.clock.Advance(time.Second)
	f.refused(late, oauth.InvalidGrant, "expired")
}

func TestLimitOfWaitingConsents(t *testing.T) {
	f := newFixture(t)
	request := authorization(f.register(""))
	oldest := f.ask(request)
	for range 499 {
		f.ask(request)
	}
	_, err := f.Consent(t.Context(), oldest)
	assert.NoError(t, err)
	f.ask(request)
	_, err = f.Consent(t.Context(), oldest)
	assert.ErrorIs(t, err, oauth.ErrConsentNotFound)
}
