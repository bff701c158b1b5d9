package receipts

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// head is read and written under the lock by every append, so it is stored as
// fixed bytes: a format number, the size, the hash, and then the key id.
type head struct {
	size  int64
	hash  [sha256.Size]byte // of the last receipt
	keyID string            // of the key that signs the next one; empty while there is none
}

const (
	headFormat = 1
	hashOffset = 1 + 8
	keyOffset  = hashOffset + sha256.Size
)

func readHead(r storage.Reader) (head, error) {
	data, found, err := r.Get(headKey)
	if err != nil || !found {
		return head{}, err
	}
	if len(data) <= keyOffset || data[0] != headFormat {
		return head{}, errDamaged
	}
	return head{
		size:  int64(binary.BigEndian.Uint64(data[1:])),
		hash:  [sha256.Size]byte(data[hashOffset:]),
		keyID: string(data[keyOffset:]),
	}, nil
}

func (h head) write(tx storage.Tx) {
	start := [hashOffset]byte{headFormat}
	binary.BigEndian.PutUint64(start[1:], uint64(h.size))
	tx.Put(headKey, slices.Concat(start[:], h.hash[:], []byte(h.keyID)))
}
