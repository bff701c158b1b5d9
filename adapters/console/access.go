package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
)

// accessView has nil for a part that is not configured.
type accessView struct {
	Grants       *listing[oauth.Grant]
	Keys         *listing[signed.Key]
	FeedbackKeys *listing[feedback.Key]
}

func (c *console) addAccess() {
	addSection(c, section{Title: "Access", Path: "/access"}, "access", c.access)
	if c.OAuth != nil {
		addRevocation(c, "grants", c.OAuth.RevokeGrant)
	}
	if c.Keys != nil {
		addRevocation(c, "keys", c.Keys.Drop)
		c.handle("POST /access/keys", c.trustKey)
	}
	if c.Feedback != nil {
		addRevocation(c, "feedback-keys", c.Feedback.RevokeKey)
		created := newScreen[string](c, "secret", "Access")
		c.handle("POST /access/feedback-keys", func(r *request) error {
			access := feedback.Access{Scope: feedback.Scope(r.field("scope")), Project: r.field("project")}
			_, secret, err := c.Feedback.CreateKey(r.Context(), r.owner, access)
			if err == nil {
				created.write(r, http.StatusCreated, "New key", secret)
			}
			return err
		})
	}
}

// addRevocation takes the id from the form, since a key's may hold slashes.
func addRevocation[T any](c *console, kind string, revoke func(ctx context.Context, owner, id string) (T, error)) {
	c.handle("POST /access/"+kind+"/revoke", func(r *request) error {
		_, err := revoke(r.Context(), r.owner, r.field("id"))
		return r.done(err, "/access", "Revoked. It stops working from the next request.")
	})
}

func (c *console) access(r *request) (view accessView, err error) {
	if c.OAuth != nil {
		view.Grants = listInto(r, "grants", c.OAuth.Grants, &err)
	}
	if c.Keys != nil {
		view.Keys = listInto(r, "keys", c.Keys.List, &err)
	}
	if c.Feedback != nil {
		view.FeedbackKeys = listInto(r, "feedback", c.Feedback.Keys, &err)
	}
	return view, err
}

// listInto is list for a page with several, whose errors it gathers.
func listInto[T any](r *request, parameter string, load func(context.Context, storage.PageRequest) (storage.Page[T], error), failures *error) *listing[T] {
	shown, err := list(r, parameter, load)
	*failures = errors.Join(*failures, err)
	return &shown
}

func (c *console) trustKey(r *request) error {
	jwk, err := signed.ParseJWK([]byte(r.field("jwk")))
	if err == nil {
		_, err = c.Keys.Trust(r.Context(), r.owner, signed.Key{ID: r.field("id"), Vendor: r.field("vendor"), JWK: jwk})
	}
	return r.done(err, "/access", "Requests signed with that key now count as verified.")
}
