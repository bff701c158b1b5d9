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

// Session is an OAuth grant. It is a secret, and clients that share it need
// Config.LockSession.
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

func (s Session) liveAt(now time.Time) bool {
	return s.AccessToken != "" && (s.Expiry.IsZero() || s.Expiry.Sub(now) > renewEarly)
}

type tokens struct {
	session  atomic.Pointer[Session]
	renewing chan struct{}
	saved    Session // as this client last read or wrote it; behind session if a save failed
}

func (t *tokens) start(session Session) {
	t.session.Store(&session)
	t.renewing, t.saved = make(chan struct{}, 1), session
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
	for renewed := false; ; session = *c.tokens.session.Load() {
		if renewed || session.liveAt(c.wire.now()) {
			if got, err := send(session.AccessToken); renewed || err != nil || got.status != http.StatusUnauthorized {
				return got, err
			}
		}
		err := c.renew(ctx, func(ctx context.Context, current Session) (Session, error) {
			switch {
			case current.ClientID != c.tokens.session.Load().ClientID:
				return current, fmt.Errorf("%w: the saved session was removed or replaced", ErrSignedOut)
			case current.AccessToken != session.AccessToken: // another call or client has done it
				return current, nil
			}
			renewed = true
			token, err := current.oauthConfig().TokenSource(ctx, &oauth2.Token{RefreshToken: current.RefreshToken}).Token()
			return current.with(token, c.wire.now()), err
		})
		if err != nil {
			return answer{}, err
		}
	}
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
	current := *c.tokens.session.Load()
	if c.config.LockSession != nil {
		saved, unlock, err := c.config.LockSession(ctx)
		if err != nil {
			return fmt.Errorf("locking the session: %w", err)
		}
		defer unlock()
		if saved.AccessToken != c.tokens.saved.AccessToken {
			current = saved
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.wire.timeout+MaxRetryAfter)
	defer cancel()
	next, err := exchange(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: c.wire}), current)
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		err = c.wire.refusal(answer{refused.Response.StatusCode, refused.Response.Header, refused.Body})
		if refused.ErrorCode == "invalid_grant" || refused.ErrorCode == "invalid_client" {
			err = fmt.Errorf("%w: %w", ErrSignedOut, err)
		}
	}
	if err != nil {
		return err
	}
	c.tokens.session.Store(&next)
	if next.AccessToken != c.tokens.saved.AccessToken && c.config.SaveSession != nil {
		if err := c.config.SaveSession(next); err != nil {
			return fmt.Errorf("saving the session: %w", err)
		}
	}
	c.tokens.saved = next
	return nil
}
