package signin

import (
	_ "embed"
	"errors"
	"net/http"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

const maxForm = 16 << 10

var (
	//go:embed form.html
	formSource string
	formPage   = page.Parse[formView](page.Frame{}, formSource)
)

type formView struct {
	SignedIn bool
	Next     string
	Problem  string
}

func (s *SignIn) show(w http.ResponseWriter, r *http.Request) {
	if code := r.URL.Query().Get("code"); code != "" && r.Method == http.MethodGet {
		session, err := s.spendLink(r.Context(), code)
		if !errors.Is(err, errDeadLink) {
			s.enter(w, r, session, err)
			return
		}
		if !s.hasSession(r) {
			s.refuse(w, r, http.StatusUnauthorized, "That link has expired or was already used. The owner token still works.")
			return
		}
	}
	signedIn := s.hasSession(r)
	if next := s.next(r); signedIn && next != r.URL.RequestURI() {
		http.Redirect(w, r, next, http.StatusSeeOther)
		return
	}
	s.render(w, http.StatusOK, formView{SignedIn: signedIn, Next: s.next(r)})
}

func (s *SignIn) submit(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	switch right, wait := s.token.try(s.config.Proxies.Address(r), strings.TrimSpace(r.PostFormValue("token"))); {
	case right:
		session, err := s.openSession(r.Context())
		s.enter(w, r, session, err)
	case wait > 0:
		httpx.RetryAfter(w, wait)
		s.refuse(w, r, http.StatusTooManyRequests, "Too many wrong tokens came from your address. Try again in a minute.")
	default:
		s.refuse(w, r, http.StatusUnauthorized, "That is not the owner token.")
	}
}

// enter always redirects, which takes a link's code out of the address bar.
func (s *SignIn) enter(w http.ResponseWriter, r *http.Request, session string, err error) {
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.setCookie(w, session)
	http.Redirect(w, r, s.next(r), http.StatusSeeOther)
}

func (s *SignIn) signOut(w http.ResponseWriter, r *http.Request) {
	if err := s.closeSession(r); err != nil {
		s.fail(w, r, err)
		return
	}
	s.setCookie(w, "")
	http.Redirect(w, r, Path, http.StatusSeeOther)
}

// next is the page that the request wants to return to, if it is on this site.
// Browsers read a backslash as a slash, and skip tabs and line breaks.
func (s *SignIn) next(r *http.Request) string {
	next := r.URL.Query().Get("next")
	if !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, func(c rune) bool { return c <= ' ' || c == '\\' }) {
		return s.config.Home
	}
	return next
}

func (s *SignIn) refuse(w http.ResponseWriter, r *http.Request, status int, problem string) {
	s.render(w, status, formView{Next: s.next(r), Problem: problem})
}

func (s *SignIn) fail(w http.ResponseWriter, r *http.Request, err error) {
	fault.Log(s.config.Logger, r, "the owner could not sign in or out", err)
	status, message := fault.Describe(w, err)
	s.refuse(w, r, status, "Something went wrong: "+message+".")
}

func (s *SignIn) render(w http.ResponseWriter, status int, view formView) {
	formPage.Write(w, status, page.Head{Site: s.config.Name, Title: "Sign in"}, view)
}
