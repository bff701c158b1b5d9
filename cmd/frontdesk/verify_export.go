package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/frontdesk/frontdesk/adapters/keyfile"
	"github.com/frontdesk/frontdesk/receipts"
)

const needKeys = "pass the line's public keys as --jwks FILE or --jwks LINE-URL"

func (c *verifyCmd) verifyExport(ctx context.Context, std streams, keys receipts.JWKS, checkpoint string) (err error) {
	export := &meter{in: std.in, out: std.err}
	if c.Source != "-" {
		file, err := os.Open(c.Source)
		if err != nil {
			return err
		}
		defer file.Close()
		export.in = file
		if info, err := file.Stat(); err == nil {
			export.total = info.Size()
		}
	}
	keysFrom := c.JWKS
	if keysFrom == "" {
		if keysFrom, err = c.dir(); err != nil {
			return err
		}
		if keys, err = keyfile.PublicKeys(keysFrom); err != nil {
			return err
		}
		if len(keys.Keys) == 0 {
			// Anybody can recompute the hashes, so they alone show nothing.
			return fmt.Errorf("nothing was verified: an export does not hold its keys, and there are none in %s; %s", keysFrom, needKeys)
		}
	}

	check := receipts.ExportCheck{Keys: keys, Checkpoint: checkpoint, AcceptBreaks: c.AcceptBreak}
	if isTerminal(std.err) {
		check.Progress = export.show
	}
	report, err := receipts.VerifyExport(ctx, export, check)
	export.erase()
	switch failure, named := errors.AsType[*receipts.Failure](err); {
	case named && c.JWKS == "" && failure.Position == 0 && errors.Is(err, receipts.ErrUnknownKey):
		return fmt.Errorf("nothing was verified: %w; only the keys in %s were tried, so %s", err, keysFrom, needKeys)
	case named && failure.Position == 0 && errors.Is(err, receipts.ErrMalformed):
		return fmt.Errorf("nothing was verified: %w\nAn export has one whole receipt on each line, with no indentation and no array around them", err)
	case errors.Is(err, receipts.ErrBreak):
		reportExport(std.out, "Not intact, because of a break. Otherwise", report, keysFrom)
	case named || errors.Is(err, receipts.ErrShortened) || errors.Is(err, receipts.ErrFork):
		return fmt.Errorf("not intact: %w", err)
	case err == nil:
		reportExport(std.out, "Intact", report, keysFrom)
	}
	return err
}

func reportExport(out io.Writer, verdict string, report receipts.Report, keysFrom string) {
	noun := "receipts"
	if report.Size == 1 {
		noun = "receipt"
	}
	fmt.Fprintf(out, "%s: %d %s, signed and linked in order, by the keys from %s.\n", verdict, report.Size, noun, keysFrom)
	for _, handover := range report.Handovers {
		reportHandover(out, handover)
	}
	switch checkpoint := report.Checkpoint; {
	case checkpoint == nil:
		fmt.Fprintln(out, "Completeness was not checked: without --checkpoint, a cut tail or a fork would go unnoticed.")
	case checkpoint.Size == report.Size:
		fmt.Fprintf(out, "Complete as of the checkpoint: %.200q signed for exactly these.\n", checkpoint.Log)
	default:
		fmt.Fprintf(out, "The first %d are those that %.200q signed for. Completeness was not checked after that.\n", checkpoint.Size, checkpoint.Log)
	}
	if report.Superseded {
		fmt.Fprintln(out, "The line has changed its key since the export's last receipt: the export is old, or was made with a retired key.")
	}
}

// meter shows on a terminal how far the reading of an export has come.
type meter struct {
	in          io.Reader
	out         io.Writer
	read, total int64
	shownAt     time.Time
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.in.Read(p)
	m.read += int64(n)
	return n, err
}

func (m *meter) show(receipts int64) {
	if time.Since(m.shownAt) < 200*time.Millisecond {
		return
	}
	m.shownAt = time.Now()
	fmt.Fprintf(m.out, "\r%d receipts", receipts)
	if m.total > 0 {
		fmt.Fprintf(m.out, ", %d%%", min(100, 100*m.read/m.total))
	}
}

func (m *meter) erase() {
	if !m.shownAt.IsZero() {
		fmt.Fprintf(m.out, "\r%40s\r", "")
	}
}
