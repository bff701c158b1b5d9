// Package canonical produces the RFC 8785 bytes that frontdesk signs and hashes.
package canonical

import (
	"crypto/sha256"
	"encoding/base64"

	"github.com/go-json-experiment/json"
	"github.com/gowebpki/jcs"
)

// Transform returns a JSON text in canonical form, unless [CheckNumbers] refuses it.
func Transform(data []byte) ([]byte, error) {
	if err := CheckNumbers(data); err != nil {
		return nil, err
	}
	return jcs.Transform(data)
}

// Marshal returns value as canonical JSON. Unlike [Transform], it rounds numbers to float64.
func Marshal[T any](value T) ([]byte, error) {
	data, err := json.Marshal(&value)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(data)
}

// Hash returns the SHA-256 of data in unpadded base64url.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}
