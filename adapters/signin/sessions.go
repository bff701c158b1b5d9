package signin

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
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

// session is what a browser holds. On http every port of the host gets the cookie,
// so there it has a second secret, which package originkey carries.
type session struct {
	cookie    string
	originKey string // empty on https
}

func (s *SignIn) secure() bool { return s.origin.Scheme == "https" }

// Keys mix in the owner token, so that a new token finds none of the old passes.
func (s *SignIn) linkKey(code string) string {
	return linkPrefix + storage.Digest(code, s.config.Token)
}

func (s *SignIn) sessionKey(held session) string {
	if s.secure() {
		return sessionPrefix + storage.Digest(held.cookie, s.config.Token)
	}
	return sessionPrefix + storage.Digest(held.cookie, held.originKey, s.config.Token)
}

func (s *SignIn) newSecret() string { return ids.New(s.config.Rand, "", secretLength) }

func (s *SignIn) savePass(tx storage.Tx, key string, lifetime time.Duration) error {
	expiry := s.config.Now().Add(lifetime).UTC()
	return storage.SaveUntil(tx, key, pass{ExpiresAt: expiry}, expiry)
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
		code := s.newSecret()
		return s.origin.String() + Path + "?code=" + code, s.savePass(tx, s.linkKey(code), LinkLifetime)
	})
}

func (s *SignIn) openSession(tx storage.Tx) (session, error) {
	opened := session{cookie: s.newSecret()}
	if !s.secure() {
		opened.originKey = s.newSecret()
	}
	return opened, s.savePass(tx, s.sessionKey(opened), SessionLifetime)
}

func (s *SignIn) spendLink(ctx context.Context, code string) (session, error) {
	link := s.linkKey(code)
	return storage.Write(ctx, s.config.Store, []string{link}, func(tx storage.Tx) (session, error) {
		if valid, err := s.valid(tx, link); !valid {
			return session{}, cmp.Or(err, errDeadLink)
		}
		tx.Delete(link)
		return s.openSession(tx)
	})
}

// presented returns the session that a request names, which may not exist.
func (s *SignIn) presented(r *http.Request) (held session, named bool) {
	cookie, err := r.Cookie(s.cookieName())
	if err != nil {
		return held, false
	}
	held.cookie = cookie.Value
	if !s.secure() {
		held.originKey = originkey.Of(r)
	}
	return held, true
}

func (s *SignIn) hasSession(r *http.Request) bool {
	held, named := s.presented(r)
	if !named {
		return false
	}
	valid, err := storage.Read(r.Context(), s.config.Store, func(reader storage.Reader) (bool, error) { return s.valid(reader, s.sessionKey(held)) })
	if err != nil {
		fault.Log(s.config.Logger, r, "the owner's session could not be checked", err)
	}
	return valid && err == nil
}

func (s *SignIn) closeSession(r *http.Request) error {
	held, named := s.presented(r)
	if !named {
		return nil
	}
	return s.config.Store.Update(r.Context(), nil, func(tx storage.Tx) error {
		tx.Delete(s.sessionKey(held))
		return nil
	})
}

// cookieName differs by origin, since lines on two ports of one host share cookies.
func (s *SignIn) cookieName() string {
	name := "frontdesk-" + storage.Digest(s.origin.String())[:8]
	if s.secure() {
		return "__Host-" + name
	}
	return name
}

// setCookie hands the browser a session's cookie or, with an empty one, takes it back.
func (s *SignIn) setCookie(w http.ResponseWriter, value string) {
	cookie := http.Cookie{
		Name: s.cookieName(), Value: value, MaxAge: int(SessionLifetime.Seconds()),
		HttpOnly: true, Secure: s.secure(),
		SameSite: http.SameSiteLaxMode, // the consent page is reached from other sites
	}
	if value == "" {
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
