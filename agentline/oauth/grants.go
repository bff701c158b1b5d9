package oauth

import (
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// IdentityPrefix begins the id of every identity that a token proves.
const IdentityPrefix = "oauth:"

const (
	grantIDPrefix = "grant_"
	grantIDLength = 16

	grantPrefix = "oauth/grant/"  // digest of the id: grantRecord
	grantList   = "oauth/grants/" // place: entry
)

// Grant is the owner's consent to one client, and the family of tokens under it.
type Grant struct {
	ID         string    `json:"id"`
	ClientID   string    `json:"clientId"`
	ClientName string    `json:"clientName"`
	Vendor     string    `json:"vendor,omitzero"`
	Scope      string    `json:"scope"`
	Resource   string    `json:"resource,omitzero"` // empty is the whole line
	CreatedAt  time.Time `json:"createdAt"`
	RenewedAt  time.Time `json:"renewedAt,omitzero"` // zero until its code is redeemed
	ExpiresAt  time.Time `json:"expiresAt"`          // each renewal puts it off
}

type grantRecord struct {
	Grant
	Generation int64  `json:"generation"` // of its unspent refresh token; zero while the code is
	Place      string `json:"place"`

	Issued      int       `json:"issued,omitzero"` // pairs of tokens, in the day from IssuedSince
	IssuedSince time.Time `json:"issuedSince,omitzero"`
}

func (g Grant) identity() agentline.Identity {
	return agentline.Identity{ID: IdentityPrefix + g.ClientID, Name: g.ClientName, Vendor: g.Vendor, Credential: g.ID}
}

func grantKey(id string) string { return grantPrefix + storage.Digest(id) }

func saveGrant(tx storage.Tx, grant grantRecord) error {
	listed := entry{ID: grant.ID, Place: grant.Place, ClientID: grant.ClientID, ExpiresAt: grant.ExpiresAt}
	if err := storage.SaveUntil(tx, grantList+grant.Place, listed, grant.ExpiresAt); err != nil {
		return err
	}
	return storage.SaveUntil(tx, grantKey(grant.ID), grant, grant.ExpiresAt)
}

func (s *Server) loadGrant(r storage.Reader, id string) (grant grantRecord, live bool, err error) {
	grant, found, err := storage.Load[grantRecord](r, grantKey(id))
	return grant, found && !s.past(grant.ExpiresAt), err
}

// Grants lists the grants that stand, newest first.
func (s *Server) Grants(ctx context.Context, request storage.PageRequest) (storage.Page[Grant], error) {
	return storage.Read(ctx, s.config.Store, func(r storage.Reader) (storage.Page[Grant], error) {
		return livePage(s, r, grantList, request, func(id string) (Grant, error) {
			grant, _, err := s.loadGrant(r, id)
			return grant.Grant, err
		})
	})
}

// RevokeGrant ends a grant and all its tokens, from the next request on.
func (s *Server) RevokeGrant(ctx context.Context, owner, id string) (Grant, error) {
	return attested(ctx, s, func(tx storage.Tx) (Grant, error) {
		grant, live, err := s.loadGrant(tx, id)
		if err != nil {
			return Grant{}, err
		}
		if !live {
			return Grant{}, ErrGrantNotFound
		}
		return grant.Grant, s.endGrant(ctx, tx, grant, receipts.ByOwner(owner), "revoked by the owner")
	})
}

// Standing implements [agentline.Credentials].
func (s *Server) Standing(r storage.Reader, identity agentline.Identity) (bool, error) {
	if !strings.HasPrefix(identity.ID, IdentityPrefix) {
		return false, nil
	}
	grant, live, err := s.loadGrant(r, identity.Credential)
	return live && grant.identity().ID == identity.ID, err
}

// endGrant deletes the grant's tokens with it, which is what lets [Server.Verify]
// trust a token's record alone.
func (s *Server) endGrant(ctx context.Context, tx storage.Tx, grant grantRecord, actor receipts.Actor, reason string) error {
	secrets, err := tx.Scan(storage.Range{Prefix: secretsOf(grant.ID)})
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		tx.Delete(secret.Key)
	}
	tx.Delete(grantKey(grant.ID))
	tx.Delete(grantList + grant.Place)
	return s.attest(ctx, tx, actor, "oauth.revoke", receipts.Allow, grant.Grant, reason)
}

// attest leaves a receipt about a grant, or about one that was only asked for and has no id.
func (s *Server) attest(ctx context.Context, tx storage.Tx, actor receipts.Actor, action string, decision receipts.Decision, grant Grant, reason string) error {
	subject, err := json.Marshal(struct {
		GrantID    string `json:"grantId,omitzero"`
		ClientID   string `json:"clientId"`
		ClientName string `json:"clientName"`
		Vendor     string `json:"vendor,omitzero"`
		Resource   string `json:"resource,omitzero"`
	}{grant.ID, grant.ClientID, grant.ClientName, grant.Vendor, grant.Resource})
	if err != nil {
		return err
	}
	client := receipts.Counterparty{ID: grant.identity().ID, Kind: "agent", Tier: receipts.Verified}
	if grant.ID == "" {
		client.Tier = receipts.Declared
	}
	_, err = s.config.Chain.Record(ctx, tx, receipts.Entry{
		Actor: actor, Counterparty: client, Action: action, Decision: decision, Subject: subject, Reasons: []string{reason},
	})
	return err
}
