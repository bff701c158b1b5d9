// Package fault turns a failure of the line itself into an HTTP status and a message.
package fault

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/storage"
)

// Describe words an error that is not the caller's doing, without its detail, and
// sets Retry-After if trying again is safe.
func Describe(w http.ResponseWriter, err error) (status int, message string) {
	switch {
	case errors.Is(err, storage.ErrInDoubt):
		return http.StatusInternalServerError, "the database did not say whether the change was stored; check before trying again"
	case errors.Is(err, storage.ErrUnavailable):
		httpx.RetryAfter(w, time.Second)
		return http.StatusServiceUnavailable, "the database is unavailable; try again shortly"
	default:
		return http.StatusInternalServerError, "internal error"
	}
}

// Log records that something failed, unless the only cause is that the caller hung up.
func Log(logger *slog.Logger, r *http.Request, what string, err error) {
	if !errors.Is(err, context.Canceled) || r.Context().Err() == nil {
		logger.ErrorContext(r.Context(), what, "route", r.Pattern, "error", err)
	}
}
