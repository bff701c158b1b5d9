package storage

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
)

// Digest turns any texts into a 43-character part of a key. Different lists of
// texts give different digests, and a digest does not reveal a random secret.
func Digest(texts ...string) string {
	var framed []byte
	for _, text := range texts {
		framed = append(binary.AppendUvarint(framed, uint64(len(text))), text...)
	}
	sum := sha256.Sum256(framed)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Ordinal turns a non-negative number into a part of a key that sorts as the
// number does.
func Ordinal(n int64) string {
	return hex.EncodeToString(binary.BigEndian.AppendUint64(nil, uint64(n)))
}
