package lineclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/oauth2"
)

// ErrSignedOut means that the grant has expired or was revoked, and the caller
// has to sign in again. The client never falls back to calling anonymously.
var ErrSignedOut = errors.New("the line no longer accepts this sign-in")

// renewEarly keeps a token from expiring on its way.
const renewEarly = 30 * time.Second

// Session is an OAuth grant. It is a secret, and one client at a time may use it.
type Session struct {
	ClientID     string    `json:"clientId"`
	TokenURL     string    `json:"tokenUrl"`
	AccessToken  string    `json:"accessToken"`
	RefreshToken string    `json:"refreshToken"`
	Expiry       time.Time `json:"expiry,omitzero"` // of the access token
}

func (s Session) oauthConfig() *oauth2.Config {
	// Left to probe, x/oauth2 would send a refused token a second time.
	return &oauth2.Config{ClientID: s.ClientID, Endpoint: oauth2.Endpoint{TokenURL: s.TokenURL, AuthStyle: oauth2.AuthStyleInParams}}
}

func (s Session) with(token *oauth2.Token, now time.Time) Session {
	if token != nil {
		s.AccessToken, s.RefreshToken, s.Expiry = token.AccessToken, token.RefreshToken, time.Time{}
		if token.ExpiresIn > 0 {
			s.Expiry = now.Add(time.Duration(token.ExpiresIn) * time.Second)
		}
	}
	return s
}

type tokens struct {
	session  atomic.Pointer[Session]
	renewing chan struct{}
}

func (t *tokens) start(session Session) {
	t.session.Store(&session)
	t.renewing = make(chan struct{}, 1)
}

// withToken calls send with a live access token, or with "" if the client has not signed in.
func (c *Client) withToken(ctx context.Context, send func(token string) (answer, error)) (answer, error) {
	session := *c.tokens.session.Load()
	if session.ClientID == "" {
		return send("")
	}
	if !c.wire.onOrigin(session.TokenURL) {
		return answer{}, errors.New("the session belongs to another line")
	}
	if session.AccessToken != "" && (session.Expiry.IsZero() || session.Expiry.Sub(c.wire.now()) > renewEarly) {
		if got, err := send(session.AccessToken); err != nil || got.status != http.StatusUnauthorized {
			return got, err
		}
	}
	err := c.renew(ctx, func(ctx context.Context, current Session) (Session, error) {
		if current != session { // another call has just done it
			return current, nil
		}
		token, err := current.oauthConfig().TokenSource(ctx, &oauth2.Token{RefreshToken: current.RefreshToken}).Token()
		return current.with(token, c.wire.now()), err
	})
	if err != nil {
		return answer{}, err
	}
	return send(c.tokens.session.Load().AccessToken)
}

// renew runs one exchange at a time: the line takes two with the same refresh
// token for a theft. One that has begun is seen through, or its answer would be
// lost and the spent token sent again.
func (c *Client) renew(ctx context.Context, exchange func(context.Context, Session) (Session, error)) error {
	select {
	case c.tokens.renewing <- struct{}{}:
		defer func() { <-c.tokens.renewing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.wire.timeout+MaxRetryAfter)
	defer cancel()
	current := *c.tokens.session.Load()
	next, err := exchange(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: c.wire}), current)
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		err = c.wire.refusal(answer{refused.Response.StatusCode, refused.Response.Header, refused.Body})
		if refused.ErrorCode == "invalid_grant" || refused.ErrorCode == "invalid_client" {
			err = fmt.Errorf("%w: %w", ErrSignedOut, err)
		}
	}
	if err != nil || next == current {
		return err
	}
	c.tokens.session.Store(&next)
	if c.config.SaveSession != nil {
		if err := c.config.SaveSession(next); err != nil {
			return fmt.Errorf("saving the session: %w", err)
		}
	}
	return nil
}
