package keyfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/frontdesk/frontdesk/internal/privatefile"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Rotate hands the chain in store from its key in dir to a new one, made there.
// Replicas that loaded their key from dir change over by themselves.
func Rotate(ctx context.Context, dir string, store storage.Store) (receipts.Handover, error) {
	key, err := Load(dir)
	if err != nil {
		return receipts.Handover{}, err
	}
	chain, err := receipts.Open(ctx, receipts.Config{Store: store, Key: key})
	if err != nil {
		return receipts.Handover{}, err
	}
	return replaceKey(dir, func(next *receipts.Key) (receipts.Handover, error) { return chain.Rotate(ctx, next) })
}

// ReplaceLost carries on the chain in store with a new key in dir, which leaves
// a break in it for good. It refuses if the chain's key is in dir after all.
func ReplaceLost(ctx context.Context, dir string, store storage.Store) (receipts.Handover, error) {
	key, err := receipts.GenerateKey(nil) // any key will do to look for the chain's
	if err != nil {
		return receipts.Handover{}, err
	}
	probe := key.WithSuccessors(func(keyID string) (*receipts.Key, error) { return find(dir, keyID) })
	switch chain, err := receipts.Open(ctx, receipts.Config{Store: store, Key: probe}); {
	case err == nil && chain.Key() == probe:
		return receipts.Handover{}, errors.New("keyfile: the line has no receipts, so it has no key to lose and starts with any")
	case err == nil:
		return receipts.Handover{}, fmt.Errorf("keyfile: the chain's key %s is not lost: it is in %s, and can be rotated without a break", chain.Key(), dir)
	case !errors.Is(err, errAbsent):
		return receipts.Handover{}, err
	}
	return replaceKey(dir, func(next *receipts.Key) (receipts.Handover, error) {
		return receipts.ReplaceLostKey(ctx, receipts.Config{Store: store, Key: next})
	})
}

// replaceKey has both keys on disk under their ids before commit runs, so that
// wherever it stops, dir holds whichever of them the chain then names.
func replaceKey(dir string, commit func(next *receipts.Key) (receipts.Handover, error)) (receipts.Handover, error) {
	current := filepath.Join(dir, currentName)
	if text, err := privatefile.Read(current); err == nil {
		if _, err := keep(dir, text); err != nil {
			return receipts.Handover{}, err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return receipts.Handover{}, err
	}
	text := generate()
	next, err := keep(dir, text)
	if err != nil {
		return receipts.Handover{}, err
	}
	handover, err := commit(next)
	if err != nil {
		return receipts.Handover{}, err // the new file stays: the commit may be in doubt
	}
	if err := privatefile.Replace(current, text); err != nil {
		return handover, fmt.Errorf("the key is now %s and the line will find it, but: %w", next, err)
	}
	return handover, nil
}

// keep stores a copy of a key under its id.
func keep(dir string, text []byte) (*receipts.Key, error) {
	key, err := parse(filepath.Join(dir, currentName), text)
	if err != nil {
		return nil, fmt.Errorf("%w, or move it away", err)
	}
	return key, privatefile.Replace(pathByID(dir, key.Public().KeyID), text)
}
