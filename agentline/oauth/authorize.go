package oauth

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/storage"
)

// MaxConsents is how many consent requests may wait. One more takes the place of
// the oldest from the busiest address.
const MaxConsents = 500

const maxStateLength = 4096

var challengePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// Authorization is an authorization request (RFC 6749 section 4.1.1).
type Authorization struct {
	ResponseType        string
	ClientID            string
	RedirectURI         string
	CodeChallenge       string
	CodeChallengeMethod string
	Scope               string
	State               string
	Resource            string
	Address             string // where the request came from
}

// Authorize opens a consent request for the owner. An [Error] is for the browser
// to show, never to carry to the redirect URI: anybody can register one of those.
func (s *Server) Authorize(ctx context.Context, request Authorization) (Consent, error) {
	id := ids.New(s.config.Rand, "req_", 22)
	return storage.Write(ctx, s.config.Store, []string{lock}, func(tx storage.Tx) (Consent, error) {
		client, err := loadClient(tx, request.ClientID)
		if err != nil {
			return Consent{}, err
		}
		if err := s.checkAuthorization(request, client.Client); err != nil {
			return Consent{}, err
		}
		now := s.now()
		consent := consentRecord{
			Consent: Consent{
				ID: id, ClientID: client.ID, ClientName: client.Name, RedirectURI: request.RedirectURI, Scope: Scope,
				Address: request.Address, CreatedAt: now, ExpiresAt: now.Add(ConsentLifetime),
			},
			Client: client, Challenge: request.CodeChallenge, State: request.State,
		}
		if consent.Resource, err = s.resource(request.Resource); err != nil {
			return Consent{}, err
		}
		return consent.Consent, s.openConsent(tx, consent)
	})
}

func (s *Server) checkAuthorization(request Authorization, client Client) error {
	target := withoutLoopbackPort(request.RedirectURI)
	switch {
	case request.RedirectURI == "":
		return Errorf(InvalidRequest, "redirect_uri is missing")
	case !slices.ContainsFunc(client.RedirectURIs, func(uri string) bool { return withoutLoopbackPort(uri) == target }):
		return Errorf(InvalidRedirectURI, "redirect_uri is not one that this client registered")
	case request.ResponseType == "":
		return Errorf(InvalidRequest, "response_type is missing")
	case request.ResponseType != "code":
		return Errorf(UnsupportedResponseType, "response_type must be code")
	case !challengePattern.MatchString(request.CodeChallenge):
		return Errorf(InvalidRequest, "code_challenge must be 43 base64url characters: PKCE is required")
	case request.CodeChallengeMethod != "S256":
		return Errorf(InvalidRequest, "code_challenge_method must be S256")
	case len(request.State) > maxStateLength || !utf8.ValidString(request.State):
		return Errorf(InvalidRequest, "state must be text of at most %d bytes", maxStateLength)
	}
	if err := s.checkRedirectURI(request.RedirectURI); err != nil { // its scheme may have been withdrawn
		return err
	}
	return checkScope(request.Scope)
}

// checkScope passes over the scopes that general-purpose clients always ask for.
func checkScope(scope string) error {
	for name := range strings.FieldsSeq(scope) {
		if !slices.Contains([]string{Scope, "offline_access", "openid", "profile", "email"}, name) {
			return Errorf(InvalidScope, "the scope %.40q is unknown; this line grants only %s", name, Scope)
		}
	}
	return nil
}

func (s *Server) openConsent(tx storage.Tx, consent consentRecord) error {
	waiting, err := storage.LoadRange[entry](tx, storage.Range{Prefix: consentList})
	if err != nil {
		return err
	}
	if len(waiting) >= MaxConsents {
		dropped := waiting[0]
		if !s.past(dropped.ExpiresAt) {
			dropped = leastDeserving(waiting)
		}
		deleteConsent(tx, dropped.ID, dropped.Place)
	}
	if consent.Place, err = nextPlace(tx); err != nil {
		return err
	}
	listed := entry{ID: consent.ID, Place: consent.Place, ClientID: consent.ClientID, Address: consent.Address, ExpiresAt: consent.ExpiresAt}
	if err := storage.SaveUntil(tx, consentList+consent.Place, listed, consent.ExpiresAt); err != nil {
		return err
	}
	if err := storage.SaveUntil(tx, consentKey(consent.ID), consent, consent.ExpiresAt); err != nil || s.config.OnConsent == nil {
		return err
	}
	return s.config.OnConsent(tx, consent.Consent)
}
