package receipts

import (
	"bufio"
	"context"
	"encoding/base64"
	"io"
	"slices"
	"strconv"

	"github.com/frontdesk/frontdesk/storage"
)

const exportBatch = 1000

// Get returns a receipt as the exact canonical bytes that the chain hashed.
func (c *Chain) Get(ctx context.Context, id string) ([]byte, error) {
	return storage.Read(ctx, c.store, func(r storage.Reader) ([]byte, error) {
		position, err := positionOf(r, id)
		if err != nil {
			return nil, err
		}
		signed, found, err := r.Get(chainPrefix + storage.Ordinal(position))
		if err == nil && !found {
			err = errDamaged
		}
		return signed, err
	})
}

func positionOf(r storage.Reader, id string) (int64, error) {
	if len(id) != len(idPrefix)+idLength {
		return 0, ErrNotFound
	}
	ordinal, found, err := r.Get(indexPrefix + id)
	if err != nil {
		return 0, err
	}
	if !found {
		return 0, ErrNotFound
	}
	return parseOrdinal(ordinal)
}

func parseOrdinal(ordinal []byte) (int64, error) {
	n, err := strconv.ParseInt(string(ordinal), 16, 64)
	if err != nil {
		return 0, errDamaged
	}
	return n, nil
}

// List returns a page of receipts, newest first.
func (c *Chain) List(ctx context.Context, request storage.PageRequest) (storage.Page[Receipt], error) {
	return storage.Read(ctx, c.store, func(r storage.Reader) (storage.Page[Receipt], error) {
		return storage.LoadPage[Receipt](r, chainPrefix, request)
	})
}

// Status sums up a chain, as it is stored. It is no check of the receipts.
type Status struct {
	Size      int64      // how many receipts it holds
	Hash      string     // of the last one; empty if there is none
	KeyID     string     // of the current key
	Handovers []Handover // every change of key, oldest first
}

// Status reads only the end of the chain and its changes of key.
func (c *Chain) Status(ctx context.Context) (Status, error) {
	return storage.Read(ctx, c.store, func(r storage.Reader) (Status, error) {
		last, err := c.committed(r)
		if err != nil {
			return Status{}, err
		}
		status := Status{Size: last.size, KeyID: last.key.public.KeyID}
		if last.size > 0 {
			status.Hash = base64.RawURLEncoding.EncodeToString(last.hash[:])
		}
		status.Handovers, err = readHandovers(r)
		return status, err
	})
}

// JWKS returns every public key that the chain's receipts are signed with, the current one first.
func (c *Chain) JWKS(ctx context.Context) (JWKS, error) {
	return storage.Read(ctx, c.store, func(r storage.Reader) (JWKS, error) {
		last, err := c.committed(r)
		if err != nil {
			return JWKS{}, err
		}
		handovers, err := readHandovers(r)
		set := JWKS{Keys: []JWK{last.key.public}}
		for _, handover := range handovers {
			set.Keys = slices.Insert(set.Keys, 1, handover.From)
			set.Handovers = append(set.Handovers, handover.Receipt.Bytes)
		}
		return set, err
	})
}

// Export writes the whole chain to w, oldest first, one signed receipt a line.
// It holds no snapshot while it waits for w.
func (c *Chain) Export(ctx context.Context, w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	keys := storage.Range{Prefix: chainPrefix, Limit: exportBatch}
	for {
		batch, err := storage.Read(ctx, c.store, func(r storage.Reader) ([]storage.Record, error) { return r.Scan(keys) })
		if err != nil {
			return err
		}
		for _, record := range batch {
			_, _ = out.Write(record.Value) // Flush reports a failed write
			_ = out.WriteByte('\n')
			keys.After = record.Key
		}
		if err := out.Flush(); err != nil || len(batch) < exportBatch {
			return err
		}
	}
}
