package oauth

import (
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/storage"
)

// A secret is a code or a token: its kind, the random part of its grant's id, and
// 256 random bits. Only its digest is stored, under the grant, so that one read
// finds it and one scan finds its whole family.
const (
	codeKind    = "fdac_"
	accessKind  = "fdat_"
	refreshKind = "fdrt_"

	secretLength = 43
	secretPrefix = "oauth/secret/" // grant id, then the secret's digest: the record of its kind
)

type codeRecord struct {
	RedirectURI string `json:"redirectUri"`
	Challenge   string `json:"challenge"`
}

type accessRecord struct {
	Identity  agentline.Identity `json:"identity"`
	Resource  string             `json:"resource,omitzero"`
	ExpiresAt time.Time          `json:"expiresAt"`
}

type refreshRecord struct {
	Generation int64     `json:"generation"`
	ExpiresAt  time.Time `json:"expiresAt"`
}

// IsAccessToken reports whether token has the form of a line's access token, as
// opposed to a token of the host's own.
func IsAccessToken(token string) bool { return grantOf(accessKind, token) != "" }

// grantOf returns the id of the grant that a secret names, or "" if it is not of that kind.
func grantOf(kind, secret string) string {
	rest, ok := strings.CutPrefix(secret, kind)
	if !ok || len(rest) != grantIDLength+secretLength {
		return ""
	}
	return grantIDPrefix + rest[:grantIDLength]
}

func secretsOf(grantID string) string { return secretPrefix + grantID + "/" }

func secretKey(kind, secret string) string {
	return secretsOf(grantOf(kind, secret)) + storage.Digest(secret)
}

// mint makes a secret and keeps its record until the given time.
func mint[Record any](s *Server, tx storage.Tx, kind, grantID string, until time.Time, record Record) (string, error) {
	secret := ids.New(s.config.Rand, kind+strings.TrimPrefix(grantID, grantIDPrefix), secretLength)
	return secret, storage.SaveUntil(tx, secretKey(kind, secret), record, until)
}
