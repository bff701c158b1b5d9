package receipts

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/canonical"
)

// The ways in which evidence fails.
var (
	ErrMalformed    = errors.New("malformed")
	ErrBadSignature = errors.New("the signature does not match the content")
	ErrUnknownKey   = errors.New("signed with a key that is not trusted")
	ErrRetiredKey   = errors.New("signed with a retired key")
	ErrBrokenLink   = errors.New("the link to the receipt before it is broken")
	ErrNotIncluded  = errors.New("the receipt is not in the line's log")
	ErrShortened    = errors.New("the chain was cut short")
	ErrFork         = errors.New("the chain was forked or rewritten")
	ErrBreak        = errors.New("the chain has a break")
)

// clockSkew is how far apart the clocks of a line's replicas may be.
const clockSkew = 5 * time.Minute

// Signed is a receipt together with its canonical form.
type Signed struct {
	Receipt
	Bytes []byte // RFC 8785
	Hash  string // of Bytes: what the next receipt's prev holds
}

// Parse reads a receipt in any JSON spelling. It checks no signature.
func Parse(data []byte) (Signed, error) {
	if len(data) > MaxSize {
		return Signed{}, ErrTooLarge
	}
	var document struct {
		Receipt
		Unsigned jsontext.Value `json:",embed"`
	}
	normal := jsontext.Value(bytes.Clone(data))
	err := normal.Canonicalize()
	if err == nil && !bytes.Equal(normal, data) {
		err = canonical.CheckNumbers(data) // or 9007199254740993 would pass for a signed …992
	}
	if err == nil {
		err = json.Unmarshal(normal, &document)
	}
	switch {
	case err != nil:
	case document.Payload.Version != version:
		err = fmt.Errorf("payload.v is %.40q, not %q", document.Payload.Version, version)
	case len(document.Unsigned) > 0:
		err = errors.New("it has members besides payload, signature and keyId")
	case !bytes.HasPrefix(normal, []byte(opening(document.KeyID))) || !bytes.HasSuffix(normal, []byte(closing(document.Signature))):
		err = errors.New("keyId or signature is missing or not plain text")
	}
	if err != nil {
		return Signed{}, fmt.Errorf("%w: not a receipt: %w", ErrMalformed, err)
	}
	return Signed{Receipt: document.Receipt, Bytes: normal, Hash: canonical.Hash(normal)}, nil
}

// opening and closing are a canonical receipt's bytes around its payload.
func opening(keyID string) string     { return `{"keyId":"` + keyID + `","payload":` }
func closing(signature string) string { return `,"signature":"` + signature + `"}` }

// SignedBy reports whether key signed a receipt that came from [Parse].
func (s Signed) SignedBy(key JWK) bool {
	payload := s.Bytes[len(opening(s.KeyID)) : len(s.Bytes)-len(closing(s.Signature))]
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

// signedCount is how many receipts the chain held when the outgoing key signed its last.
func (h Handover) signedCount() int64 {
	if h.Lost {
		return h.Position
	}
	return h.Position + 1
}
