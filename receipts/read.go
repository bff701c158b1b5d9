package receipts

import (
	"bufio"
	"context"
	"io"

	"github.com/frontdesk/frontdesk/storage"
)

const exportBatch = 1000

// Get returns a receipt as the exact canonical bytes that the chain hashed.
func (c *Chain) Get(ctx context.Context, id string) ([]byte, error) {
	return storage.Read(ctx, c.store, func(r storage.Reader) ([]byte, error) {
		ordinal, found, err := r.Get(indexPrefix + id)
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, ErrNotFound
		}
		signed, _, err := r.Get(chainPrefix + string(ordinal))
		return signed, err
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
