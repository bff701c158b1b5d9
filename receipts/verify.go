package receipts

import (
	"errors"
	"fmt"
	"time"
)

// The ways in which evidence fails.
var (
	ErrMalformed    = errors.New("malformed")
	ErrBadSignature = errors.New("the signature does not match the content")
	ErrUnknownKey   = errors.New("signed with a key that is not trusted")
	ErrRetiredKey   = errors.New("signed with a retired key")
	ErrBrokenLink   = errors.New("the link to the receipt before it is broken")
	ErrRepeatedID   = errors.New("an earlier receipt has the same id")
	ErrNotIncluded  = errors.New("the receipt is not in the line's log")
	ErrShortened    = errors.New("the chain was cut short")
	ErrFork         = errors.New("the chain was forked or rewritten")
	ErrBreak        = errors.New("the chain has a break")
)

// clockSkew is how far apart the clocks of a line's replicas may be.
const clockSkew = 5 * time.Minute

// SignedBy reports whether key signed a receipt that came from [Parse].
func (s Signed) SignedBy(key JWK) bool {
	payload := s.Bytes[len(beforeKeyID+beforePayload)+len(s.KeyID) : len(s.Bytes)-len(beforeSignature+afterSignature)-len(s.Signature)]
	return s.KeyID == key.KeyID && key.Verify(payload, s.Signature)
}

// Verify checks that one of keys signed a receipt, and that the receipt is not
// dated after that key was retired. Whoever steals a retired key can still
// backdate one, which [VerifyInclusion] catches.
func Verify(data []byte, keys JWKS) (Signed, error) {
	signed, ring, err := verifySignature(data, keys)
	if err != nil {
		return Signed{}, err
	}
	if end, retired := ring.retirement(signed.KeyID); retired {
		at, atErr := time.Parse(time.RFC3339, signed.Payload.At)
		endAt, endErr := time.Parse(time.RFC3339, end.Receipt.Payload.At)
		if atErr != nil || endErr != nil || at.Sub(endAt) > clockSkew {
			return Signed{}, fmt.Errorf("%w: %s was replaced at %s", ErrRetiredKey, signed.KeyID, endAt.Format(time.RFC3339))
		}
	}
	return signed, nil
}

func verifySignature(data []byte, keys JWKS) (Signed, keyring, error) {
	ring, err := keys.keyring()
	if err != nil {
		return Signed{}, ring, err
	}
	signed, err := Parse(data)
	if err != nil {
		return Signed{}, ring, err
	}
	return signed, ring, ring.checkSignature(signed)
}
