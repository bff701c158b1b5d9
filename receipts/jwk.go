package receipts

import (
	stded25519 "crypto/ed25519"
	"crypto/x509"
	"encoding/base64"

	"github.com/cloudflare/circl/sign/ed25519"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

// JWK is an Ed25519 public key as RFC 8037 writes it.
type JWK struct {
	KeyType   string `json:"kty"`
	Curve     string `json:"crv"`
	X         string `json:"x"`
	KeyID     string `json:"kid,omitzero"`
	Algorithm string `json:"alg,omitzero"`
	Use       string `json:"use,omitzero"`
}

// JWKS is a line's public keys, the current one first.
type JWKS struct {
	Keys []JWK `json:"keys"`

	// Handovers are the receipts that changed the key, oldest first. They tell a
	// verifier where each retired key's authority ends.
	Handovers []jsontext.Value `json:"handovers,omitempty"`
}

// NewJWK describes a 32-byte Ed25519 public key, with the key id that a line
// derives from it.
func NewJWK(public []byte) JWK {
	spki, _ := x509.MarshalPKIXPublicKey(stded25519.PublicKey(public)) // cannot fail for this type
	return JWK{
		KeyType:   "OKP",
		Curve:     "Ed25519",
		X:         base64.RawURLEncoding.EncodeToString(public),
		KeyID:     "pbk-" + canonical.Hash(spki)[:16],
		Algorithm: "EdDSA",
		Use:       "sig",
	}
}

// Verify reports whether signature, in unpadded base64url, is this key's over message.
func (k JWK) Verify(message []byte, signature string) bool {
	public, raw := k.bytes(), decodeExactly(signature, ed25519.SignatureSize)
	return public != nil && raw != nil && ed25519.Verify(public, message, raw)
}

// bytes is nil unless k holds an Ed25519 key.
func (k JWK) bytes() []byte { return decodeExactly(k.X, ed25519.PublicKeySize) }

// wellFormed reports whether k's id is the one that its key gives, so that the
// id can stand for the key.
func (k JWK) wellFormed() bool {
	public := k.bytes()
	return public != nil && NewJWK(public).KeyID == k.KeyID
}

var strictBase64 = base64.RawURLEncoding.Strict()

// decodeExactly is nil unless text is the one spelling of size bytes. Even a
// strict decoder skips line breaks.
func decodeExactly(text string, size int) []byte {
	raw, err := strictBase64.DecodeString(text)
	if err != nil || len(raw) != size || len(text) != strictBase64.EncodedLen(size) {
		return nil
	}
	return raw
}
