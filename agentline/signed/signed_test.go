package signed_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/internal/chaintest"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

type fixture struct {
	*signed.Keys
	config  signed.Config
	clock   *clocktest.Clock
	key     signed.Key
	private ed25519.PrivateKey
}

func newFixture(t *testing.T) *fixture {
	store, clock := memory.New(), clocktest.New()
	f := &fixture{config: signed.Config{Store: store, Chain: chaintest.New(t, store), Now: clock.Now}, clock: clock}
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	f.Keys, err = signed.New(f.config)
	require.NoError(t, err)
	f.key, err = f.Trust(t.Context(), "ada", signed.Key{ID: "acme-1", JWK: receipts.NewJWK(public), Vendor: "acme"})
	require.NoError(t, err)
	f.private = private
	return f
}

func (f *fixture) sign(offset time.Duration) signed.Signature {
	created := f.clock.Now().Add(offset)
	message := fmt.Append(nil, created.Unix())
	return signed.Signature{Message: message, Value: ed25519.Sign(f.private, message), Created: created, CoversBody: true}
}

func freshJWK() receipts.JWK {
	public, _, _ := ed25519.GenerateKey(nil)
	return receipts.NewJWK(public)
}

func TestASignatureIsAcceptedOnceForAsLongAsItIsFresh(t *testing.T) {
	f := newFixture(t)
	signature := f.sign(signed.Window)
	var group sync.WaitGroup
	var accepted atomic.Int32
	for range 16 {
		group.Go(func() {
			if identity, _ := f.Verify(t.Context(), f.key, signature); identity.ID == "acme-1" {
				accepted.Add(1)
			}
		})
	}
	group.Wait()
	assert.EqualValues(t, 1, accepted.Load())

	f.clock.Advance(2 * signed.Window)
	require.NoError(t, f.config.Store.DeleteExpired(t.Context(), f.clock.Now()))
	restarted, err := signed.New(f.config)
	require.NoError(t, err)
	_, err = restarted.Verify(t.Context(), f.key, signature)
	assert.ErrorContains(t, err, "already used")
}

func TestSignaturesPastATimeLimitOrAlteredAreRefusedAndNotSpent(t *testing.T) {
	f := newFixture(t)
	altered, expired := f.sign(0), f.sign(0)
	altered.Message, expired.Expires = []byte("another"), f.clock.Now().Add(-time.Second)
	for cause, signature := range map[string]signed.Signature{
		"does not match": altered, "expired": expired,
		"300 seconds": f.sign(-signed.Window - time.Second), "from the line's": f.sign(signed.Window + time.Second),
	} {
		_, err := f.Verify(t.Context(), f.key, signature)
		assert.ErrorIs(t, err, agentline.ErrUnauthenticated)
		assert.ErrorContains(t, err, cause)
	}
	for _, offset := range []time.Duration{0, -signed.Window, signed.Window} {
		_, err := f.Verify(t.Context(), f.key, f.sign(offset))
		assert.NoError(t, err)
	}
}

func TestADroppedKeyIsGoneUnderBothNames(t *testing.T) {
	f := newFixture(t)
	identity, err := f.Verify(t.Context(), f.key, f.sign(0))
	require.NoError(t, err)
	known := func() (answers []bool) {
		for _, name := range []string{"acme-1", f.key.Thumbprint} {
			_, found, err := f.Find(t.Context(), name)
			require.NoError(t, err)
			answers = append(answers, found)
		}
		stands, err := storage.Read(t.Context(), f.config.Store, func(r storage.Reader) (bool, error) { return f.Standing(r, identity) })
		require.NoError(t, err)
		return append(answers, stands)
	}
	assert.Equal(t, []bool{true, true, true}, known())

	_, err = f.Drop(t.Context(), "bob", "acme-1")
	require.NoError(t, err)
	assert.Equal(t, []bool{false, false, false}, known())
	_, err = f.Drop(t.Context(), "bob", "acme-1")
	assert.ErrorIs(t, err, signed.ErrKeyNotFound)
	assert.Equal(t, []string{"ada keys.trust ALLOW: changed by the owner", "bob keys.drop ALLOW: changed by the owner"}, chaintest.History(t, f.config.Chain))

	successor, err := f.Trust(t.Context(), "ada", signed.Key{ID: "acme-1", JWK: freshJWK(), Vendor: "acme"})
	require.NoError(t, err)
	assert.Equal(t, []bool{true, false, false}, known(), "the old key's waiting tasks do not pass to the new one")
	keys, err := f.List(t.Context(), storage.PageRequest{})
	require.NoError(t, err)
	assert.Equal(t, []signed.Key{successor}, keys.Items)
}

