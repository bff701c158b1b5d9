package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

// shownWarnings is enough to see what an import's warnings are like.
const shownWarnings = 10

type feedbackExportCmd struct {
	inboxFlags `embed:""`
	File       string    `arg:"" optional:"" default:"-" help:"Where to save it (default: standard output). A file is replaced only by a complete export."`
	Kind       string    `env:"-" help:"Only this kind."`
	Since      sinceFlag `env:"-" placeholder:"DATE" help:"Only those filed since then."`
	AfterID    *int64    `env:"-" help:"Only higher ids."`
}

func (c *feedbackExportCmd) Run(ctx context.Context, std streams) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	records := 0
	export := func(w io.Writer) (err error) {
		records, err = client.Export(ctx, w, feedback.ExportQuery{Kind: c.Kind, Since: c.Since.at, AfterID: c.AfterID})
		return harmless(err)
	}
	switch {
	case c.File != "-":
		err = replaceFile(c.File, export)
	case isTerminal(std.out):
		// The digest needs the exact bytes, so they cannot be made safe to show.
		err = errors.New("an export holds agents' raw text and is not printed on a terminal; name a file")
	default:
		err = export(std.out)
	}
	if err == nil {
		fmt.Fprintf(std.err, "%d exported\n", records)
	}
	return err
}

// replaceFile leaves the old file as it is unless write succeeds.
func replaceFile(path string, write func(io.Writer) error) error {
	if old, err := os.Lstat(path); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; redirect standard output to it instead", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

type feedbackImportCmd struct {
	inboxFlags `embed:""`
	File       string `arg:"" optional:"" default:"-" help:"The export (default: standard input)."`
}

func (c *feedbackImportCmd) Run(ctx context.Context, std streams) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	var progress func(sent, total int)
	if isTerminal(std.err) {
		fmt.Fprint(std.err, "checking the export")
		progress = func(sent, total int) { fmt.Fprintf(std.err, "\r\x1b[K%d of %d records sent", sent, total) }
	}
	var result feedback.Imported
	err = withRereadable(c.File, std.in, func(export io.ReadSeeker) (err error) {
		result, err = client.Import(ctx, export, progress)
		return harmless(err)
	})
	if progress != nil {
		fmt.Fprint(std.err, "\r\x1b[K")
	}
	printWarnings(std.err, result.Warnings[:min(len(result.Warnings), shownWarnings)])
	if len(result.Warnings) > shownWarnings {
		fmt.Fprintln(std.err, "warning: more warnings are not shown; they rejected nothing")
	}
	for _, conflict := range result.Conflicts {
		holder := "another project"
		if conflict.ExistingID != 0 {
			holder = fmt.Sprintf("report %d with other content", conflict.ExistingID)
		}
		fmt.Fprintf(std.out, "line %d: skipped %s, whose key belongs to %s\n", conflict.Line, safetext.Line(conflict.UID), holder)
	}
	if err == nil {
		fmt.Fprintf(std.out, "%d imported, %d skipped\n", result.Imported, result.Skipped)
	}
	return err
}

// withRereadable opens a file, or "-" for in. An import reads its input twice, so
// a pipe is copied to a temporary file.
func withRereadable(path string, in io.Reader, use func(io.ReadSeeker) error) error {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := file.Seek(0, io.SeekStart); err == nil {
			return use(file)
		}
		in = file
	}
	spool, err := os.CreateTemp("", "frontdesk-import-*")
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	size, err := io.Copy(spool, in)
	if err != nil {
		return err
	}
	return use(io.NewSectionReader(spool, 0, size))
}
