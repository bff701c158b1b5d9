package signed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	maxVendorLength = 64

	namePrefix = "signed/name/" // digest of a key's id, and again of its thumbprint: keyRecord
	listPrefix = "signed/keys/" // place: Key
	countKey   = "signed/count" // how many keys were ever trusted
)

// Errors whose text is meant for the owner.
var (
	ErrInvalidKey  = errors.New("invalid key")
	ErrKeyExists   = errors.New("the key is already trusted, or its id is taken")
	ErrKeyNotFound = errors.New("no such key")
)

// An id goes in a header and in a path, and must not pass for another kind of identity.
var (
	idPattern  = regexp.MustCompile(`^[\w-][\w.:/@+=~-]{0,127}$`)
	reservedID = regexp.MustCompile(`^(?i:oauth|host):`)
)

// Key is an operator's key that the owner trusts.
type Key struct {
	// ID is the caller's identity. Empty is the JWK's kid, or else its thumbprint.
	ID     string       `json:"id"`
	JWK    receipts.JWK `json:"jwk"`
	Vendor string       `json:"vendor,omitzero"` // what the mandate knows the operator by

	// AllowUnsignedBody takes an RFC 9421 signature as proof although it does not
	// cover the body. Whoever sees such a request first can swap its body.
	AllowUnsignedBody bool `json:"allowUnsignedBody,omitzero"`

	// Trust sets these.
	Thumbprint string    `json:"thumbprint"`
	CreatedAt  time.Time `json:"createdAt"`
}

type keyRecord struct {
	Key
	Place string `json:"place"`
}

func (k Key) identity() agentline.Identity {
	return agentline.Identity{ID: k.ID, Vendor: k.Vendor, Credential: k.Thumbprint}
}

func (k Key) check() error {
	public, err := publicKey(k.JWK)
	switch {
	case err != nil:
		return err
	case hasSmallOrder(public):
		return invalidf("anybody could sign for this jwk.x; it is not a generated key")
	case !idPattern.MatchString(k.ID):
		return invalidf("id must be at most 128 letters, digits or any of _-.:/@+=~, and begin with a letter, digit, _ or -")
	case reservedID.MatchString(k.ID):
		return invalidf(`an id that begins with "oauth:" or "host:" would pass for another kind of caller`)
	case utf8.RuneCountInString(k.Vendor) > maxVendorLength || !utf8.ValidString(k.Vendor):
		return invalidf("vendor must be text of at most %d characters", maxVendorLength)
	}
	return nil
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalidKey, fmt.Sprintf(format, args...))
}

func nameKey(name string) string { return namePrefix + storage.Digest(name) }

// Trust makes callers that sign with key verified, and returns it as stored.
func (k *Keys) Trust(ctx context.Context, owner string, key Key) (Key, error) {
	key.Thumbprint, key.CreatedAt = Thumbprint(key.JWK), k.config.Now().UTC()
	key.ID, key.Vendor = cmp.Or(key.ID, key.JWK.KeyID, key.Thumbprint), strings.TrimSpace(key.Vendor)
	if err := key.check(); err != nil {
		return Key{}, err
	}
	return k.change(ctx, owner, "keys.trust", func(tx storage.Tx) (Key, error) {
		count, _, err := storage.Load[int64](tx, countKey)
		if err != nil {
			return Key{}, err
		}
		record := keyRecord{Key: key, Place: storage.Ordinal(count)}
		for _, name := range []string{key.ID, key.Thumbprint} {
			other, taken, err := storage.Load[keyRecord](tx, nameKey(name))
			if err != nil {
				return Key{}, err
			}
			if taken && other.Place != record.Place {
				return Key{}, fmt.Errorf("%w: drop %q first", ErrKeyExists, other.ID)
			}
			if err := storage.Save(tx, nameKey(name), record); err != nil {
				return Key{}, err
			}
		}
		return key, errors.Join(storage.Save(tx, listPrefix+record.Place, key), storage.Save(tx, countKey, count+1))
	})
}

// Drop ends the trust in a key, from the next request on, and returns it.
func (k *Keys) Drop(ctx context.Context, owner, id string) (Key, error) {
	return k.change(ctx, owner, "keys.drop", func(tx storage.Tx) (Key, error) {
		record, found, err := storage.Load[keyRecord](tx, nameKey(id))
		if !found {
			return Key{}, cmp.Or(err, ErrKeyNotFound)
		}
		tx.Delete(nameKey(record.ID))
		tx.Delete(nameKey(record.Thumbprint))
		tx.Delete(listPrefix + record.Place)
		return record.Key, nil
	})
}

// change makes one of the owner's changes to a key, with its receipt.
func (k *Keys) change(ctx context.Context, owner, action string, apply func(storage.Tx) (Key, error)) (Key, error) {
	return storage.Write(ctx, k.config.Store, []string{receipts.Lock}, func(tx storage.Tx) (Key, error) {
		key, err := apply(tx)
		if err != nil {
			return Key{}, err
		}
		subject, err := json.Marshal(&key)
		if err != nil {
			return Key{}, err
		}
		_, err = k.config.Chain.Record(ctx, tx, receipts.Entry{
			Actor: receipts.ByOwner(owner), Action: action, Decision: receipts.Allow, Subject: subject,
			Reasons: []string{"changed by the owner"},
		})
		return key, err
	})
}

// List returns the trusted keys, newest first.
func (k *Keys) List(ctx context.Context, request storage.PageRequest) (storage.Page[Key], error) {
	return storage.Read(ctx, k.config.Store, func(r storage.Reader) (storage.Page[Key], error) {
		return storage.LoadPage[Key](r, listPrefix, request)
	})
}

// Find returns the trusted key with the given id or thumbprint, if there is one.
func (k *Keys) Find(ctx context.Context, name string) (key Key, found bool, err error) {
	err = k.config.Store.View(ctx, func(r storage.Reader) (err error) {
		key, found, err = storage.Load[Key](r, nameKey(name))
		return err
	})
	return key, found, err
}

// Standing implements [agentline.Credentials]. An id that has since been given to
// another key or vendor does not stand.
func (k *Keys) Standing(r storage.Reader, identity agentline.Identity) (bool, error) {
	key, found, err := storage.Load[Key](r, nameKey(identity.ID))
	return found && key.identity() == identity, err
}
