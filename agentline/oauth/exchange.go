package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"regexp"
	"time"

	"github.com/frontdesk/frontdesk/internal/canonical"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// The grant types of a [TokenRequest].
const (
	AuthorizationCode = "authorization_code"
	RefreshToken      = "refresh_token"
)

// MaxDailyExchanges is how often a grant can get tokens in a day. Each spent
// refresh token is kept for 30 days to notice a replay, and revocation deletes
// them all at once, so a client that refreshes in a loop must not pile them up.
const MaxDailyExchanges = 1000

var verifierPattern = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

// TokenRequest asks for tokens (RFC 6749 sections 4.1.3 and 6).
type TokenRequest struct {
	GrantType string
	ClientID  string
	Resource  string
	Scope     string

	Code         string // for AuthorizationCode, with the next two
	RedirectURI  string
	CodeVerifier string

	RefreshToken string // for RefreshToken
}

// Tokens is the answer to a [TokenRequest].
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
}

// claim is a token request that is right in every way, though it may come too late.
type claim struct {
	grant      grantRecord
	generation int64  // of the secret presented; a code's is zero
	resource   string // what the access token is to be bound to
}

// Exchange spends a code or a refresh token. A request that is wrong in any way
// spends nothing; one that is right but replays a spent secret revokes the grant.
func (s *Server) Exchange(ctx context.Context, request TokenRequest) (Tokens, error) {
	examine := func(r storage.Reader) (claim, error) { return s.examine(r, request) }
	// Anybody may ask, so a request must look right before it takes the receipts' lock.
	if _, err := storage.Read(ctx, s.config.Store, examine); err != nil {
		return Tokens{}, err
	}
	replayed := "a spent code was presented again"
	if request.GrantType == RefreshToken {
		replayed = "a spent refresh token was presented again"
	}
	tokens, err := attested(ctx, s, func(tx storage.Tx) (Tokens, error) {
		c, err := examine(tx)
		switch {
		case err != nil:
			return Tokens{}, err
		case c.generation == c.grant.Generation:
			c.grant.Generation++
			c.grant.RenewedAt = s.now()
		case !s.withinGrace(c):
			return Tokens{}, s.endGrant(ctx, tx, c.grant, receipts.ByLine(), replayed)
		}
		return s.issue(tx, c)
	})
	if err == nil && tokens.AccessToken == "" {
		err = Errorf(InvalidGrant, "%s, so the grant is revoked; authorize again", replayed)
	}
	return tokens, err
}

// withinGrace reports whether a spent refresh token is the latest, and only just spent.
func (s *Server) withinGrace(c claim) bool {
	grace := s.config.RefreshGrace
	return grace > 0 && c.generation > 0 && c.generation == c.grant.Generation-1 && !s.past(c.grant.RenewedAt.Add(grace))
}

func (s *Server) examine(r storage.Reader, request TokenRequest) (c claim, err error) {
	var find func(storage.Reader, TokenRequest) (claim, error)
	switch request.GrantType {
	case AuthorizationCode:
		find = s.findCode
	case RefreshToken:
		find = s.findRefreshToken
	case "":
		return c, Errorf(InvalidRequest, "grant_type is missing")
	default:
		return c, Errorf(UnsupportedGrantType, "grant_type must be %s or %s", AuthorizationCode, RefreshToken)
	}
	if _, err := loadClient(r, request.ClientID); err != nil {
		return c, err
	}
	if err := checkScope(request.Scope); err != nil {
		return c, err
	}
	asked, err := s.resource(request.Resource)
	if err != nil {
		return c, err
	}
	if c, err = find(r, request); err != nil {
		return c, err
	}
	if c.resource = cmp.Or(c.grant.Resource, asked); asked != "" && asked != c.resource {
		return c, Errorf(InvalidTarget, "resource must be %s, as it was when the grant was made", c.resource)
	}
	return c, nil
}

func (s *Server) findCode(r storage.Reader, request TokenRequest) (claim, error) {
	switch {
	case request.Code == "":
		return claim{}, Errorf(InvalidRequest, "code is missing")
	case request.RedirectURI == "":
		return claim{}, Errorf(InvalidRequest, "redirect_uri is missing")
	case !verifierPattern.MatchString(request.CodeVerifier):
		return claim{}, Errorf(InvalidRequest, "code_verifier must be 43 to 128 letters, digits or any of -._~")
	}
	code, grant, err := findSecret[codeRecord](s, r, codeKind, request.Code, request.ClientID, "code")
	switch {
	case err != nil:
		return claim{}, err
	case request.RedirectURI != code.RedirectURI:
		return claim{}, Errorf(InvalidGrant, "redirect_uri differs from the one in the authorization request")
	case subtle.ConstantTimeCompare([]byte(canonical.Hash([]byte(request.CodeVerifier))), []byte(code.Challenge)) != 1:
		return claim{}, Errorf(InvalidGrant, "code_verifier does not match the code_challenge")
	}
	return claim{grant: grant}, nil
}

func (s *Server) findRefreshToken(r storage.Reader, request TokenRequest) (claim, error) {
	if request.RefreshToken == "" {
		return claim{}, Errorf(InvalidRequest, "refresh_token is missing")
	}
	token, grant, err := findSecret[refreshRecord](s, r, refreshKind, request.RefreshToken, request.ClientID, "refresh token")
	if err == nil && s.past(token.ExpiresAt) {
		err = Errorf(InvalidGrant, "the refresh token has expired")
	}
	return claim{grant: grant, generation: token.Generation}, err
}

func findSecret[Record any](s *Server, r storage.Reader, kind, secret, clientID, noun string) (record Record, grant grantRecord, err error) {
	record, live, err := storage.Load[Record](r, secretKey(kind, secret))
	if live {
		grant, live, err = s.loadGrant(r, grantOf(kind, secret))
	}
	switch {
	case err != nil:
	case !live:
		err = Errorf(InvalidGrant, "the %s is unknown, expired or revoked", noun)
	case grant.ClientID != clientID:
		err = Errorf(InvalidGrant, "the %s was issued to another client", noun)
	}
	return record, grant, err
}

func (s *Server) issue(tx storage.Tx, c claim) (tokens Tokens, err error) {
	grant, now := c.grant, s.now()
	if s.past(grant.IssuedSince.Add(24 * time.Hour)) {
		grant.Issued, grant.IssuedSince = 0, now
	}
	if grant.Issued++; grant.Issued > MaxDailyExchanges {
		return Tokens{}, Errorf(SlowDown, "this grant has had tokens %d times in a day; an access token lasts an hour, so keep using it", MaxDailyExchanges)
	}
	if c.generation == 0 {
		grant.Resource = c.resource // many clients name it here and not when they refresh
	}
	grant.ExpiresAt = now.Add(RefreshTokenLifetime)
	access := accessRecord{Identity: grant.identity(), Resource: c.resource, ExpiresAt: now.Add(AccessTokenLifetime)}
	refresh := refreshRecord{Generation: grant.Generation, ExpiresAt: grant.ExpiresAt}

	tokens = Tokens{TokenType: "Bearer", ExpiresIn: int(AccessTokenLifetime.Seconds()), Scope: Scope}
	if tokens.AccessToken, err = mint(s, tx, accessKind, grant.ID, access.ExpiresAt, access); err != nil {
		return Tokens{}, err
	}
	if tokens.RefreshToken, err = mint(s, tx, refreshKind, grant.ID, refresh.ExpiresAt, refresh); err != nil {
		return Tokens{}, err
	}
	return tokens, saveGrant(tx, grant)
}
