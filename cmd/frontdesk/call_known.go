package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/internal/privatefile"
)

// knownLine is what earlier calls left about a line. Other commands may be using
// it too, so each file is read again under a lock before it is replaced.
type knownLine struct {
	pinPath, sessionPath string
	pin                  lineclient.Pin // as this command last read or wrote it
}

func knownLineAt(dir, lineURL string) (*knownLine, error) {
	home, err := lineclient.OriginOf(lineURL)
	stem := filepath.Join(dir, "lines", url.QueryEscape(home))
	return &knownLine{pinPath: stem + ".pin.json", sessionPath: stem + ".session.json"}, err
}

func (k *knownLine) config() (config lineclient.Config, err error) {
	config.SaveSession = func(session lineclient.Session) error { return saveJSON(k.sessionPath, session) }
	config.LockSession = func(ctx context.Context) (lineclient.Session, func(), error) {
		return lockJSON[lineclient.Session](ctx, k.sessionPath)
	}
	err = errors.Join(loadJSON(k.pinPath, &k.pin), loadJSON(k.sessionPath, &config.Session))
	config.Pin = k.pin
	return config, err
}

// savePin first holds the line to what another command has saved meanwhile.
func (k *knownLine) savePin(ctx context.Context, line *lineclient.Client) error {
	saved, unlock, err := lockJSON[lineclient.Pin](ctx, k.pinPath)
	if err != nil {
		return err
	}
	defer unlock()
	if saved != k.pin && saved.Checkpoint != "" {
		if err := line.Witness(ctx, saved.Checkpoint); err != nil {
			return fmt.Errorf("against what another call saved in %s: %w", k.pinPath, err)
		}
	}
	if k.pin = line.Pin(); k.pin == saved {
		return nil
	}
	return saveJSON(k.pinPath, k.pin)
}

// lockJSON reads a file, and keeps other commands from locking it until unlock.
// A free lock is taken even if ctx has ended, so an interrupted call keeps its pin.
func lockJSON[T any](ctx context.Context, path string) (value T, unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return value, nil, fmt.Errorf("%w; name a folder for what is remembered of lines with --data", err)
	}
	lock := flock.New(path + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		_, err = lock.TryLockContext(ctx, 10*time.Millisecond)
	}
	if err == nil {
		err = loadJSON(path, &value)
	}
	if err != nil {
		return value, nil, errors.Join(err, lock.Close())
	}
	return value, func() { _ = lock.Close() }, nil
}

func loadJSON[T any](path string, value *T) error {
	text, err := privatefile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(text, value)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

func saveJSON[T any](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return privatefile.Replace(path, text)
}
