package feedbackclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/feedback"
)

const (
	// silenceLimit is how long an export may go without a byte.
	silenceLimit = time.Minute

	// usualPartBytes keeps each of an import's transactions short.
	usualPartBytes = 2 << 20
)

// Export copies an export to w, and checks its count and digest on the way. After
// an error, what w got is incomplete.
func (c *Client) Export(ctx context.Context, w io.Writer, query feedback.ExportQuery) (records int, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(errors.New("the server stopped sending")) })
	defer silence.Stop()
	response, err := c.send(ctx, request{method: http.MethodGet, path: "/export", query: exportParameters(query)})
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return feedback.CountExport(io.TeeReader(watched{response.Body, silence}, w))
}

// watched runs a timer for as long as each read takes.
type watched struct {
	io.Reader
	timer *time.Timer
}

func (w watched) Read(buffer []byte) (int, error) {
	w.timer.Reset(silenceLimit)
	defer w.timer.Stop()
	return w.Reader.Read(buffer)
}

// Import sends an export of any size, in parts that fit the server's limit. It
// checks the whole export first, so a damaged one writes nothing. If a part fails
// on the way, those before it stay; importing again skips them.
//
// Line numbers in the result are the export's. progress, unless nil, is called
// after each part.
func (c *Client) Import(ctx context.Context, export io.ReadSeeker, progress func(sent, total int)) (all feedback.Imported, err error) {
	var meta struct {
		Limits struct {
			ImportBytes int `json:"import_bytes"`
			RecordBytes int `json:"import_record_bytes"` // of a single record; only frontdesk has it
		} `json:"limits"`
	}
	if _, err := call(ctx, c, request{method: http.MethodGet, path: "/meta"}, &meta); err != nil {
		return all, err
	}
	limit := cmp.Or(meta.Limits.ImportBytes, feedback.MaxImportBytes)
	total, err := feedback.VerifyExport(export, max(limit, meta.Limits.RecordBytes))
	if err == nil {
		_, err = export.Seek(0, io.SeekStart)
	}
	if err != nil {
		return all, err
	}
	err = feedback.SplitExport(export, min(limit, usualPartBytes), func(part feedback.ExportPart) error {
		var result feedback.Imported
		if _, err := call(ctx, c, request{method: http.MethodPost, path: "/import", body: part.Body, contentType: "application/x-ndjson"}, &result); err != nil {
			return partFailed(part, total, err)
		}
		if add(&all, result, part.Offset); progress != nil {
			progress(part.Offset+part.Records, total)
		}
		return nil
	})
	return all, err
}

func partFailed(part feedback.ExportPart, total int, err error) error {
	if part.Offset == 0 {
		return err
	}
	return fmt.Errorf("after %d of %d records, which a second import will skip (add %[1]d to a line number): %[3]w", part.Offset, total, err)
}

func add(all *feedback.Imported, part feedback.Imported, offset int) {
	all.Imported, all.Skipped = all.Imported+part.Imported, all.Skipped+part.Skipped
	all.FirstID, all.LastID = cmp.Or(all.FirstID, part.FirstID), cmp.Or(part.LastID, all.LastID)
	for _, conflict := range part.Conflicts {
		conflict.Line += offset
		all.Conflicts = append(all.Conflicts, conflict)
	}
	for _, warning := range part.Warnings {
		warning.Line += offset
		all.Warnings = append(all.Warnings, warning)
	}
}
