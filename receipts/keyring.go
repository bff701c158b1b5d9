package receipts

import (
	"fmt"
	"maps"
	"slices"
)

// keyring is a JWKS whose handovers have been checked. It is never modified.
type keyring struct {
	keys      map[string]JWK
	handovers []Handover
}

func (set JWKS) keyring() (keyring, error) {
	ring := keyring{keys: make(map[string]JWK, len(set.Keys))}
	for _, key := range slices.Backward(set.Keys) { // so that the first of an id wins
		ring.keys[key.KeyID] = key
	}
	for _, data := range set.Handovers {
		handover, err := parseHandover(data)
		if err != nil {
			return keyring{}, fmt.Errorf("a handover in the key set: %w", err)
		}
		ring.handovers = append(ring.handovers, handover)
	}
	return ring, nil
}

// after is the ring of a verifier that has accepted handover.
func (r keyring) after(handover Handover) keyring {
	next := keyring{keys: maps.Clone(r.keys), handovers: append(slices.Clone(r.handovers), handover)}
	next.keys[handover.To.KeyID] = handover.To
	return next
}

// retirement is the handover that ended a key's authority.
func (r keyring) retirement(keyID string) (Handover, bool) {
	i := slices.IndexFunc(r.handovers, func(h Handover) bool { return h.From.KeyID == keyID })
	if i < 0 {
		return Handover{}, false
	}
	return r.handovers[i], true
}

func (r keyring) checkSignature(signed Signed) error {
	key, known := r.keys[signed.KeyID]
	switch {
	case !known:
		return fmt.Errorf("%w: %.40q", ErrUnknownKey, signed.KeyID)
	case !signed.SignedBy(key):
		return ErrBadSignature
	}
	return nil
}

// Follow checks that the set's current key is the one with the pinned id, or was
// reached from it by handovers that each outgoing key signed. It returns the set
// without any key that is not linked to the pinned one, and fails with
// [ErrUnknownKey] for a swapped key and [ErrBreak] for a lost one.
//
// To trust a line on first sight, pin its current key. Anybody can sign a handover
// to a pinned key, so believe a receipt under an earlier one only through
// [VerifyInclusion], which needs the current key's word.
func (set JWKS) Follow(pinnedID string) (JWKS, error) {
	ring, err := set.keyring()
	if err != nil {
		return JWKS{}, err
	}
	if len(set.Keys) == 0 || !set.Keys[0].wellFormed() {
		return JWKS{}, fmt.Errorf("%w: the key set must begin with an Ed25519 key under its own id", ErrMalformed)
	}
	linked := JWKS{Keys: []JWK{set.Keys[0]}, Handovers: set.Handovers}
	reached := set.Keys[0].KeyID == pinnedID
	var broken error
	for _, handover := range slices.Backward(ring.handovers) {
		if handover.To.KeyID != linked.Keys[len(linked.Keys)-1].KeyID {
			return JWKS{}, fmt.Errorf("%w: the key set's handovers do not lead to its current key %s", ErrUnknownKey, set.Keys[0].KeyID)
		}
		if handover.Lost && !reached {
			broken = handover.breakError()
		}
		linked.Keys = append(linked.Keys, handover.From)
		reached = reached || handover.From.KeyID == pinnedID
	}
	if !reached {
		return JWKS{}, fmt.Errorf("%w: the line signs with %s, which the pinned key %s never handed over to", ErrUnknownKey, set.Keys[0].KeyID, pinnedID)
	}
	if broken != nil {
		return JWKS{}, broken
	}
	return linked, nil
}

// Breaks lists the set's handovers that replaced a lost key.
func (set JWKS) Breaks() ([]Handover, error) {
	ring, err := set.keyring()
	return slices.DeleteFunc(ring.handovers, func(h Handover) bool { return !h.Lost }), err
}

func (h Handover) breakError() error {
	return fmt.Errorf("%w: at receipt %d the key %s was declared lost and %s took over, and nothing proves that they have the same owner",
		ErrBreak, h.Position+1, h.From.KeyID, h.To.KeyID)
}
