package lineclient

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/receipts"
)

// ErrMismatch means that a receipt is genuine, but does not say what the line's answer did.
var ErrMismatch = errors.New("the line's receipts do not match its answer")

// Receipt is a verified receipt. Its Bytes, its Proof and [Client.Keys] are all
// that a third party needs to check it again.
type Receipt struct {
	receipts.Signed
	URL string

	// Proof is nil only for a line that publishes no checkpoints.
	Proof *receipts.InclusionProof
}

func (c *Client) keepsLog() bool { return c.manifest.Evidence.Receipts.Checkpoint != "" }

// Receipt fetches a receipt and checks that the line's key signed it, that it is
// in the line's log, and that the log has only grown since the client last saw it.
func (c *Client) Receipt(ctx context.Context, id string) (Receipt, error) {
	receipt := Receipt{URL: c.Origin() + "/receipts/" + url.PathEscape(id)}
	served, err := getJSON[struct {
		Receipt jsontext.Value `json:"receipt"`
	}](ctx, c.wire, receipt.URL)
	if err == nil {
		err = c.acrossRotation(ctx, func(keys receipts.JWKS) (err error) {
			if c.keepsLog() {
				receipt.Signed, receipt.Proof, err = c.verifyIncluded(ctx, id, served.Receipt, keys)
			} else { // with no log, nothing shows that an earlier key was really the line's
				receipt.Signed, err = receipts.Verify(served.Receipt, receipts.JWKS{Keys: keys.Keys[:1]})
			}
			return err
		})
	}
	if err == nil && receipt.Payload.ID != id {
		err = fmt.Errorf("%w: another receipt was served under its id", ErrMismatch)
	}
	if err != nil {
		return Receipt{}, fmt.Errorf("receipt %.40q: %w", id, err)
	}
	return receipt, nil
}

func (c *Client) verifyIncluded(ctx context.Context, id string, data []byte, keys receipts.JWKS) (receipts.Signed, *receipts.InclusionProof, error) {
	before := c.latest.Load()
	target := strings.Replace(c.manifest.Evidence.Receipts.InclusionProof, "{id}", url.PathEscape(id), 1)
	proof, err := getJSON[receipts.InclusionProof](ctx, c.wire, target)
	if err != nil {
		return receipts.Signed{}, nil, fmt.Errorf("its inclusion proof: %w", err)
	}
	signed, checkpoint, err := receipts.VerifyInclusion(data, proof, keys)
	if err == nil {
		err = c.witness(ctx, before, checkpoint)
	}
	return signed, &proof, err
}

// Checkpoint fetches the line's checkpoint, and checks that its log has only
// grown since the client last saw it.
func (c *Client) Checkpoint(ctx context.Context) (checkpoint receipts.Checkpoint, err error) {
	if !c.keepsLog() {
		return checkpoint, errors.New("the line publishes no checkpoints, so it cannot be held to one")
	}
	err = c.acrossRotation(ctx, func(keys receipts.JWKS) error {
		before := c.latest.Load()
		note, err := c.wire.get(ctx, c.manifest.Evidence.Receipts.Checkpoint)
		if err != nil {
			return err
		}
		if checkpoint, err = receipts.VerifyCheckpoint(string(note), keys); err != nil {
			return err
		}
		if checkpoint.KeyID != keys.Keys[0].KeyID {
			return fmt.Errorf("the checkpoint: %w", receipts.ErrRetiredKey)
		}
		return c.witness(ctx, before, checkpoint)
	})
	return checkpoint, err
}

// Witness checks that a checkpoint which another caller was given is of the same
// log as those that this client has seen. [Client.Pin] then covers both.
func (c *Client) Witness(ctx context.Context, note string) error {
	return c.acrossRotation(ctx, func(keys receipts.JWKS) error {
		checkpoint, err := receipts.VerifyCheckpoint(note, keys)
		if err != nil {
			return err
		}
		return c.witness(ctx, nil, checkpoint)
	})
}

// witness ties a fresh checkpoint to all that the client has seen. before is the
// latest from when it was asked for; another call may have seen a later one since.
func (c *Client) witness(ctx context.Context, before *receipts.Checkpoint, fresh receipts.Checkpoint) error {
	if want := receipts.LogName(c.Origin()); fresh.Log != want {
		return fmt.Errorf("%w: the checkpoint is of the log %.200q, not %s", ErrOffOrigin, fresh.Log, want)
	}
	if before != nil && fresh.Size < before.Size {
		return receipts.VerifyConsistency(*before, fresh, receipts.ConsistencyProof{})
	}
	for {
		latest := c.latest.Load()
		if latest != nil && fresh.Size < latest.Size {
			return c.verifyGrowth(ctx, fresh, *latest)
		}
		if latest != nil {
			if err := c.verifyGrowth(ctx, *latest, fresh); err != nil {
				return err
			}
		}
		if c.latest.CompareAndSwap(latest, &fresh) {
			return nil
		}
	}
}

func (c *Client) verifyGrowth(ctx context.Context, older, newer receipts.Checkpoint) (err error) {
	var proof receipts.ConsistencyProof
	if older.Size > 0 && older.Size < newer.Size {
		query := fmt.Sprintf("?from=%d&to=%d", older.Size, newer.Size)
		target := strings.Replace(c.manifest.Evidence.Receipts.ConsistencyProof, "{?from,to}", query, 1)
		if proof, err = getJSON[receipts.ConsistencyProof](ctx, c.wire, target); err != nil {
			return fmt.Errorf("the consistency proof: %w", err)
		}
	}
	return receipts.VerifyConsistency(older, newer, proof)
}
