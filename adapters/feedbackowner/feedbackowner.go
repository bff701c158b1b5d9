// Package feedbackowner serves /api/owner/feedback-keys, where the owner makes,
// lists and revokes the inbox's scoped keys. Mount what [New] returns with
// adapters.Mount.
package feedbackowner

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/ownerhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
)

// Config sets up the routes.
type Config struct {
	Inbox  *feedback.Inbox
	Owner  adapters.Owner // nil admits nobody
	Logger *slog.Logger   // nil discards
}

type createdKey struct {
	feedback.Key
	Secret string `json:"key"`
}

// New returns the routes.
func New(config Config) (adapters.Handler, error) {
	inbox := config.Inbox
	if inbox == nil {
		return nil, errors.New("feedbackowner: an Inbox is required")
	}
	api := ownerhttp.New(config.Owner, ownerhttp.Statuses{
		feedback.Invalid:  http.StatusBadRequest,
		feedback.NotFound: http.StatusNotFound,
	}, config.Logger)

	ownerhttp.List(api, "/feedback-keys", "keys", func(r ownerhttp.Request, page storage.PageRequest) (storage.Page[feedback.Key], error) {
		return inbox.Keys(r.Context(), page)
	})
	ownerhttp.Route(api, http.MethodPost, "/feedback-keys", http.StatusCreated, func(r ownerhttp.Request) (created createdKey, err error) {
		access, err := ownerhttp.Body[feedback.Access](r)
		if err == nil {
			created.Key, created.Secret, err = inbox.CreateKey(r.Context(), r.Owner, access)
		}
		return created, err
	})
	ownerhttp.Route(api, http.MethodDelete, "/feedback-keys/{id}", http.StatusOK, func(r ownerhttp.Request) (feedback.Key, error) {
		return inbox.RevokeKey(r.Context(), r.Owner, r.PathValue("id"))
	})
	return api, nil
}
