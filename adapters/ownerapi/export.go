package ownerapi

import (
	"net/http"

	"github.com/frontdesk/frontdesk/adapters/internal/ownerhttp"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/receipts"
)

func exporting(chain *receipts.Chain) func(http.ResponseWriter, ownerhttp.Request) error {
	return func(w http.ResponseWriter, r ownerhttp.Request) error {
		w.Header().Set("Content-Type", "application/x-ndjson")
		download := httpx.NewDownload(w)
		err := chain.Export(r.Context(), download)
		if err != nil && download.Started() {
			// A chain that ends early still verifies, so the transfer must visibly fail.
			panic(http.ErrAbortHandler)
		}
		return err
	}
}
