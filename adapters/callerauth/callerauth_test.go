package callerauth_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/callerauth"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const (
	site     = "https://line.example"
	endpoint = site + "/agentline/mcp"
	body     = `{"jsonrpc":"2.0","id":1,"method":"ping"}`

	anonymous = "nobody"
)

type fixture struct {
	*callerauth.Authenticator
	now     int64
	key     signed.Key
	private ed25519.PrivateKey
}

func newFixture(t testing.TB, key signed.Key, host callerauth.Hook) *fixture {
	store, clock := memory.New(), clocktest.New()
	lineKey, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	chain, err := receipts.Open(t.Context(), receipts.Config{Store: store, Key: lineKey})
	require.NoError(t, err)
	keys, err := signed.New(signed.Config{Store: store, Chain: chain, Now: clock.Now})
	require.NoError(t, err)

	f := &fixture{now: clock.Now().Unix(), private: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))}
	key.ID, key.JWK = "acme-1", receipts.NewJWK(f.private.Public().(ed25519.PublicKey))
	f.key, err = keys.Trust(t.Context(), "ada", key)
	require.NoError(t, err)
	f.Authenticator, err = callerauth.New(callerauth.Config{Origin: site, Keys: keys, Host: host})
	require.NoError(t, err)
	return f
}

// outcome is the id of whoever sent body with header, or anonymous, or the refusal.
func (f *fixture) outcome(t testing.TB, header http.Header) string {
	r := httptest.NewRequest(http.MethodPost, "http://behind-a-proxy/agentline/mcp", nil)
	r.Header = header
	identity, err := f.Authenticate(r, []byte(body), endpoint)
	switch {
	case err != nil:
		require.ErrorIs(t, err, agentline.ErrUnauthenticated)
		require.Zero(t, identity)
		return err.Error()
	case identity == agentline.Identity{}:
		return anonymous
	}
	return identity.ID
}

func (f *fixture) lineSignature(created int64, content string) http.Header {
	signature := ed25519.Sign(f.private, fmt.Appendf(nil, "%d.%s", created, content))
	return http.Header{
		"Signature-Agent": {"acme-1"}, "Signature-Created": {fmt.Sprint(created)},
		"Signature": {base64.RawURLEncoding.EncodeToString(signature)},
	}
}

func TestTheLinesOwnScheme(t *testing.T) {
	f := newFixture(t, signed.Key{}, nil)
	with := func(name string, values ...string) http.Header {
		header := f.lineSignature(f.now, body)
		header[name] = values
		return header
	}
	assert.Equal(t, anonymous, f.outcome(t, http.Header{}))
	assert.Equal(t, anonymous, f.outcome(t, with("Signature-Agent", "stranger")))
	assert.Equal(t, anonymous, f.outcome(t, with("Signature-Input", `sig=();keyid="stranger"`)), "one scheme is never tried after the other")
	for cause, header := range map[string]http.Header{
		"does not match":       f.lineSignature(f.now, body+" "),
		"300 seconds":          f.lineSignature(f.now-301, body),
		"one Signature header": with("Signature"),
		"whole seconds":        with("Signature-Created", "1e9"),
		"base64url":            with("Signature", "!"),
		"the request and":      with("Signature", "AAAA"),
		"bearer token":         with("Authorization", "bearer guess"),
		"more than one":        with("Authorization", "Basic eDo=", "Bearer guess"),
	} {
		assert.Contains(t, f.outcome(t, header), cause)
	}
	assert.Equal(t, "acme-1", f.outcome(t, with("Authorization", "Basic eDo=")), "a proxy's Basic is not the line's concern")

	// The last character has four bits to spare.
	spelling := []byte(f.lineSignature(f.now, body).Get("Signature"))
	spelling[len(spelling)-1]++
	assert.Contains(t, f.outcome(t, with("Signature", string(spelling)+"==")), "already used")
}

