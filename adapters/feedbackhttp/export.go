package feedbackhttp

import (
	"cmp"
	"net/http"

	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

func (x *exchange) serveExport() error {
	query := feedback.ExportQuery{
		Kind: x.args.text("kind"), Since: x.args.moment("since"), AfterID: x.args.optionalInteger("after_id"), Limit: int(x.args.integer("limit")),
	}
	httpx.SetContentType(x.w, "application/x-ndjson")
	if x.r.Method == http.MethodHead {
		return x.inbox.CheckExport(query)
	}
	out := &exportWriter{exchange: x, download: httpx.NewDownload(x.w)}
	err := x.inbox.Paced(out.admit).Export(x.r.Context(), out, query)
	if err == nil || !out.started {
		return err
	}
	if x.r.Context().Err() == nil { // a reader who left or stalled shows as a failed write
		x.report(err)
	}
	return nil // the missing trailer tells the reader
}

// exportWriter streams an export. If it has to take turns, it does so for a
// stretch at a time, and sends each stretch between two.
type exportWriter struct {
	*exchange
	download *httpx.Download
	started  bool
	err      error // of a pause, which the next write reports
}

func (e *exportWriter) Write(data []byte) (int, error) {
	e.started = true
	switch {
	case e.err != nil:
		return 0, e.err
	case e.spool != nil:
		return e.spool.Write(data)
	default:
		return e.download.Write(data)
	}
}

func (e *exportWriter) admit(size int) error {
	if size == 0 && e.spool != nil && e.err == nil {
		size = int(e.share)
		e.endTurn()
		if e.err = e.spool.send(); e.err != nil {
			return e.err
		}
	}
	e.err = cmp.Or(e.err, e.await(size))
	return e.err
}
