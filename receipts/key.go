package receipts

import (
	"context"
	"crypto"
	stded25519 "crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cloudflare/circl/sign/ed25519"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

// signDeadline bounds a remote signer, which runs inside a transaction.
const signDeadline = 5 * time.Second

// Key is a line's Ed25519 signing key.
type Key struct {
	local  ed25519.PrivateKey // nil when the key is held elsewhere
	remote crypto.Signer
	public JWK
}

// GenerateKey makes a key from random, which is crypto/rand when nil.
func GenerateKey(random io.Reader) (*Key, error) {
	_, private, err := ed25519.GenerateKey(random)
	if err != nil {
		return nil, fmt.Errorf("receipts: generating a key: %w", err)
	}
	return NewKey(private)
}

// NewKey wraps an Ed25519 private key, or a signer for one kept in a KMS.
func NewKey(signer crypto.Signer) (*Key, error) {
	key := &Key{remote: signer}
	switch private := signer.(type) {
	case ed25519.PrivateKey:
		key.local = private
	case stded25519.PrivateKey:
		key.local = ed25519.PrivateKey(private)
	}
	switch public := signer.Public().(type) {
	case ed25519.PublicKey:
		key.public = NewJWK(public)
	case stded25519.PublicKey:
		key.public = NewJWK(public)
	default:
		return nil, fmt.Errorf("receipts: the key must be Ed25519, not %T", public)
	}
	return key, nil
}

// Public returns the public half.
func (k *Key) Public() JWK { return k.public }

// Sign returns the signature of message in unpadded base64url.
func (k *Key) Sign(ctx context.Context, message []byte) (string, error) {
	if k.local != nil {
		return base64.RawURLEncoding.EncodeToString(ed25519.Sign(k.local, message)), nil
	}

	ctx, cancel := context.WithTimeout(ctx, signDeadline)
	defer cancel()
	var raw []byte
	done := make(chan error, 1)
	go func() { // crypto.Signer takes no context
		var err error
		raw, err = k.remote.Sign(rand.Reader, message, crypto.Hash(0))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", fmt.Errorf("receipts: the signer did not answer: %w", ctx.Err())
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("receipts: the signer failed: %w", err)
		}
	}
	// One bad signature would break the chain for good.
	signature := base64.RawURLEncoding.EncodeToString(raw)
	if !k.public.Verify(message, signature) {
		return "", errors.New("receipts: the signer's signature does not match its public key")
	}
	return signature, nil
}

// JWK is an Ed25519 public key as RFC 8037 writes it.
type JWK struct {
	KeyType   string `json:"kty"`
	Curve     string `json:"crv"`
	X         string `json:"x"`
	KeyID     string `json:"kid"`
	Algorithm string `json:"alg"`
	Use       string `json:"use"`
}

// JWKS is a set of public keys.
type JWKS struct {
	Keys []JWK `json:"keys"`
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
	strict := base64.RawURLEncoding.Strict()
	public, keyErr := strict.DecodeString(k.X)
	raw, err := strict.DecodeString(signature)
	return keyErr == nil && err == nil && ed25519.Verify(public, message, raw)
}