func TestTheHostsHook(t *testing.T) {
	outage := errors.New("the directory is down")
	f := newFixture(t, signed.Key{}, func(r *http.Request, _ []byte) (callerauth.Subject, error) {
		switch r.Header.Get("Authorization") + r.Header.Get("Cookie") {
		case "Bearer staff", "session=staff":
			return callerauth.Subject{ID: "7"}, nil
		case "Bearer former":
			return callerauth.Subject{ID: "8"}, fmt.Errorf("%w: the account is closed", agentline.ErrUnauthenticated)
		case "Bearer outage":
			return callerauth.Subject{}, outage
		}
		return callerauth.Subject{}, nil
	})
	assert.Equal(t, "host:7", f.outcome(t, http.Header{"Authorization": {"Bearer staff"}}))
	assert.Equal(t, "host:7", f.outcome(t, http.Header{"Cookie": {"session=staff"}}))
	assert.Equal(t, anonymous, f.outcome(t, http.Header{"Cookie": {"session=staff"}, "Sec-Fetch-Site": {"cross-site"}}))
	assert.Equal(t, "acme-1", f.outcome(t, f.lineSignature(f.now, body)))
	assert.Contains(t, f.outcome(t, http.Header{"Authorization": {"Bearer former"}}), "closed")
	assert.Contains(t, f.outcome(t, http.Header{"Authorization": {"Bearer guess"}}), "bearer token")

	r := httptest.NewRequest(http.MethodPost, endpoint, nil)
	r.Header.Set("Authorization", "Bearer outage")
	_, err := f.Authenticate(r, nil, endpoint)
	assert.Equal(t, outage, err)
}

func TestAnotherSiteCannotBorrowWhatABrowserAddsByItself(t *testing.T) {
	f := newFixture(t, signed.Key{}, func(r *http.Request, _ []byte) (callerauth.Subject, error) {
		return callerauth.Subject{ID: fmt.Sprint(r.Header["Authorization"], len(r.TLS.PeerCertificates)+len(r.TLS.VerifiedChains))}, nil
	})
	for _, c := range []struct{ site, authorization, seen string }{
		{"same-origin", "Basic eDo=", "[Basic eDo=] 2"}, {"cross-site", "Basic eDo=", "[] 0"},
		{"same-site", "Negotiate eDo=", "[] 0"}, {"cross-site", "Bearer staff", "[Bearer staff] 0"},
	} {
		r := httptest.NewRequest(http.MethodPost, endpoint, nil)
		r.Header = http.Header{"Sec-Fetch-Site": {c.site}, "Authorization": {c.authorization}}
		r.TLS.PeerCertificates, r.TLS.VerifiedChains = make([]*x509.Certificate, 1), make([][]*x509.Certificate, 1)
		identity, err := f.Authenticate(r, nil, endpoint)
		require.NoError(t, err)
		assert.Equal(t, "host:"+c.seen, identity.ID)
		assert.Len(t, r.TLS.VerifiedChains, 1, "the connection's own state is untouched")
	}
}

// Only the signed time and signature verify, and no header is taken for a fault of the line.
func FuzzLineSignature(f *testing.F) {
	seed := newFixture(f, signed.Key{}, nil)
	right := seed.lineSignature(seed.now, body)
	f.Add(right.Get("Signature-Created"), right.Get("Signature"))
	f.Add("+"+right.Get("Signature-Created"), right.Get("Signature")+"==")
	f.Fuzz(func(t *testing.T, created, signature string) {
		outcome := newFixture(t, signed.Key{}, nil).outcome(t, http.Header{"Signature-Agent": {"acme-1"}, "Signature-Created": {created}, "Signature": {signature}})
		require.NotEqual(t, anonymous, outcome, "a trusted key's bad signature is a refusal")
		if outcome == "acme-1" {
			assert.Equal(t, right.Get("Signature-Created"), created)
			assert.Equal(t, right.Get("Signature")[:85], strings.NewReplacer("\r", "", "\n", "").Replace(signature)[:85])
		}
	})
}

func Example() {
	callers, _ := callerauth.New(callerauth.Config{
		Origin: "https://line.example",
		Host: func(r *http.Request, _ []byte) (callerauth.Subject, error) {
			if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
				return callerauth.Subject{}, nil
			}
			return callerauth.Subject{ID: r.TLS.VerifiedChains[0][0].Subject.CommonName}, nil
		},
	})
	r := httptest.NewRequest(http.MethodPost, "https://line.example/agentline/mcp", nil)
	identity, err := callers.Authenticate(r, nil, r.URL.String())
	fmt.Println(agentline.Caller{Identity: identity}.Tier(), err)
	// Output: declared <nil>
}
