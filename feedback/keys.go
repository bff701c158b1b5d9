package feedback

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"strconv"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	keyPrefix     = "feedback/keys/"    // ordinal: storedKey
	keyCounter    = "feedback/last-key" // also the lock
	keyIDPrefix   = "fbk_"
	secretLength  = 40
	maxKeyLookUps = 8 // for one request, however many headers it has
)

// Key describes a scoped key. Its secret is the id, a dot and random characters.
type Key struct {
	ID string `json:"id"`
	Access
	CreatedAt time.Time `json:"createdAt"`
}

type storedKey struct {
	Key
	Digest string `json:"digest"` // of the secret
}

func keyRecord(id string) (record string, wellFormed bool) {
	digits, prefixed := strings.CutPrefix(id, keyIDPrefix)
	number, plain := plainPositive([]byte(digits))
	return keyPrefix + storage.Ordinal(number), prefixed && plain
}

// CreateKey makes a key on the owner's behalf. Only a hash of the secret is
// stored, so this is the one time that it can be read.
func (in *Inbox) CreateKey(ctx context.Context, owner string, access Access) (key Key, secret string, err error) {
	project := NormalizeProject(access.Project)
	switch {
	case access.Scope.rank() == 0:
		return key, "", Invalidf("out_of_range", "/scope", "scope must be submit, triage or admin, not %s", quoted(string(access.Scope)))
	case access.Project != "" && project == "":
		return key, "", Invalidf("empty", "/project", "project is blank; leave it out for a key to every project")
	case len(strings.TrimSpace(access.Project)) > MaxIdentifierBytes:
		return key, "", Invalidf("too_long", "/project", "project must be at most %d bytes", MaxIdentifierBytes)
	}
	random := ids.New(in.config.Rand, ".", secretLength)
	key, err = in.changeKeys(ctx, owner, "feedback.key.create", func(tx storage.Tx) (Key, error) {
		last, _, err := storage.Load[int64](tx, keyCounter)
		if err == nil {
			err = storage.Save(tx, keyCounter, last+1)
		}
		if err != nil {
			return Key{}, err
		}
		key := Key{ID: keyIDPrefix + strconv.FormatInt(last+1, 10), Access: Access{access.Scope, project}, CreatedAt: in.now().Time()}
		return key, storage.Save(tx, keyPrefix+storage.Ordinal(last+1), storedKey{key, storage.Digest(key.ID + random)})
	})
	if err != nil {
		return key, "", err
	}
	return key, key.ID + random, nil
}

// RevokeKey ends a key at once, on every replica.
func (in *Inbox) RevokeKey(ctx context.Context, owner, id string) (Key, error) {
	record, wellFormed := keyRecord(id)
	return in.changeKeys(ctx, owner, "feedback.key.revoke", func(tx storage.Tx) (Key, error) {
		stored, found, err := storage.Load[storedKey](tx, record)
		if err == nil && (!found || !wellFormed) {
			err = Errorf(NotFound, "there is no such feedback key")
		}
		tx.Delete(record)
		return stored.Key, err
	})
}

// changeKeys commits a change to a key together with its receipt.
func (in *Inbox) changeKeys(ctx context.Context, owner, action string, change func(storage.Tx) (Key, error)) (Key, error) {
	if err := in.requireWhole(Admin); err != nil {
		return Key{}, err
	}
	return storage.Write(ctx, in.config.Store, []string{keyCounter, receipts.Lock}, func(tx storage.Tx) (Key, error) {
		key, err := change(tx)
		if err != nil || in.config.Chain == nil {
			return key, err
		}
		subject, err := canonical.Marshal(key)
		if err != nil {
			return key, err
		}
		_, err = in.config.Chain.Record(ctx, tx, receipts.Entry{
			Actor: receipts.ByOwner(owner), Action: action, Decision: receipts.Allow, Subject: subject, Reasons: []string{"changed by the owner"},
		})
		return key, err
	})
}

// Keys lists the scoped keys, newest first.
func (in *Inbox) Keys(ctx context.Context, request storage.PageRequest) (storage.Page[Key], error) {
	if err := in.requireWhole(Admin); err != nil {
		return storage.Page[Key]{}, err
	}
	return storage.Read(ctx, in.config.Store, func(r storage.Reader) (storage.Page[Key], error) {
		return storage.LoadPage[Key](r, keyPrefix, request)
	})
}

// Authenticate returns the inbox as the holder of these secrets may use it. If
// several are valid, the widest scope counts.
func (in *Inbox) Authenticate(ctx context.Context, secrets ...string) (*Inbox, error) {
	scoped := map[string]string{} // secret: record
	for _, secret := range secrets {
		if sum := sha256.Sum256([]byte(secret)); subtle.ConstantTimeCompare(sum[:], in.adminKey[:]) == 1 && secret != "" {
			return in, nil
		}
		id, _, _ := strings.Cut(secret, ".")
		if record, wellFormed := keyRecord(id); wellFormed && len(scoped) < maxKeyLookUps {
			scoped[secret] = record
		}
	}
	var best Access
	for secret, record := range scoped {
		access, err := in.accessOf(ctx, secret, record)
		if err != nil {
			return nil, err
		}
		if access.outranks(best) {
			best = access
		}
	}
	if best.Scope == "" {
		return nil, Errorf(Unauthorized, "a valid key is required, as Authorization: Bearer <key> or X-Api-Key: <key>")
	}
	return in.As(best), nil
}

func (a Access) outranks(b Access) bool {
	return a.Scope.rank() > b.Scope.rank() || a.Scope == b.Scope && a.Project < b.Project
}

func (in *Inbox) accessOf(ctx context.Context, secret, record string) (Access, error) {
	return storage.Read(ctx, in.config.Store, func(r storage.Reader) (Access, error) {
		stored, _, err := storage.Load[storedKey](r, record)
		if subtle.ConstantTimeCompare([]byte(stored.Digest), []byte(storage.Digest(secret))) != 1 {
			return Access{}, err
		}
		return stored.Access, err
	})
}
