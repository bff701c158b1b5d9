package backoffice

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"
)

const (
	owner         = "owner" // the shop's only user
	sessionCookie = "shop_session"
	sessionLife   = 12 * time.Hour
	codeLife      = 5 * time.Minute
)

// signIn stands where a real service has its own accounts. It keeps sessions in
// memory, and shows verification codes in the terminal instead of sending them.
type signIn struct {
	password [sha256.Size]byte
	secure   bool // the shop is reached over HTTPS
	terminal io.Writer
	guesses  *rate.Limiter

	mu       sync.Mutex
	sessions map[[sha256.Size]byte]time.Time // when each ends
	code     string
	codeEnds time.Time
}

func newSignIn(password string, secure bool, terminal io.Writer) *signIn {
	return &signIn{
		password: digest(password), secure: secure, terminal: terminal,
		guesses: rate.NewLimiter(1, 10), sessions: map[[sha256.Size]byte]time.Time{},
	}
}

func digest(secret string) [sha256.Size]byte { return sha256.Sum256([]byte(secret)) }

func (s *signIn) open(w http.ResponseWriter, r *http.Request) {
	var form struct {
		Password string `json:"password"`
	}
	err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, 4096), &form)
	given := digest(form.Password)
	switch {
	case !s.guesses.Allow():
		refuse(w, http.StatusTooManyRequests, "Too many attempts. Wait a moment.")
	case err != nil || subtle.ConstantTimeCompare(given[:], s.password[:]) != 1:
		refuse(w, http.StatusForbidden, "That is not the password.")
	default:
		token := rand.Text()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sessions[digest(token)] = time.Now().Add(sessionLife)
		http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: token, Path: "/", HttpOnly: true, Secure: s.secure, SameSite: http.SameSiteLaxMode})
	}
}

func (s *signIn) close(_ http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, sessionOf(r))
}

func sessionOf(r *http.Request) (key [sha256.Size]byte) {
	if cookie, err := r.Cookie(sessionCookie); err == nil {
		key = digest(cookie.Value)
	}
	return key
}

// user says who is signed in.
func (s *signIn) user(r *http.Request) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return owner, time.Now().Before(s.sessions[sessionOf(r)])
}

func (s *signIn) required(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, ok := s.user(r); !ok {
			refuse(w, http.StatusUnauthorized, "Sign in first.")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *signIn) sendCode(http.ResponseWriter, *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.code, s.codeEnds = rand.Text()[:6], time.Now().Add(codeLife)
	fmt.Fprintln(s.terminal, "Verification code:", s.code)
}

// checkCode allows one guess at each code.
func (s *signIn) checkCode(_ context.Context, _, code string) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	fresh := time.Now().Before(s.codeEnds)
	s.codeEnds = time.Time{}
	return fresh && code == s.code, nil
}

func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, map[string]string{"detail": detail})
}
