package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/adapters/internal/originkey"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint"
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
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		if err := r.ParseForm(); err != nil {
			owned.fail(mistakef("the form could not be read: %v", err))
		} else if err := serve(owned); err != nil {
			owned.fail(err)
		}
	})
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

// listing is a page of a list, with links to its neighbours.
type listing[T any] struct {
	Items         []T
	Newest, Older string // empty if there is no such page
}

// list loads the page that the query's parameter names.
func list[T any](r *request, parameter string, load func(context.Context, storage.PageRequest) (storage.Page[T], error)) (listing[T], error) {
	cursor := r.URL.Query().Get(parameter)
	loaded, err := load(r.Context(), storage.PageRequest{Cursor: cursor})
	link := func(cursor string) string {
		query := r.URL.Query()
		if query.Set(parameter, cursor); cursor == "" {
			query.Del(parameter)
		}
		return (&url.URL{Path: r.URL.Path, RawQuery: query.Encode()}).String()
	}
	shown := listing[T]{Items: loaded.Items}
	if cursor != "" {
		shown.Newest = link("")
	}
	if loaded.Next != "" {
		shown.Older = link(loaded.Next)
	}
	return shown, err
}

// mistake is something that the owner can correct.
type mistake struct{ error }

func mistakef(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// statusOf gives the status of an error whose text is for the owner, and otherwise zero.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*waypoint.Problem](err); ok && refusal.HTTPStatus() < http.StatusInternalServerError {
		return refusal.HTTPStatus()
	}
	if _, ok := errors.AsType[mistake](err); ok {
		return http.StatusBadRequest
	}
	for status, kinds := range map[int][]error{
		http.StatusBadRequest: {agentline.ErrInvalidRequest, agentline.ErrInvalidArgs, signed.ErrInvalidKey, feedback.Invalid, feedback.BadRequest},
		http.StatusNotFound:   {agentline.ErrTaskNotFound, agentline.ErrMeetingNotFound, agentline.ErrUnknownSkill, oauth.ErrGrantNotFound, signed.ErrKeyNotFound, feedback.NotFound},
		http.StatusConflict:   {agentline.ErrAlreadyDecided, signed.ErrKeyExists},
		http.StatusForbidden:  {feedback.Unauthorized},
	} {
		for _, kind := range kinds {
			if errors.Is(err, kind) {
				return status
			}
		}
	}
	return 0
}

type problem struct{ Title, Text string }

func (r *request) fail(err error) {
	title, status, message := "Nothing was changed", statusOf(err), err.Error()
	if r.Method != http.MethodPost {
		title = "This cannot be shown"
	}
	if errors.Is(err, agentline.ErrTaskNotFound) {
		message = "there is no such request: the link is wrong, or retention has deleted it"
	}
	if status == 0 {
		fault.Log(r.console.Logger, r.Request, "a console request failed", err)
		title = "Something went wrong"
		status, message = fault.Describe(r.w, err)
	}
	r.console.problem.write(r, status, title, problem{Title: title, Text: page.Sentence(message)})
}
