package signin

import (
	_ "embed"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/storage"
)

const maxForm = 16 << 10

var (
	//go:embed form.html
	formSource string
	formPage   = page.Parse[formView](page.Frame{Script: originkey.Script}, formSource)
)

type formView struct {
	SignedIn bool
	Resume   bool // the script may know the key that the cookie lacks
	Next     string
	Problem  string
}

func (s *SignIn) show(w http.ResponseWriter, r *http.Request) {
	status, view := http.StatusOK, formView{Next: s.next(r)}
	if code := r.URL.Query().Get("code"); code != "" && r.Method == http.MethodGet {
		opened, err := s.spendLink(r.Context(), code)
		if !errors.Is(err, errDeadLink) {
			s.enter(w, r, opened, err)
			return
		}
		status, view.Problem = http.StatusUnauthorized, "That link has expired or was already used. The owner token still works."
	}
	held, named := s.presented(r)
	switch next := originkey.Add(view.Next, held.originKey); {
	case !s.hasSession(r):
		view.Resume = named && !s.secure()
		s.render(w, status, view)
	case next == r.URL.RequestURI():
		s.render(w, http.StatusOK, formView{SignedIn: true})
	default:
		http.Redirect(w, r, next, http.StatusSeeOther)
	}
}

func (s *SignIn) submit(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](r.ParseForm()); tooLarge {
		s.refuse(w, r, http.StatusRequestEntityTooLarge, "That is too long for the owner token: the form holds 16 KiB.")
		return
	}
	switch right, wait := s.token.try(s.config.Proxies.Address(r), strings.TrimSpace(r.PostFormValue("token"))); {
	case right:
		opened, err := storage.Write(r.Context(), s.config.Store, nil, s.openSession)
		s.enter(w, r, opened, err)
	case wait > 0:
		httpx.RetryAfter(w, wait)
		s.refuse(w, r, http.StatusTooManyRequests, "Too many wrong tokens came from your address. Try again in a minute.")
	default:
		s.refuse(w, r, http.StatusUnauthorized, "That is not the owner token.")
	}
}

// enter always redirects, which takes a link's code out of the address bar.
func (s *SignIn) enter(w http.ResponseWriter, r *http.Request, opened session, err error) {
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.setCookie(w, opened.cookie)
	http.Redirect(w, r, originkey.Add(s.next(r), opened.originKey), http.StatusSeeOther)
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
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.ContainsFunc(next, func(c rune) bool { return c <= ' ' || c == '\\' }) {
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
