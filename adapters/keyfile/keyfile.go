// Package keyfile keeps a line's signing key and other secrets in a directory,
// in files that only their owner can read. Start with [LoadOrCreate].
//
// key.pem is the signing key, in PKCS #8. [Rotate] also keeps the outgoing and
// the incoming key as key-<id>.pem, where a line looks when its chain names
// another key than the one it loaded.
package keyfile

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/frontdesk/frontdesk/internal/privatefile"
	"github.com/frontdesk/frontdesk/receipts"
)

const currentName = "key.pem"

var errAbsent = errors.New("no file holds that key")

// LoadOrCreate returns the key in dir, making the directory and the key if need
// be. Processes that start together all get the same key.
func LoadOrCreate(dir string) (*receipts.Key, error) {
	if _, err := privatefile.ReadOrCreate(filepath.Join(dir, currentName), generate); err != nil {
		return nil, err
	}
	return Load(dir)
}

// Load returns the key in dir. If there is none, the error matches fs.ErrNotExist.
func Load(dir string) (*receipts.Key, error) {
	key, err := LoadFile(filepath.Join(dir, currentName))
	if err != nil {
		return nil, err
	}
	return key.WithSuccessors(func(keyID string) (*receipts.Key, error) { return find(dir, keyID) }), nil
}

// LoadFile returns the key in one PEM file, such as an agent's key for signing requests.
func LoadFile(path string) (*receipts.Key, error) {
	text, err := privatefile.Read(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

// PublicKeys returns the public half of every key in dir, retired ones included.
func PublicKeys(dir string) (receipts.JWKS, error) {
	var set receipts.JWKS
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return set, fmt.Errorf("keyfile: %w", err)
	}
	for _, entry := range slices.Backward(entries) { // key.pem sorts last
		if byID, _ := filepath.Match("key-pbk-*.pem", entry.Name()); !byID && entry.Name() != currentName {
			continue
		}
		key, err := LoadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return set, err
		}
		if !slices.Contains(set.Keys, key.Public()) {
			set.Keys = append(set.Keys, key.Public())
		}
	}
	return set, nil
}

func pathByID(dir, keyID string) string {
	return filepath.Join(dir, "key-"+url.PathEscape(keyID)+".pem")
}

func find(dir, keyID string) (*receipts.Key, error) {
	for _, path := range []string{pathByID(dir, keyID), filepath.Join(dir, currentName)} {
		key, err := LoadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err == nil && key.Public().KeyID == keyID {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%w in %s; put it back as %s or, if it is gone for good, run `frontdesk rotate-key --lost`", errAbsent, dir, currentName)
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
