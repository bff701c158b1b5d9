package oauth

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

const (
	maxVendorLength = 64

	consentPrefix = "oauth/consent/"  // digest of the id: consentRecord
	consentList   = "oauth/consents/" // place: entry
)

// Consent is a client's request for a grant, waiting for the owner. The name and
// the redirect URI are a stranger's words.
type Consent struct {
	ID          string    `json:"id"`
	ClientID    string    `json:"clientId"`
	ClientName  string    `json:"clientName"`
	RedirectURI string    `json:"redirectUri"`
	Scope       string    `json:"scope"`
	Resource    string    `json:"resource,omitzero"` // empty is the whole line
	Address     string    `json:"address,omitzero"`
	CreatedAt   time.Time `json:"createdAt"`
	ExpiresAt   time.Time `json:"expiresAt"`
}

type consentRecord struct {
	Consent
	Client    clientRecord `json:"client"` // a copy, so that the request outlives its client's eviction
	Challenge string       `json:"challenge"`
	State     string       `json:"state,omitzero"`
	Place     string       `json:"place"`
}

func consentKey(id string) string { return consentPrefix + storage.Digest(id) }

func deleteConsent(tx storage.Tx, id, place string) {
	tx.Delete(consentKey(id))
	tx.Delete(consentList + place)
}

func (s *Server) loadConsent(r storage.Reader, id string) (consentRecord, error) {
	consent, found, err := storage.Load[consentRecord](r, consentKey(id))
	if err == nil && (!found || s.past(consent.ExpiresAt)) {
		return consentRecord{}, ErrConsentNotFound
	}
	return consent, err
}

// Consent returns one waiting request.
func (s *Server) Consent(ctx context.Context, id string) (Consent, error) {
	return storage.Read(ctx, s.config.Store, func(r storage.Reader) (Consent, error) {
		consent, err := s.loadConsent(r, id)
		return consent.Consent, err
	})
}

// Consents lists the waiting requests, newest first.
func (s *Server) Consents(ctx context.Context, request storage.PageRequest) (storage.Page[Consent], error) {
	return storage.Read(ctx, s.config.Store, func(r storage.Reader) (storage.Page[Consent], error) {
		return livePage(s, r, consentList, request, func(id string) (Consent, error) {
			consent, _, err := storage.Load[consentRecord](r, consentKey(id))
			return consent.Consent, err
		})
	})
}

// Approve grants a request, and returns where the client's browser goes with its
// code. The vendor, which may be empty, is what the mandate will know it by.
func (s *Server) Approve(ctx context.Context, owner, id, vendor string) (redirect string, err error) {
	if vendor = strings.TrimSpace(vendor); utf8.RuneCountInString(vendor) > maxVendorLength || !utf8.ValidString(vendor) {
		return "", ErrInvalidVendor
	}
	return s.decide(ctx, id, func(tx storage.Tx, consent consentRecord) (string, error) {
		place, err := nextPlace(tx)
		if err != nil {
			return "", err
		}
		now := s.now()
		grant := grantRecord{Place: place, Grant: Grant{
			ID: ids.New(s.config.Rand, grantIDPrefix, grantIDLength), ClientID: consent.ClientID, ClientName: consent.ClientName,
			Vendor: vendor, Scope: Scope, Resource: consent.Resource, CreatedAt: now, ExpiresAt: now.Add(CodeLifetime),
		}}
		if err := saveGrant(tx, grant); err != nil {
			return "", err
		}
		if err := saveClient(tx, consent.Client, entry{Approved: true}); err != nil {
			return "", err
		}
		// The record outlasts the code, so that a late replay is still noticed.
		code, err := mint(s, tx, codeKind, grant.ID, now.Add(RefreshTokenLifetime),
			codeRecord{RedirectURI: consent.RedirectURI, Challenge: consent.Challenge})
		if err != nil {
			return "", err
		}
		return s.redirect(consent, "code", code),
			s.attest(ctx, tx, receipts.ByOwner(owner), "oauth.consent", receipts.Allow, grant.Grant, "approved by the owner")
	})
}

// Deny refuses a request, and returns where the client's browser goes to hear so.
func (s *Server) Deny(ctx context.Context, owner, id string) (redirect string, err error) {
	return s.decide(ctx, id, func(tx storage.Tx, consent consentRecord) (string, error) {
		asked := Grant{ClientID: consent.ClientID, ClientName: consent.ClientName, Resource: consent.Resource}
		return s.redirect(consent, "error", "access_denied"),
			s.attest(ctx, tx, receipts.ByOwner(owner), "oauth.consent", receipts.Deny, asked, "denied by the owner")
	})
}

func (s *Server) decide(ctx context.Context, id string, decision func(storage.Tx, consentRecord) (string, error)) (string, error) {
	return attested(ctx, s, func(tx storage.Tx) (string, error) {
		consent, err := s.loadConsent(tx, id)
		if err != nil {
			return "", err
		}
		deleteConsent(tx, consent.ID, consent.Place)
		return decision(tx, consent)
	})
}
