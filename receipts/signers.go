package receipts

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// signers holds the private keys that a chain has met. The stored head, not this
// process, says which of them signs.
type signers struct {
	first   *Key
	byID    sync.Map
	current atomic.Pointer[tip] // as of the snapshot that first showed its key
}

func (s *signers) start(key *Key) {
	s.first = key
	s.add(key)
	s.current.Store(&tip{key: key})
}

func (s *signers) add(key *Key) { s.byID.Store(key.public.KeyID, key) }

func (s *signers) of(last head) (*Key, error) {
	if last.size == 0 || last.keyID == s.first.public.KeyID {
		return s.first, nil
	}
	if key, known := s.byID.Load(last.keyID); known {
		return key.(*Key), nil
	}
	wrong := fmt.Errorf("%w: the chain is signed with %s, and this is %s", ErrWrongKey, last.keyID, s.first)
	if s.first.find == nil {
		return nil, wrong
	}
	key, err := s.first.find(last.keyID)
	if err == nil && key.public.KeyID != last.keyID {
		err = errors.New("another key was found under its id")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", wrong, err)
	}
	s.add(key)
	return key, nil
}

// adopt makes last's key current, unless a later snapshot has shown another.
func (s *signers) adopt(last tip) {
	for {
		seen := s.current.Load()
		if seen.key == last.key || seen.size >= last.size || s.current.CompareAndSwap(seen, &last) {
			return
		}
	}
}
