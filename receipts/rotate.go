package receipts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/storage"
)

// Rotate hands the chain to next, in a receipt that the outgoing key signs. Keep
// next somewhere durable first: from the commit on, no other key can append.
// Other replicas carry on only if they can find it; see [Key.WithSuccessors].
func (c *Chain) Rotate(ctx context.Context, next *Key) (Handover, error) {
	c.keys.add(next) // an append may follow the commit before Update returns
	return c.handOver(ctx, next, rotateAction, "the key was rotated", func(tx storage.Tx) (tip, error) { return c.tip(tx) })
}

// ReplaceLostKey hands the chain in config.Store to config.Key without the
// consent of its current key. That leaves a break in the chain for good, which
// this package reports as [ErrBreak] and any other verifier as a broken link.
func ReplaceLostKey(ctx context.Context, config Config) (Handover, error) {
	c, err := newChain(config)
	if err != nil {
		return Handover{}, err
	}
	return c.handOver(ctx, config.Key, lostAction, "the previous key was lost and did not sign this change", func(tx storage.Tx) (tip, error) {
		last, err := readHead(tx)
		if err == nil && last.size == 0 {
			err = errors.New("receipts: the chain is empty, so it has no key to lose")
		}
		return tip{last, config.Key}, err
	})
}

func (c *Chain) handOver(ctx context.Context, next *Key, action, reason string, readTip func(storage.Tx) (tip, error)) (Handover, error) {
	handover, err := storage.Write(ctx, c.store, []string{Lock}, func(tx storage.Tx) (Handover, error) {
		last, err := readTip(tx)
		if err != nil {
			return Handover{}, err
		}
		used, err := publicKeys(tx, last)
		if err != nil {
			return Handover{}, err
		}
		if slices.Contains(used, next.public) {
			return Handover{}, fmt.Errorf("receipts: the chain has already used the key %s; make a new one", next)
		}
		subject, err := json.Marshal(Handover{From: used[len(used)-1], To: next.public, Position: last.size})
		if err != nil {
			return Handover{}, err
		}
		draft, err := c.prepare(Entry{Actor: BySystem(), Action: action, Decision: Allow, Subject: subject, Reasons: []string{reason}})
		if err != nil {
			return Handover{}, err
		}
		if action == lostAction {
			draft.prevMark = breakMark
		}
		signed, err := last.extend(ctx, tx, draft, next)
		if err != nil {
			return Handover{}, err
		}
		tx.Put(handoverPrefix+storage.Ordinal(last.size), signed)
		return parseHandover(signed)
	})
	if err == nil {
		c.keys.adopt(tip{head{size: handover.Position + 1}, next})
	}
	return handover, err
}

// publicKeys lists the keys that the chain has had, oldest first.
func publicKeys(r storage.Reader, last tip) ([]JWK, error) {
	if last.size == 0 {
		return []JWK{last.key.public}, nil
	}
	first, _, err := storage.Load[JWK](r, firstKeyKey)
	if err != nil {
		return nil, err
	}
	handovers, err := readHandovers(r)
	keys := []JWK{first}
	for _, handover := range handovers {
		keys = append(keys, handover.To)
	}
	return keys, err
}
