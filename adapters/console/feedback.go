package console

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	feedbackPath = "/feedback"
	maxShown     = 64 << 10 // of a report's payload; the rest is a download
)

type queueView struct {
	listing[feedback.Submission]
	Filter   feedback.Filter
	State    string // "open", "processed" or "all"
	Filtered bool
	Total    int64 // zero in a search
	Clusters map[feedback.ClusterID]feedback.Cluster
	Chart    chart
	Back     string
}

type reportView struct {
	feedback.Submission
	Group    feedback.Cluster
	TooLarge bool
}

func (c *console) addFeedback() {
	addSection(c, section{Title: "Feedback", Path: feedbackPath}, "feedback", c.queue)
	newScreen[listing[feedback.Cluster]](c, "groups", "Feedback").serve(c, "/feedback/groups", func(r *request) (listing[feedback.Cluster], error) {
		return list(r, "cursor", c.Feedback.Clusters)
	})
	newScreen[reportView](c, "report", "Feedback").serve(c, "/feedback/reports/{id}", c.report)
	c.handle("GET /feedback/reports/{id}/report.json", func(r *request) error {
		report, err := namedReport(r, c.Feedback.Get)
		if err == nil {
			r.attach("report.json")
			httpx.Write(r.w, http.StatusOK, "application/json", report.AppendJSON(nil))
		}
		return err
	})
	c.handle("POST /feedback/reports/{id}/redact", func(r *request) error {
		report, err := namedReport(r, c.Feedback.Redact)
		return r.done(err, "/feedback/reports/"+strconv.FormatInt(report.ID, 10), "The report's content is erased.")
	})
	c.handle("POST /feedback/mark", c.mark)
}

func namedReport(r *request, do func(context.Context, int64) (feedback.Submission, error)) (feedback.Submission, error) {
	id, err := wholeNumber[int64](r.PathValue("id"))
	if err != nil {
		return feedback.Submission{}, err
	}
	return do(r.Context(), id)
}

func (c *console) queue(r *request) (view queueView, err error) {
	group, err := wholeNumber[int64](r.field("group"))
	if err != nil {
		return view, err
	}
	filter := feedback.Filter{
		Search: r.field("q"), Kind: r.field("kind"), Project: r.field("project"), Category: r.field("category"),
		Model: r.field("model"), Verdict: r.field("verdict"), Cluster: feedback.ClusterID(group),
	}
	view = queueView{Filter: filter, State: r.field("state"), Back: strings.TrimPrefix(r.URL.RequestURI(), c.Prefix)}
	view.Filtered = filter.Kind+filter.Project+filter.Category+filter.Model+filter.Verdict != ""
	switch {
	case view.State == "all":
	case view.State == "processed" || filter.Verdict != "": // no open report has a verdict
		view.State, filter.Processed = "processed", new(true)
	default:
		view.State, filter.Processed = "open", new(false)
	}

	var both errgroup.Group
	both.Go(func() (err error) {
		if filter.Search == "" { // which would have to run twice
			view.Chart, err = c.chart(r.Context(), view.Filter)
		}
		return err
	})
	both.Go(func() (err error) {
		view.listing, err = list(r, "before", func(ctx context.Context, request storage.PageRequest) (page storage.Page[feedback.Submission], err error) {
			before, err := wholeNumber[int64](request.Cursor)
			if err != nil {
				return page, err
			}
			found, err := c.Feedback.List(ctx, feedback.Query{Filter: filter, BeforeID: before, SkipTotal: filter.Search != ""})
			if page.Items, view.Total = found.Submissions, found.Total; found.NextBeforeID != nil {
				page.Next = strconv.FormatInt(*found.NextBeforeID, 10)
			}
			return page, err
		})
		if err == nil {
			view.Clusters, err = c.Feedback.ClustersOf(r.Context(), view.Items)
		}
		return err
	})
	err = both.Wait()
	return view, err
}

func (c *console) report(r *request) (view reportView, err error) {
	if view.Submission, err = namedReport(r, c.Feedback.Get); err != nil {
		return view, err
	}
	clusters, err := c.Feedback.ClustersOf(r.Context(), []feedback.Submission{view.Submission})
	view.Group, view.TooLarge = clusters[view.Cluster], len(view.Payload) > maxShown
	return view, err
}

// mark gives a verdict to the ticked reports or to a whole group, or reopens reports.
func (c *console) mark(r *request) error {
	back, mark := r.back(feedbackPath), feedback.Mark{Reopen: true}
	outcome := "Reopened %s."
	if verdict := r.field("verdict"); verdict == "" {
		return mistakef("choose a verdict")
	} else if verdict != "reopen" {
		mark, outcome = feedback.Mark{Verdict: &verdict, ProcessedBy: &r.owner}, "Marked %s."
		if note := r.field("resolution"); note != "" {
			mark.Resolution = &note
		}
	}
	group, err := wholeNumber[int64](r.field("group"))
	if err != nil {
		return err
	}
	if group != 0 {
		marked, err := c.Feedback.MarkCluster(r.Context(), feedback.ClusterID(group), mark)
		return r.done(err, back, outcome, count(int64(marked), "report"))
	}
	ids := make([]int64, len(r.Form["id"]))
	if len(ids) == 0 {
		return r.report(back, warn, "Tick the reports to mark first.")
	}
	for i, id := range r.Form["id"] {
		if ids[i], err = wholeNumber[int64](id); err != nil {
			return err
		}
	}
	marked, err := c.Feedback.MarkAll(r.Context(), ids, mark)
	return r.done(err, back, outcome, count(int64(len(marked.Updated)), "report"))
}
