package receipts

import (
	"context"
	"crypto"
	stded25519 "crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cloudflare/circl/sign/ed25519"
)

// signDeadline bounds a remote signer, which runs inside a transaction.
const signDeadline = 5 * time.Second

// Key is a line's Ed25519 signing key.
type Key struct {
	local  ed25519.PrivateKey // nil when the key is held elsewhere
	remote crypto.Signer
	public JWK
	find   func(keyID string) (*Key, error) // nil when the key has no successors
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

// WithSuccessors returns k with a way to find the keys that replace it. A [Chain]
// calls find once it sees that another process has rotated its key, perhaps
// inside a transaction, and carries on with the result. Without find it stops
// with [ErrWrongKey].
func (k *Key) WithSuccessors(find func(keyID string) (*Key, error)) *Key {
	key := *k
	key.find = find
	return &key
}

// String gives the key's id, so that printing a Key reveals no secret.
func (k *Key) String() string { return k.public.KeyID }

// Public returns the public half.
func (k *Key) Public() JWK { return k.public }

// Sign returns the signature of message in unpadded base64url.
func (k *Key) Sign(ctx context.Context, message []byte) (string, error) {
	raw, err := k.sign(ctx, message)
	return base64.RawURLEncoding.EncodeToString(raw), err
}

func (k *Key) sign(ctx context.Context, message []byte) ([]byte, error) {
	if k.local != nil {
		return ed25519.Sign(k.local, message), nil
	}

	ctx, cancel := context.WithTimeout(ctx, signDeadline)
	defer cancel()
	var raw []byte
	done := make(chan error, 1)
	go func() { // crypto.Signer takes no context
		defer func() { // nothing above this goroutine could, and the host's process would end
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("panic: %v", cause)
			}
		}()
		var err error
		raw, err = k.remote.Sign(rand.Reader, message, crypto.Hash(0))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("receipts: the signer did not answer: %w", ctx.Err())
	case err := <-done:
		if err != nil {
			return nil, fmt.Errorf("receipts: the signer failed: %w", err)
		}
	}
	// One bad signature would break the chain for good.
	if !k.public.Verify(message, base64.RawURLEncoding.EncodeToString(raw)) {
		return nil, errors.New("receipts: the signer's signature does not match its public key")
	}
	return raw, nil
}
