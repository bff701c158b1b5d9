// Package receipthttp serves a line's public evidence: receipts by id, signed
// checkpoints, and proofs of inclusion and consistency. Start with [New].
package receipthttp

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/dmi"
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
	router.HandleFunc("GET /receipts/{id}/proof", h.private(h.inclusion))
	router.HandleFunc("GET /receipts/checkpoint", h.private(h.checkpoint))
	router.HandleFunc("GET /receipts/consistency", h.private(h.consistency))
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
		case errors.Is(err, receipts.ErrOutOfRange):
			httpx.WriteError(w, http.StatusBadRequest, err.Error())
		default:
			fault.Log(h.Logger, r, "reading receipts failed", err)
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
	stored, err := h.Chain.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	keys, err := h.Chain.JWKS(r.Context())
	if err != nil {
		return err
	}
	signed, err := receipts.Parse(stored)
	if err != nil {
		return err
	}
	httpx.WriteJSON(w, http.StatusOK, verification{
		Receipt:  signed.Bytes,
		Hash:     signed.Hash,
		Verified: signed.Payload.ID == r.PathValue("id") && slices.ContainsFunc(keys.Keys, signed.SignedBy),
		KeyID:    signed.KeyID,
		JWKS:     h.Origin + dmi.KeysPath,
		Line:     h.Origin,
	})
	return nil
}

func (h handler) checkpoint(w http.ResponseWriter, r *http.Request) error {
	checkpoint, err := h.Chain.Checkpoint(r.Context(), h.Origin)
	if err == nil {
		httpx.Write(w, http.StatusOK, "text/plain; charset=utf-8", []byte(checkpoint.Note))
	}
	return err
}

func (h handler) inclusion(w http.ResponseWriter, r *http.Request) error {
	proof, err := h.Chain.ProveInclusion(r.Context(), h.Origin, r.PathValue("id"))
	if err == nil {
		httpx.WriteJSON(w, http.StatusOK, proof)
	}
	return err
}

func (h handler) consistency(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	from, fromErr := strconv.ParseInt(query.Get("from"), 10, 64)
	to, toErr := strconv.ParseInt(query.Get("to"), 10, 64)
	if fromErr != nil || toErr != nil {
		return fmt.Errorf("%w: from and to must each be a whole number, the size of a checkpoint", receipts.ErrOutOfRange)
	}
	proof, err := h.Chain.ProveConsistency(r.Context(), from, to)
	if err == nil {
		httpx.WriteJSON(w, http.StatusOK, proof)
	}
	return err
}
