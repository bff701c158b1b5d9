package linehttp

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

// Discovery serves a line's four documents under /.well-known. Wrap it in
// [adapters.Limiter.Public] for CORS and a rate limit. A nil logger discards.
func Discovery(publisher *dmi.Publisher, logger *slog.Logger) adapters.Handler {
	logger = cmp.Or(logger, slog.New(slog.DiscardHandler))
	cacheable := []string{"public, max-age=30"}
	router := &httpx.Router{}
	for _, path := range []string{dmi.ManifestPath, dmi.CardPath, dmi.DescriptorPath, dmi.KeysPath} {
		router.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
			documents, err := publisher.Documents(r.Context())
			if err != nil {
				fault.Log(logger, r, "the discovery documents could not be built", err)
				status, message := fault.Describe(w, err)
				httpx.WriteError(w, status, message)
				return
			}
			document := documents[path]
			w.Header()["Cache-Control"] = cacheable
			w.Header()["Etag"] = []string{document.ETag}
			if held := r.Header.Get("If-None-Match"); held == "*" || strings.Contains(held, strings.TrimPrefix(document.ETag, "W/")) {
				w.WriteHeader(http.StatusNotModified)
				return
			}
			httpx.Write(w, http.StatusOK, "application/json", document.Body)
		})
	}
	return router
}
