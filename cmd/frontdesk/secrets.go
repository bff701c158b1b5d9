package main

import (
	"os"
	"path/filepath"

	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/receipts"
)

// secrets have no flags, since other users can read a command line.
type secrets struct {
	key                     *receipts.Key
	ownerToken, feedbackKey secret
}

// secret is a value, and where its owner can find it.
type secret struct{ value, source string }

// loadSecrets makes whatever the data directory and the environment lack.
func (f dataFlag) loadSecrets() (s secrets, err error) {
	dir, err := f.dir()
	if err != nil {
		return s, err
	}
	if s.key, err = keyfile.LoadOrCreate(dir); err != nil {
		return s, err
	}
	if s.ownerToken, err = loadSecret(dir, "FRONTDESK_OWNER_TOKEN", "owner-token"); err != nil {
		return s, err
	}
	s.feedbackKey, err = loadSecret(dir, "FRONTDESK_FEEDBACK_KEY", feedbackKeyFile)
	return s, err
}

func loadSecret(dir, variable, file string) (secret, error) {
	if value := os.Getenv(variable); value != "" {
		return secret{value, "$" + variable}, nil
	}
	value, err := keyfile.Secret(dir, file)
	return secret{value, filepath.Join(dir, file)}, err
}