func TestKeysThatCannotBeTrusted(t *testing.T) {
	f := newFixture(t)
	point := func(text string) receipts.JWK {
		public, _ := hex.DecodeString(text)
		return receipts.NewJWK(public)
	}
	padded := freshJWK()
	padded.X += "="
	for _, c := range []struct {
		key   signed.Key
		cause string
	}{
		{signed.Key{ID: "acme-1", JWK: freshJWK()}, "taken"},
		{signed.Key{ID: f.key.Thumbprint, JWK: freshJWK()}, "taken"},
		{signed.Key{ID: "acme-2", JWK: f.key.JWK}, "already trusted"},
		{signed.Key{ID: "oauth:pbk_x", JWK: freshJWK()}, "another kind"},
		{signed.Key{ID: "host:7", JWK: freshJWK()}, "another kind"},
		{signed.Key{ID: "..", JWK: freshJWK()}, "id must"},
		{signed.Key{}, "OKP"},
		{signed.Key{JWK: padded}, "unpadded"},
		{signed.Key{JWK: point("00")}, "32 bytes"},
		{signed.Key{JWK: point(strings.Repeat("00", 32))}, "anybody"},
		{signed.Key{JWK: point("01" + strings.Repeat("00", 31))}, "anybody"},
		{signed.Key{JWK: point("c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa")}, "anybody"},
	} {
		_, err := f.Trust(t.Context(), "ada", c.key)
		assert.ErrorContains(t, err, c.cause)
	}
	_, found, err := f.Find(t.Context(), "acme-2")
	assert.False(t, found || err != nil)
}

func TestAJWKIsReadAsTheRFCsWriteIt(t *testing.T) {
	const members = `"kty":"OKP","crv":"Ed25519","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"` // RFC 8037 appendix A
	jwk, err := signed.ParseJWK([]byte(`{` + members + `,"key_ops":["verify"]}`))
	require.NoError(t, err)
	key, err := newFixture(t).Trust(t.Context(), "ada", signed.Key{JWK: jwk})
	require.NoError(t, err)
	assert.Equal(t, "kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k", key.ID)
	stored, err := json.Marshal(key.JWK)
	require.NoError(t, err)
	assert.JSONEq(t, `{`+members+`}`, string(stored))
	_, err = signed.ParseJWK([]byte(`{` + members + `,"d":"x"}`))
	assert.ErrorContains(t, err, "private key")
}

// A key is refused with a reason, or else it has no private half and only one name.
func FuzzParseJWK(f *testing.F) {
	const members = `"kty":"OKP","crv":"Ed25519","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"`
	for _, more := range []string{``, `,"d":null`, `,"kid":"a","use":"sig"`, `,"x":""`} {
		f.Add(`{` + members + more + `}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		jwk, err := signed.ParseJWK([]byte(text))
		var key signed.Key
		if err == nil {
			key, err = newFixture(t).Trust(t.Context(), "ada", signed.Key{ID: "new", JWK: jwk})
		}
		if err != nil {
			require.ErrorIs(t, err, signed.ErrInvalidKey)
			return
		}
		var given map[string]jsontext.Value
		require.NoError(t, json.Unmarshal([]byte(text), &given))
		assert.NotContains(t, given, "d")
		public, err := base64.RawURLEncoding.DecodeString(jwk.X)
		require.NoError(t, err)
		assert.Equal(t, signed.Thumbprint(receipts.NewJWK(public)), key.Thumbprint)
	})
}

func TestLimitsOfAKeysIDAndVendor(t *testing.T) {
	f := newFixture(t)
	trust := func(id, vendor int) error {
		_, err := f.Trust(t.Context(), "ada", signed.Key{ID: strings.Repeat("i", id), Vendor: strings.Repeat("é", vendor), JWK: freshJWK()})
		return err
	}
	assert.ErrorContains(t, trust(129, 64), "at most 128")
	assert.ErrorContains(t, trust(128, 65), "at most 64")
	assert.NoError(t, trust(128, 64))
}

func Example() {
	ctx, store := context.Background(), memory.New()
	lineKey, _ := receipts.GenerateKey(nil)
	chain, _ := receipts.Open(ctx, receipts.Config{Store: store, Key: lineKey})
	keys, _ := signed.New(signed.Config{Store: store, Chain: chain})

	public, private, _ := ed25519.GenerateKey(nil)
	key, _ := keys.Trust(ctx, "owner", signed.Key{ID: "acme-1", JWK: receipts.NewJWK(public)})

	now := time.Now()
	message := fmt.Appendf(nil, "%d.{}", now.Unix())
	signature := signed.Signature{Message: message, Value: ed25519.Sign(private, message), Created: now, CoversBody: true}
	identity, _ := keys.Verify(ctx, key, signature)
	_, again := keys.Verify(ctx, key, signature)
	fmt.Println(identity.ID, again != nil)
	// Output: acme-1 true
}
