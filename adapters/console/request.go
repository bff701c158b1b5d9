package console

import (
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
)

const maxForm = 256 << 10

// request is one that the owner is known to have sent.
type request struct {
	*http.Request
	w       http.ResponseWriter
	console *console
	owner   string
}

// handle is the only way onto the router, so every route has its guards. serve
// returns an error only if it has written nothing.
func (c *console) handle(pattern string, serve func(*request) error) {
	method, path, _ := strings.Cut(pattern, " ")
	c.router.HandleFunc(method+" "+c.Prefix+path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if c.fromAnotherSite(r) {
			page.Notice(w, http.StatusForbidden, page.Head{Site: c.Name, Title: "Nothing was done"}, "The console does not answer requests from other sites.")
			return
		}
		if key := originkey.Of(r); key != originkey.InAddress(r) { // the answer must pass it on in turn
			http.Redirect(w, r, originkey.Add(r.URL.RequestURI(), key), http.StatusTemporaryRedirect)
			return
		}
		owner, ok := c.Owner(r)
		if !ok {
			c.askToSignIn(w, r)
			return
		}
		owned := &request{Request: r, w: w, console: c, owner: owner}
		if err := owned.readForm(); err != nil {
			owned.fail(err)
		} else if err := serve(owned); err != nil {
			owned.fail(err)
		}
	})
}

func (r *request) readForm() error {
	r.Body = http.MaxBytesReader(r.w, r.Body, maxForm)
	if err := r.ParseForm(); err != nil {
		return mistakef("the form was over %d KiB, or could not be read: %v", maxForm>>10, err)
	}
	for name, values := range r.Form {
		if !utf8.ValidString(strings.Join(values, " ")) {
			return mistakef("the field %.40q is not UTF-8 text", name)
		}
	}
	return nil
}

// fromAnotherSite lets only one thing through from elsewhere: following a link, as from an alert.
func (c *console) fromAnotherSite(r *http.Request) bool {
	if r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document" {
		return false
	}
	asChange := *r
	asChange.Method = http.MethodPost
	return c.sameSite.Check(&asChange) != nil
}

func (c *console) askToSignIn(w http.ResponseWriter, r *http.Request) {
	head := page.Head{Site: c.Name, Title: "Sign in first"}
	switch {
	case r.Method == http.MethodPost:
		page.Notice(w, http.StatusUnauthorized, head, "Nothing was done, because you are not signed in. Go back and reload the page.")
	case c.SignInURL == "" || r.Header.Get(liveHeader) != "":
		page.Notice(w, http.StatusUnauthorized, head, "This page is for the owner. Sign in, and then load it again.")
	default:
		page.SendToSignIn(w, c.SignInURL, r.URL.RequestURI())
	}
}

func (r *request) redirect(path string) error {
	http.Redirect(r.w, r.Request, originkey.Add(r.console.Prefix+path, originkey.Of(r.Request)), http.StatusSeeOther)
	return nil
}

// attach makes the answer a download. The name is one of ours.
func (r *request) attach(name string) {
	r.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

// field is a value of the form or the query, without the space around it.
func (r *request) field(name string) string { return strings.TrimSpace(r.Form.Get(name)) }

// wholeNumber reads a form's value, in which blank is zero.
func wholeNumber[N int | int64](text string) (N, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || int64(N(n)) != n {
		return 0, mistakef("%.40q is not a whole number", text)
	}
	return N(n), nil
}

// back is the console's page that a form names as its way back, or else fallback.
func (r *request) back(fallback string) string {
	if path := r.field("back"); strings.HasPrefix(path, "/") && !strings.Contains(strings.Split(path, "?")[0], ".") {
		return path
	}
	return fallback
}
