package signed

import (
	"crypto/ecdh"
	"encoding/base64"
	"math/big"
	"slices"

	"github.com/cloudflare/circl/sign/ed25519"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
)

// ParseJWK reads an operator's public key (RFC 8037). It ignores members that it
// does not know, as RFC 7517 asks, but refuses a private key. An error matches
// [ErrInvalidKey].
func ParseJWK(data []byte) (receipts.JWK, error) {
	var key struct {
		receipts.JWK
		Private jsontext.Value `json:"d"`
	}
	if json.Unmarshal(data, &key) != nil {
		return receipts.JWK{}, invalidf("jwk must be a JSON object with the strings kty, crv and x")
	}
	if key.Private != nil {
		return receipts.JWK{}, invalidf("this is a private key; give only its public half, without d")
	}
	return key.JWK, nil
}

// Thumbprint is an Ed25519 key's name in Web Bot Auth (RFC 7638).
func Thumbprint(key receipts.JWK) string {
	return canonical.Hash([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + key.X + `"}`))
}

func publicKey(key receipts.JWK) (ed25519.PublicKey, error) {
	if key.KeyType != "OKP" || key.Curve != "Ed25519" {
		return nil, invalidf(`jwk must have kty "OKP" and crv "Ed25519"`)
	}
	// One spelling, so that one key has one thumbprint.
	public, err := base64.RawURLEncoding.DecodeString(key.X)
	if err != nil || len(public) != ed25519.PublicKeySize || base64.RawURLEncoding.EncodeToString(public) != key.X {
		return nil, invalidf("jwk.x must be 32 bytes in unpadded base64url")
	}
	return public, nil
}

// hasSmallOrder reports whether anybody could sign for public, as is so for a
// placeholder of zeros. It maps the point to Curve25519, u = (1+y)/(1-y), where
// the standard library refuses those (RFC 7748 sections 4.1 and 6.1).
func hasSmallOrder(public ed25519.PublicKey) bool {
	one := big.NewInt(1)
	prime := new(big.Int).Sub(new(big.Int).Lsh(one, 255), big.NewInt(19))
	y := new(big.Int).SetBytes(reversed(public))
	y.SetBit(y, 255, 0) // the sign of x
	u := new(big.Int).ModInverse(new(big.Int).Sub(one, y), prime)
	if u == nil {
		return true // the neutral point
	}
	u.Mul(u, y.Add(y, one)).Mod(u, prime)

	// Both fail only for a length other than 32.
	point, _ := ecdh.X25519().NewPublicKey(reversed(u.FillBytes(make([]byte, 32))))
	anyKey, _ := ecdh.X25519().NewPrivateKey(make([]byte, 32))
	_, err := anyKey.ECDH(point)
	return err != nil
}

func reversed(bytes []byte) []byte {
	bytes = slices.Clone(bytes)
	slices.Reverse(bytes)
	return bytes
}
