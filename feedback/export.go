package feedback

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/storage"
)

// ExportFormat is the version of the format that is written and read.
const ExportFormat = 2

// ExportQuery selects what to export. The zero value is everything.
type ExportQuery struct {
	Kind    string
	Since   *time.Time // on created_at, inclusive
	AfterID *int64
	Limit   int // up to MaxPage; zero is no limit
}

type exportHeader struct {
	Format     int     `json:"export_format"`
	Kind       *string `json:"kind"`
	Since      *string `json:"since"`
	AfterID    *int64  `json:"after_id"`
	ExportedAt string  `json:"exported_at"`
}

type exportTrailer struct {
	Complete bool   `json:"export_complete"`
	Count    int64  `json:"count"`
	FirstID  *int64 `json:"first_id"`
	LastID   *int64 `json:"last_id"`
	SHA256   string `json:"sha256"`
}

// CheckExport returns the error that [Inbox.Export] would refuse the query with.
func (in *Inbox) CheckExport(query ExportQuery) error {
	_, err := in.exportScan(query)
	return err
}

func (in *Inbox) exportScan(query ExportQuery) (storage.FeedbackQuery, error) {
	filter, err := in.resolve(Filter{Kind: query.Kind, Since: query.Since}, Admin)
	scan := storage.FeedbackQuery{Filter: filter, Ascending: true, Limit: query.Limit, Detail: storage.WithPayload}
	if query.AfterID != nil {
		scan.After = *query.AfterID
	}
	return scan, cmp.Or(err, validateWindow(query.AfterID, query.Limit))
}

// Export writes one snapshot to w as NDJSON, in constant memory: a header, the
// records by ascending id, and a trailer with their digest. After an error there
// is no trailer, so no import takes the output for complete.
func (in *Inbox) Export(ctx context.Context, w io.Writer, query ExportQuery) error {
	scan, err := in.exportScan(query)
	if err != nil {
		return err
	}
	done, err := in.awaitExport(ctx)
	if err != nil {
		return err
	}
	defer done()
	if err := in.admitRecord(ctx); err != nil {
		return err
	}
	header := exportHeader{Format: ExportFormat, AfterID: query.AfterID, ExportedAt: in.now().Time().Format(timeLayout)}
	if scan.Filter.Kind != "" {
		header.Kind = new(unpack(scan.Filter.Kind))
	}
	if query.Since != nil {
		header.Since = new(query.Since.UTC().Format(timeLayout))
	}
	out := bufio.NewWriterSize(w, 64<<10)
	if err := writeLine(out, header); err != nil {
		return err
	}
	trailer, digest := exportTrailer{Complete: true}, sha256.New()
	var line []byte
	var lastID int64
	var writeErr error
	unpaused := 0
	_, err = in.table.Scan(ctx, scan, func(row storage.FeedbackRow) bool {
		if trailer.Count++; trailer.FirstID == nil {
			trailer.FirstID, trailer.LastID = new(row.ID), &lastID
		}
		record := submissionOf(&row)
		line = record.appendHead(slices.Grow(line[:0], record.Size()-len(record.Payload)))
		head := len(line)
		line, lastID = append(record.appendTail(line), '\n'), row.ID
		for _, part := range [...][]byte{line[:head], record.Payload, line[head:]} { // a payload is too long to copy
			digest.Write(part)
			_, writeErr = out.Write(part) // which keeps its first error
			unpaused += len(part)
		}
		if unpaused > largeRead {
			line = nil
			in.pause(unpaused)
			unpaused = 0
		}
		return writeErr == nil
	})
	if err = cmp.Or(writeErr, err); err != nil {
		return err
	}
	trailer.SHA256 = hexSum(digest)
	return cmp.Or(writeLine(out, trailer), out.Flush())
}

func hexSum(digest hash.Hash) string { return hex.EncodeToString(digest.Sum(nil)) }

func writeLine[T exportHeader | exportTrailer](w io.Writer, value T) error {
	line, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
