package feedback

import (
	"cmp"
	"context"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	defaultPage = 50

	// maxPageBytes ends a page of very large records early, which bounds the
	// server's memory and keeps the answer within what clients read.
	maxPageBytes = 32 << 20
)

// Query asks for a page of submissions, newest first unless AfterID is set.
type Query struct {
	Filter
	BeforeID    int64  // only lower ids; zero starts at the newest
	AfterID     *int64 // only higher ids, oldest first
	Limit       int    // zero is 50
	WithPayload bool
	SkipTotal   bool // leaves the total zero, which makes a search for a common text much quicker
}

// Page answers a [Query].
type Page struct {
	Submissions []Submission `json:"submissions"`
	Limit       int          `json:"limit"`
	Total       int64        `json:"total"` // that match the filter, on any page
	HasMore     bool         `json:"has_more"`

	// If there are more, one of these continues in the query's direction.
	NextBeforeID *int64 `json:"next_before_id"`
	NextAfterID  *int64 `json:"next_after_id"`
}

// List returns a page of submissions and their exact total, from one snapshot.
func (in *Inbox) List(ctx context.Context, query Query) (Page, error) {
	filter, err := in.resolve(query.Filter, Triage)
	if err = cmp.Or(err, query.validate()); err != nil {
		return Page{}, err
	}
	if in.admit != nil {
		if page, whole, err := in.tryPage(ctx, query, filter); whole || err != nil {
			return page, err
		}
		if err := in.admit(maxPageBytes); err != nil {
			return Page{}, err
		}
		defer in.pause(maxPageBytes)
	}
	return in.readPage(ctx, query, filter, maxPageBytes)
}

// tryPage reads a page if it is small, as most are. Only reading it can show that.
func (in *Inbox) tryPage(ctx context.Context, query Query, filter storage.FeedbackFilter) (page Page, whole bool, err error) {
	if largest, err := in.largestRecord(ctx); largest > 0 || err != nil {
		return page, false, err
	}
	if err := in.sizes.trials.Acquire(ctx, 1); err != nil {
		return page, false, err
	}
	defer in.sizes.trials.Release(1)
	if page, err = in.readPage(ctx, query, filter, largeRead); page.HasMore && len(page.Submissions) < page.Limit {
		return Page{}, false, err
	}
	return page, true, err
}

func (in *Inbox) readPage(ctx context.Context, query Query, filter storage.FeedbackFilter, maxBytes int) (page Page, err error) {
	page.Limit = cmp.Or(query.Limit, defaultPage)
	scan := storage.FeedbackQuery{Filter: filter, After: query.BeforeID, Limit: page.Limit + 1, Total: !query.SkipTotal}
	next := &page.NextBeforeID
	if query.AfterID != nil {
		scan.Ascending, scan.After, next = true, *query.AfterID, &page.NextAfterID
	}
	if query.WithPayload {
		scan.Detail = storage.WithPayload
	}
	page.Submissions = make([]Submission, 0, page.Limit)
	size := 0
	page.Total, err = in.table.Scan(ctx, scan, func(row storage.FeedbackRow) bool {
		in.pause(storedSize(&row))
		submission, listed := submissionOf(&row), len(page.Submissions)
		if size += submission.Size(); listed == page.Limit || listed > 0 && size > maxBytes {
			page.HasMore, *next = true, new(page.Submissions[listed-1].ID)
			return false
		}
		page.Submissions = append(page.Submissions, submission)
		return true
	})
	return page, err
}

func (q Query) validate() error {
	switch {
	case q.BeforeID != 0 && q.AfterID != nil:
		return Invalidf("invalid_value", "?before_id", "before_id and after_id cannot be used together")
	case q.BeforeID < 0:
		return Invalidf("out_of_range", "?before_id", "before_id must be at least 1")
	case q.WithPayload && q.Limit > MaxPageWithPayload:
		return Invalidf("out_of_range", "?limit", "limit must be from 1 to %d with include=payload, not %d", MaxPageWithPayload, q.Limit)
	default:
		return validateWindow(q.AfterID, q.Limit)
	}
}

func validateWindow(afterID *int64, limit int) error {
	switch {
	case afterID != nil && *afterID < 0:
		return Invalidf("out_of_range", "?after_id", "after_id must not be negative")
	case limit < 0 || limit > MaxPage:
		return Invalidf("out_of_range", "?limit", "limit must be from 1 to %d, not %d", MaxPage, limit)
	default:
		return nil
	}
}

// Get returns one submission.
func (in *Inbox) Get(ctx context.Context, id int64) (Submission, error) {
	if err := in.Require(Triage); err != nil {
		return Submission{}, err
	}
	if err := in.admitRecord(ctx); err != nil {
		return Submission{}, err
	}
	row, found, err := in.table.Get(ctx, id, storage.WithPayload)
	if err == nil && (!found || !in.sees(row.Project)) {
		err = noSuchSubmission(id)
	}
	if err != nil {
		return Submission{}, err
	}
	return submissionOf(&row), nil
}
