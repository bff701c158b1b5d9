package console

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

type receiptsView struct {
	receipts.Status
	listing[receipts.Receipt]
}

func (c *console) addReceipts() {
	addSection(c, section{Title: "Receipts", Path: "/receipts"}, "receipts", func(r *request) (view receiptsView, err error) {
		if view.Status, err = c.Chain.Status(r.Context()); err == nil {
			view.listing, err = list(r, "cursor", c.Chain.List)
		}
		return view, err
	})
	c.handle("POST /receipts/check", c.checkChain)
	c.handle("GET /receipts/export", c.exportChain)
}

func (c *console) checkChain(r *request) error {
	keys, err := c.Chain.JWKS(r.Context())
	if err != nil {
		return err
	}
	// A long chain outlasts the server's write timeout; where it cannot be lifted, it applies.
	_ = http.NewResponseController(r.w).SetWriteDeadline(time.Time{})
	export, sink := io.Pipe()
	defer export.Close()
	go func() { sink.CloseWithError(c.Chain.Export(r.Context(), sink)) }()

	report, err := receipts.VerifyExport(r.Context(), export, receipts.ExportCheck{Keys: keys})
	if errors.Is(err, receipts.ErrBreak) {
		return r.report("/receipts", warn, "Checked %s. Each one holds, but the chain has a break where a key was lost.", count(report.Size, "receipt"))
	}
	if failure, ok := errors.AsType[*receipts.Failure](err); ok && !errors.Is(err, storage.ErrUnavailable) {
		return r.report("/receipts", bad, "The chain does not hold at %v.", failure)
	}
	return r.done(err, "/receipts", "Checked %s: every signature and link holds.", count(report.Size, "receipt"))
}

func (c *console) exportChain(r *request) error {
	r.attach("receipts.ndjson")
	r.w.Header().Set("Content-Type", "application/x-ndjson")
	download := httpx.NewDownload(r.w)
	err := c.Chain.Export(r.Context(), download)
	if err != nil && download.Started() {
		panic(http.ErrAbortHandler) // or a part would pass for the whole
	}
	if err != nil {
		r.w.Header().Del("Content-Disposition")
	}
	return err
}
