// Package receipthttp serves a line's public evidence. Start with [New].
package receipthttp

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/receipts"
)

// Config sets up the handler.
type Config struct {
	Chain  *receipts.Chain
	Origin string       // the line's, such as "https://shop.example", with no final slash
	Logger *slog.Logger // nil discards
}

type handler struct{ Config }

// New returns the handler of /receipts. It applies no rate limit and no CORS:
// wrap it in [adapters.Limiter.Public].
func New(config Config) adapters.Handler {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	h, router := handler{config}, &httpx.Router{}
	router.HandleFunc("GET /receipts/{id}", h.private(h.receipt))
	return router
}

// private keeps an answer out of caches and indexes, since a receipt's id is a
// capability and a checkpoint must be fresh.
func (h handler) private(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Robots-Tag", "noindex, nofollow")
		w.Header().Set("Referrer-Policy", "no-referrer")
		switch err := serve(w, r); {
		case err == nil:
		case errors.Is(err, receipts.ErrNotFound):
			httpx.WriteError(w, http.StatusNotFound, err.Error())
		default:
			if r.Context().Err() == nil {
				h.Logger.ErrorContext(r.Context(), "reading receipts failed", "route", r.Pattern, "error", err)
			}
			status, message := fault.Describe(w, err)
			httpx.WriteError(w, status, message)
		}
	}
}

type verification struct {
	Receipt  jsontext.Value `json:"receipt"`
	Hash     string         `json:"hash"`
	Verified bool           `json:"verified"`
	KeyID    string         `json:"keyId"`
	JWKS     string         `json:"jwks"`
	Line     string         `json:"line"`
}

func (h handler) receipt(w http.ResponseWriter, r *http.Request) error {
	signed, err := h.Chain.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	var parts struct {
		KeyID     string         `json:"keyId"`
		Payload   jsontext.Value `json:"payload"`
		Signature string         `json:"signature"`
	}
	if err := json.Unmarshal(signed, &parts); err != nil {
		return err
	}
	httpx.WriteJSON(w, http.StatusOK, verification{
		Receipt: signed, Hash: canonical.Hash(signed), KeyID: parts.KeyID,
		Verified: h.Chain.Key().Public().Verify(parts.Payload, parts.Signature),
		JWKS:     h.Origin + "/.well-known/playbakk/receipt-key.json", Line: h.Origin,
	})
	return nil
}
