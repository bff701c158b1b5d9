package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/safetext"
)

type feedbackListCmd struct {
	inboxFlags `embed:""`
	Search     string    `arg:"" optional:"" help:"Text to find in the summary or the payload."`
	All        bool      `env:"-" help:"Include the processed reports."`
	Kind       string    `env:"-" help:"Only this kind."`
	Project    string    `env:"-" help:"Only this project."`
	Category   string    `env:"-" help:"Only this category of friction."`
	Verdict    string    `env:"-" help:"Only those processed with this verdict."`
	Since      sinceFlag `env:"-" placeholder:"DATE" help:"Only those filed since then."`
	Limit      uint      `env:"-" default:"50" help:"At most this many; 0 is all."`
	JSON       bool      `env:"-" help:"Print whole records, one a line."`
}

func (c *feedbackListCmd) Run(ctx context.Context, std streams) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	query := feedback.Query{WithPayload: c.JSON, Filter: feedback.Filter{
		Search: c.Search, Kind: c.Kind, Project: c.Project, Category: c.Category, Verdict: c.Verdict, Since: c.Since.at,
	}}
	if !c.All && c.Verdict == "" {
		query.Processed = new(false)
	}
	table := tabwriter.NewWriter(std.out, 0, 0, 2, ' ', 0)
	for shown := 0; ; {
		query.Limit = feedback.MaxPageWithPayload
		if c.Limit > 0 {
			query.Limit = min(query.Limit, int(c.Limit)-shown)
		}
		page, err := client.List(ctx, query)
		for _, submission := range page.Submissions {
			if c.JSON {
				err = cmp.Or(err, printJSONLine(std.out, submission))
			} else {
				printRow(table, submission, shown == 0)
			}
			shown++
		}
		if err != nil || page.NextBeforeID == nil || len(page.Submissions) == 0 || shown == int(c.Limit) {
			if err = cmp.Or(err, table.Flush()); err == nil {
				fmt.Fprintf(std.err, "%d of %d shown\n", shown, page.Total)
			}
			return harmless(err)
		}
		query.BeforeID = *page.NextBeforeID
	}
}

func printRow(table io.Writer, s feedback.Submission, first bool) {
	if first {
		fmt.Fprintln(table, "ID\tFILED (UTC)\tSTATE\tKIND\tPROJECT\tSUMMARY")
	}
	state, summary := "open", s.Summary
	if s.ProcessedAt != nil {
		state = cmp.Or(s.Verdict, "done")
	}
	if s.RedactedAt != nil {
		summary = "(redacted)"
	}
	cell := func(text string, width int) string { return cmp.Or(safetext.Line(safetext.Cut(text, width)), "-") }
	fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%s\t%s\n", s.ID, s.CreatedAt.UTC().Format("2006-01-02 15:04"),
		cell(state, 16), cell(s.Kind, 20), cell(s.Project, 24), cell(summary, 120))
}

type feedbackDoneCmd struct {
	inboxFlags `embed:""`
	IDs        []int64 `arg:"" name:"id" help:"The reports to mark."`
	Verdict    *string `env:"-" help:"fixed, invalid, duplicate, wont_fix, deferred, upstream or unverifiable."`
	Resolution *prose  `env:"-" help:"What was done."`
	Ref        *string `env:"-" help:"A commit, a ticket, or the uid of another report."`
	By         *string `env:"-" help:"Who did the triage."`
	Reopen     bool    `env:"-" help:"Clear the mark instead."`
}

func (c *feedbackDoneCmd) Run(ctx context.Context, std streams) error {
	client, err := c.client()
	if err != nil {
		return err
	}
	mark := feedback.Mark{Reopen: c.Reopen, Verdict: c.Verdict, Resolution: (*string)(c.Resolution), Ref: c.Ref, ProcessedBy: c.By}
	var missing error
	for ids := range slices.Chunk(c.IDs, feedback.MaxMarkIDs) {
		marked, err := client.MarkAll(ctx, ids, mark)
		if err != nil {
			return harmless(err)
		}
		fmt.Fprintf(std.out, "%d updated, %d unchanged\n", len(marked.Updated), len(marked.Unchanged))
		if len(marked.NotFound) > 0 {
			missing = errors.Join(missing, fmt.Errorf("no such reports: %v", marked.NotFound))
		}
	}
	return missing
}
