package oauth

import (
	"context"
	"fmt"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

var errDeadToken = fmt.Errorf("%w: the bearer token is unknown, expired or revoked", agentline.ErrUnauthenticated)

// Verify returns the identity behind an access token that is presented at
// resource, the URL of an endpoint. A refusal matches
// [agentline.ErrUnauthenticated]. With [agentline.ErrOtherResource] the token is
// live, and the identity is returned too.
func (s *Server) Verify(ctx context.Context, token, resource string) (agentline.Identity, error) {
	if !IsAccessToken(token) {
		return agentline.Identity{}, errDeadToken
	}
	access, err := storage.Read(ctx, s.config.Store, func(r storage.Reader) (accessRecord, error) {
		access, found, err := storage.Load[accessRecord](r, secretKey(accessKind, token))
		if err == nil && (!found || s.past(access.ExpiresAt)) {
			err = errDeadToken
		}
		return access, err
	})
	if err != nil {
		return agentline.Identity{}, err
	}
	if bound := access.Resource; bound != "" && bound != s.issuer && bound != resource {
		return access.Identity, fmt.Errorf("%w, %s; one bound to %s works at both", agentline.ErrOtherResource, bound, s.issuer)
	}
	return access.Identity, nil
}

// Revoke ends an access token, or a refresh token and its whole grant (RFC 7009
// section 2.1). An unknown token is no error.
func (s *Server) Revoke(ctx context.Context, token string) error {
	kind := refreshKind
	if IsAccessToken(token) {
		kind = accessKind
	}
	// A stranger's guess takes no lock.
	known, err := storage.Read(ctx, s.config.Store, func(r storage.Reader) (bool, error) {
		_, found, err := r.Get(secretKey(kind, token))
		return found, err
	})
	if !known || err != nil {
		return err
	}
	_, err = attested(ctx, s, func(tx storage.Tx) (none struct{}, err error) {
		tx.Delete(secretKey(kind, token))
		if kind == accessKind {
			return none, nil
		}
		grant, live, err := s.loadGrant(tx, grantOf(kind, token))
		if !live || err != nil {
			return none, err
		}
		return none, s.endGrant(ctx, tx, grant, receipts.ByLine(), "the client revoked its refresh token")
	})
	return err
}
