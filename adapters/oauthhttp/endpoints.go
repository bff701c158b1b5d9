package oauthhttp

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

// endpoint serves each address within budget, and answers an error from serve as
// RFC 6749 section 5.2 does.
func (h *handler) endpoint(method string, budget adapters.Limiter, serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if r.Method != method {
			w.Header().Set("Allow", method)
			httpx.WriteJSON(w, http.StatusMethodNotAllowed, oauth.Error{Code: oauth.InvalidRequest, Description: "the method must be " + method})
			return
		}
		if !budget.Allow(w, budget.Address(r)) {
			httpx.WriteJSON(w, http.StatusTooManyRequests, oauth.Error{Code: oauth.SlowDown, Description: "too many requests from this address; wait for Retry-After"})
			return
		}
		if err := serve(w, r); err != nil {
			status, answer := h.describe(w, r, err)
			httpx.WriteJSON(w, status, answer)
		}
	}
}

func (h *handler) describe(w http.ResponseWriter, r *http.Request, err error) (int, oauth.Error) {
	refusal, refused := errors.AsType[*oauth.Error](err)
	switch {
	case errors.Is(err, httpx.ErrTooLarge):
		return http.StatusRequestEntityTooLarge, oauth.Error{Code: oauth.InvalidRequest, Description: err.Error()}
	case !refused:
		status, message := h.fault(w, r, err)
		if status == http.StatusServiceUnavailable {
			return status, oauth.Error{Code: "temporarily_unavailable", Description: message}
		}
		return status, oauth.Error{Code: "server_error", Description: message}
	case refusal.Code == oauth.SlowDown:
		return http.StatusTooManyRequests, *refusal
	case refusal.Code == oauth.InvalidClient && r.URL.Path == tokenPath:
		if _, _, basic := r.BasicAuth(); basic {
			w.Header().Set("WWW-Authenticate", `Basic realm="oauth"`)
		}
		return http.StatusUnauthorized, *refusal
	default:
		return http.StatusBadRequest, *refusal
	}
}

func (h *handler) fault(w http.ResponseWriter, r *http.Request, err error) (status int, message string) {
	fault.Log(h.Logger, r, "an OAuth request failed", err)
	return fault.Describe(w, err)
}

type clientMetadata struct {
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
}

type registeredClient struct {
	ID string `json:"client_id"`
	clientMetadata
	CreatedAt     int64    `json:"created_at"`          // in milliseconds
	IssuedAt      int64    `json:"client_id_issued_at"` // in seconds
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

// register makes a public client whatever was asked for, and says so, as RFC 7591
// section 3.2.1 allows.
func (h *handler) register(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	asked, err := decode[clientMetadata](body, oauth.InvalidClientMetadata)
	if err != nil {
		return err
	}
	client, err := h.OAuth.Register(r.Context(), oauth.Registration{Name: asked.Name, RedirectURIs: asked.RedirectURIs, Address: h.Limiter.Address(r)})
	if err != nil {
		return err
	}
	httpx.WriteJSON(w, http.StatusCreated, registeredClient{
		ID: client.ID, clientMetadata: clientMetadata{Name: client.Name, RedirectURIs: client.RedirectURIs},
		CreatedAt: client.CreatedAt.UnixMilli(), IssuedAt: client.CreatedAt.Unix(),
		AuthMethod: publicClient, GrantTypes: grantTypes, ResponseTypes: responseTypes,
	})
	return nil
}

func (h *handler) authorize(w http.ResponseWriter, r *http.Request) error {
	query, err := parseForm(r.URL.RawQuery)
	if err != nil {
		return err
	}
	consent, err := h.OAuth.Authorize(r.Context(), oauth.Authorization{
		ResponseType: query.Get("response_type"), ClientID: query.Get("client_id"), RedirectURI: query.Get("redirect_uri"),
		CodeChallenge: query.Get("code_challenge"), CodeChallengeMethod: query.Get("code_challenge_method"),
		Scope: query.Get("scope"), State: query.Get("state"), Resource: query.Get("resource"), Address: h.Limiter.Address(r),
	})
	if err == nil {
		http.Redirect(w, r, h.OAuth.Issuer()+consentPath+"?req="+consent.ID, http.StatusFound)
	}
	return err
}

func (h *handler) token(w http.ResponseWriter, r *http.Request) error {
	form, err := readParameters(w, r)
	if err != nil {
		return err
	}
	// Some libraries first try Basic, with no secret and no client_id in the body.
	basicID, _, _ := r.BasicAuth()
	clientID := cmp.Or(form.Get("client_id"), basicID)
	if basicID != "" && basicID != clientID {
		return oauth.Errorf(oauth.InvalidRequest, "client_id differs from the one in the Authorization header")
	}
	tokens, err := h.OAuth.Exchange(r.Context(), oauth.TokenRequest{
		GrantType: form.Get("grant_type"), ClientID: clientID, Resource: form.Get("resource"), Scope: form.Get("scope"),
		Code: form.Get("code"), RedirectURI: form.Get("redirect_uri"), CodeVerifier: form.Get("code_verifier"),
		RefreshToken: form.Get("refresh_token"),
	})
	if err == nil {
		httpx.WriteJSON(w, http.StatusOK, tokens)
	}
	return err
}

func (h *handler) revoke(w http.ResponseWriter, r *http.Request) error {
	form, err := readParameters(w, r)
	if err != nil {
		return err
	}
	if form.Get("token") == "" {
		return oauth.Errorf(oauth.InvalidRequest, "token is missing")
	}
	if err = h.OAuth.Revoke(r.Context(), form.Get("token")); err == nil {
		httpx.WriteJSON(w, http.StatusOK, struct{}{})
	}
	return err
}
