package oauthhttp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/linepath"
	"github.com/frontdesk/frontdesk/internal/origin"
)

const (
	approve = "approve"
	deny    = "deny"
)

var (
	//go:embed consent.html
	consentSource string
	consentPage   = page.Parse[consentView](page.Frame{FormsLeave: true, Script: originkey.Script}, consentSource)
)

// consentView is what the owner is shown.
type consentView struct {
	oauth.Consent
	Endpoints   string
	Destination string
}

func (h *handler) decide(ctx context.Context, owner, id, verb, vendor string) (redirect string, err error) {
	if verb == approve {
		return h.OAuth.Approve(ctx, owner, id, vendor)
	}
	return h.OAuth.Deny(ctx, owner, id)
}

func (h *handler) showConsent(w http.ResponseWriter, r *http.Request) {
	if _, ok := h.Owner(r); !ok {
		h.askToSignIn(w, r)
		return
	}
	consent, err := h.OAuth.Consent(r.Context(), r.URL.Query().Get("req"))
	if err != nil {
		h.explain(w, r, err)
		return
	}
	endpoints := map[string]string{linepath.MCP: "MCP", linepath.A2A: "A2A"}[strings.TrimPrefix(consent.Resource, h.OAuth.Issuer())]
	consentPage.Write(w, http.StatusOK, page.Head{Site: h.Name, Title: "Let this agent in?"},
		consentView{Consent: consent, Endpoints: cmp.Or(endpoints, "MCP and A2A"), Destination: destination(consent.RedirectURI)})
}

// destination says who will get the code, which is the one thing on the page that
// a client cannot make up.
func destination(redirectURI string) string {
	target, err := url.Parse(redirectURI)
	switch {
	case err != nil:
		return redirectURI
	case target.Scheme != "http" && target.Scheme != "https":
		return "the app on this device that opens " + target.Scheme + ": links"
	case origin.IsLoopback(target.Host):
		return "a program on this device, at " + target.Host
	default:
		return target.Host
	}
}

func (h *handler) decideConsent(w http.ResponseWriter, r *http.Request) {
	if h.sameSite.Check(r) != nil {
		h.notice(w, http.StatusForbidden, "Nothing was decided", "The decision came from another site.")
		return
	}
	owner, ok := h.Owner(r)
	if !ok {
		h.askToSignIn(w, r)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	if r.ParseForm() != nil {
		h.notice(w, http.StatusBadRequest, "Nothing was decided", "The form was over 64 KiB, or could not be read.")
		return
	}
	verb := r.PostFormValue("decision")
	if verb != approve && verb != deny {
		h.notice(w, http.StatusBadRequest, "Nothing was decided", "The form must say approve or deny.")
		return
	}
	redirect, err := h.decide(r.Context(), owner, r.URL.Query().Get("req"), verb, r.PostFormValue("vendor"))
	if err != nil {
		h.explain(w, r, err)
		return
	}
	seeOther(w, redirect)
}

func (h *handler) askToSignIn(w http.ResponseWriter, r *http.Request) {
	if h.SignInURL == "" {
		h.notice(w, http.StatusUnauthorized, "Sign in first", "Only the owner can let an agent in. Sign in, and then load this page again.")
		return
	}
	page.SendToSignIn(w, h.SignInURL, r.URL.RequestURI())
}

func (h *handler) explain(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case errors.Is(err, oauth.ErrConsentNotFound):
		h.notice(w, http.StatusNotFound, "This request is over", "It has expired or was already decided. To connect the agent, start again from its side.")
	case errors.Is(err, oauth.ErrInvalidVendor):
		h.notice(w, http.StatusBadRequest, "Nothing was decided", "Go back and correct the form: "+err.Error()+".")
	default:
		status, message := h.fault(w, r, err)
		h.notice(w, status, "Something went wrong", message)
	}
}

func (h *handler) notice(w http.ResponseWriter, status int, title, message string) {
	page.Notice(w, status, page.Head{Site: h.Name, Title: title}, message)
}

func seeOther(w http.ResponseWriter, location string) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", location)
	w.WriteHeader(http.StatusSeeOther)
}
