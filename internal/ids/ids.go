// Package ids makes unguessable identifiers and secrets.
package ids

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io"
)

// New returns prefix followed by length base64url characters from random, which
// is crypto/rand when nil. Like crypto/rand, it panics if randomness runs out.
func New(random io.Reader, prefix string, length int) string {
	if random == nil {
		random = rand.Reader
	}
	entropy := make([]byte, (length*6+7)/8)
	if _, err := io.ReadFull(random, entropy); err != nil {
		panic(fmt.Sprintf("frontdesk: the source of randomness failed: %v", err))
	}
	return prefix + base64.RawURLEncoding.EncodeToString(entropy)[:length]
}
