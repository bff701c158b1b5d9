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
)

// JWK is an operator's Ed25519 public key, as RFC 8037 writes it.
type JWK struct {
	KeyType string `json:"kty"`
	Curve   string `json:"crv"`
	X       string `json:"x"`
	KeyID   string `json:"kid,omitzero"`
}

// NewJWK describes a 32-byte Ed25519 public key.
func NewJWK(public []byte) JWK {
	return JWK{KeyType: "OKP", Curve: "Ed25519", X: base64.RawURLEncoding.EncodeToString(public)}
}

// UnmarshalJSON ignores members that it does not know, as RFC 7517 asks, but
// refuses a private key.
func (j *JWK) UnmarshalJSON(data []byte) error {
	type members JWK
	var key struct {
		members
		Private jsontext.Value `json:"d"`
	}
	if json.Unmarshal(data, &key) != nil {
		return invalidf("a JWK is an object with the strings kty, crv and x")
	}
	if key.Private != nil {
		return invalidf("this is a private key; give only its public half, without d")
	}
	*j = JWK(key.members)
	return nil
}

// Thumbprint is the key's name in Web Bot Auth (RFC 7638).
func (j JWK) Thumbprint() string {
	return canonical.Hash([]byte(`{"crv":"Ed25519","kty":"OKP","x":"` + j.X + `"}`))
}

func (j JWK) publicKey() (ed25519.PublicKey, error) {
	if j.KeyType != "OKP" || j.Curve != "Ed25519" {
		return nil, invalidf(`jwk must have kty "OKP" and crv "Ed25519"`)
	}
	// One spelling, so that one key has one thumbprint.
	public, err := base64.RawURLEncoding.DecodeString(j.X)
	if err != nil || len(public) != ed25519.PublicKeySize || NewJWK(public).X != j.X {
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
