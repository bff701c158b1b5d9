// Package keyfile keeps a line's signing key and other secrets in a directory,
// in files that only their owner can read. Start with [LoadOrCreate].
//
// key.pem is the signing key, in PKCS #8.
package keyfile

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"path/filepath"

	"github.com/frontdesk/frontdesk/receipts"
)

const currentName = "key.pem"

// LoadOrCreate returns the key in dir, making the directory and the key if need
// be. Processes that start together all get the same key.
func LoadOrCreate(dir string) (*receipts.Key, error) {
	path := filepath.Join(dir, currentName)
	text, err := readOrCreate(path, generate)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func generate() []byte {
	_, private, _ := ed25519.GenerateKey(nil)      // crypto/rand does not fail
	der, _ := x509.MarshalPKCS8PrivateKey(private) // nor does this, for Ed25519
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

func parse(path string, text []byte) (*receipts.Key, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != "PRIVATE KEY" {
		return nil, fmt.Errorf("keyfile: %s holds no unencrypted PEM private key; restore it from a copy", path)
	}
	parsed, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("keyfile: %s is damaged; restore it from a copy: %w", path, err)
	}
	private, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return nil, fmt.Errorf("keyfile: %s holds a key that is not Ed25519", path)
	}
	return receipts.NewKey(private)
}
