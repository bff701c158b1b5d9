package oauthhttp

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/ownerhttp"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/storage"
)

type consentDecision struct {
	Vendor string `json:"vendor"`
}

type consentAnswer struct {
	Redirect string `json:"redirect"`
}

// keyRequest leaves the JWK unread, since it alone may have unknown members.
type keyRequest struct {
	signed.Key
	JWK jsontext.Value `json:"jwk"`
}

func (h *handler) ownerAPI() adapters.Handler {
	api := ownerhttp.New(h.Owner, ownerhttp.Statuses{
		oauth.ErrConsentNotFound: http.StatusNotFound,
		oauth.ErrGrantNotFound:   http.StatusNotFound,
		oauth.ErrInvalidVendor:   http.StatusBadRequest,
		signed.ErrInvalidKey:     http.StatusBadRequest,
		signed.ErrKeyExists:      http.StatusConflict,
		signed.ErrKeyNotFound:    http.StatusNotFound,
	}, h.Logger)
	if h.OAuth != nil {
		h.grantRoutes(api)
	}
	if h.Keys != nil {
		h.keyRoutes(api)
	}
	return api
}

func (h *handler) grantRoutes(api *ownerhttp.API) {
	ownerhttp.List(api, "/consents", "consents", func(r ownerhttp.Request, page storage.PageRequest) (storage.Page[oauth.Consent], error) {
		return h.OAuth.Consents(r.Context(), page)
	})
	for _, verb := range []string{approve, deny} {
		ownerhttp.Route(api, http.MethodPost, "/consents/{id}/"+verb, http.StatusOK, func(r ownerhttp.Request) (answer consentAnswer, err error) {
			decision, err := ownerhttp.Body[consentDecision](r)
			if err == nil {
				answer.Redirect, err = h.decide(r.Context(), r.Owner, r.PathValue("id"), verb, decision.Vendor)
			}
			return answer, err
		})
	}
	ownerhttp.List(api, "/grants", "grants", func(r ownerhttp.Request, page storage.PageRequest) (storage.Page[oauth.Grant], error) {
		return h.OAuth.Grants(r.Context(), page)
	})
	ownerhttp.Route(api, http.MethodDelete, "/grants/{id}", http.StatusOK, func(r ownerhttp.Request) (oauth.Grant, error) {
		return h.OAuth.RevokeGrant(r.Context(), r.Owner, r.PathValue("id"))
	})
}

func (h *handler) keyRoutes(api *ownerhttp.API) {
	ownerhttp.List(api, "/keys", "keys", func(r ownerhttp.Request, page storage.PageRequest) (storage.Page[signed.Key], error) {
		return h.Keys.List(r.Context(), page)
	})
	ownerhttp.Route(api, http.MethodPost, "/keys", http.StatusCreated, func(r ownerhttp.Request) (signed.Key, error) {
		asked, err := ownerhttp.Body[keyRequest](r)
		if err == nil {
			asked.Key.JWK, err = signed.ParseJWK(asked.JWK)
		}
		if err != nil {
			return signed.Key{}, err
		}
		return h.Keys.Trust(r.Context(), r.Owner, asked.Key)
	})
	ownerhttp.Route(api, http.MethodDelete, "/keys/{id}", http.StatusOK, func(r ownerhttp.Request) (signed.Key, error) {
		return h.Keys.Drop(r.Context(), r.Owner, r.PathValue("id"))
	})
}
