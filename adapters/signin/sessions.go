package signin

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/storage"
)

// How long things last.
const (
	LinkLifetime    = 10 * time.Minute
	SessionLifetime = 7 * 24 * time.Hour
)

const (
	secretLength = 43

	linkPrefix    = "signin/link/"    // digest: pass
	sessionPrefix = "signin/session/" // digest: pass
)

var errDeadLink = errors.New("signin: the link has expired or was already used")

type pass struct {
	ExpiresAt time.Time `json:"expiresAt"`
}

// key mixes in the owner token, so that a new token finds none of the old passes.
func (s *SignIn) key(prefix, secret string) string {
	return prefix + storage.Digest(secret, s.config.Token)
}

func (s *SignIn) issue(tx storage.Tx, prefix string, lifetime time.Duration) (secret string, err error) {
	secret = ids.New(s.config.Rand, "", secretLength)
	expiry := s.config.Now().Add(lifetime).UTC()
	return secret, storage.SaveUntil(tx, s.key(prefix, secret), pass{ExpiresAt: expiry}, expiry)
}

func (s *SignIn) valid(r storage.Reader, key string) (bool, error) {
	held, found, err := storage.Load[pass](r, key)
	return found && s.config.Now().Before(held.ExpiresAt), err
}

// Link returns a URL that signs in whoever opens it first, within [LinkLifetime].
func (s *SignIn) Link(ctx context.Context) (string, error) {
	if s.config.Token == "" {
		return "", errors.New("signin: nobody can sign in, since no owner token is set")
	}
	return storage.Write(ctx, s.config.Store, nil, func(tx storage.Tx) (string, error) {
		code, err := s.issue(tx, linkPrefix, LinkLifetime)
		return s.origin.String() + Path + "?code=" + code, err
	})
}

func (s *SignIn) openSession(ctx context.Context) (session string, err error) {
	return storage.Write(ctx, s.config.Store, nil, func(tx storage.Tx) (string, error) {
		return s.issue(tx, sessionPrefix, SessionLifetime)
	})
}

func (s *SignIn) spendLink(ctx context.Context, code string) (session string, err error) {
	link := s.key(linkPrefix, code)
	return storage.Write(ctx, s.config.Store, []string{link}, func(tx storage.Tx) (string, error) {
		if valid, err := s.valid(tx, link); err != nil {
			return "", err
		} else if !valid {
			return "", errDeadLink
		}
		tx.Delete(link)
		return s.issue(tx, sessionPrefix, SessionLifetime)
	})
}

// sessionKey returns the key of the session that a request names, which may not exist.
func (s *SignIn) sessionKey(r *http.Request) (key string, named bool) {
	cookie, err := r.Cookie(s.cookieName())
	if err != nil {
		return "", false
	}
	return s.key(sessionPrefix, cookie.Value), true
}

func (s *SignIn) hasSession(r *http.Request) bool {
	key, named := s.sessionKey(r)
	if !named {
		return false
	}
	valid, err := storage.Read(r.Context(), s.config.Store, func(reader storage.Reader) (bool, error) { return s.valid(reader, key) })
	if err != nil {
		fault.Log(s.config.Logger, r, "the owner's session could not be checked", err)
	}
	return valid && err == nil
}

func (s *SignIn) closeSession(r *http.Request) error {
	key, named := s.sessionKey(r)
	if !named {
		return nil
	}
	return s.config.Store.Update(r.Context(), nil, func(tx storage.Tx) error {
		tx.Delete(key)
		return nil
	})
}

// cookieName differs by origin, since lines on two ports of one host share cookies.
func (s *SignIn) cookieName() string {
	name := "frontdesk-" + storage.Digest(s.origin.String())[:8]
	if s.origin.Scheme == "https" {
		return "__Host-" + name
	}
	return name
}

// setCookie hands the browser a session or, with an empty one, takes it back.
func (s *SignIn) setCookie(w http.ResponseWriter, session string) {
	cookie := http.Cookie{
		Name: s.cookieName(), Value: session, MaxAge: int(SessionLifetime.Seconds()),
		HttpOnly: true, Secure: s.origin.Scheme == "https",
		SameSite: http.SameSiteLaxMode, // the consent page is reached from other sites
	}
	if session == "" {
		cookie.MaxAge = -1
	}
	paths := []string{"/"}
	if !cookie.Secure && s.config.CookiePaths != nil {
		paths = append([]string{Path, SignOutPath}, s.config.CookiePaths...)
	}
	for _, cookie.Path = range paths {
		http.SetCookie(w, &cookie)
	}
}
