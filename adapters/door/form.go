package door

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/ids"
)

const (
	maxBody           = 64 << 10
	maxCallbackReason = 500
)

// form is what a visitor typed.
type form struct {
	Skill, Name, Contact, Text string

	Nonce string // makes sending it twice harmless
}

func readForm(r *http.Request) form {
	field := func(name string) string {
		// A browser counts a line break as one character, and sends two.
		return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(r.PostFormValue(name), "\uFFFD"), "\r\n", "\n"))
	}
	return form{Skill: field("skill"), Name: field("name"), Contact: field("contact"), Text: field("text"), Nonce: cmp.Or(field("nonce"), ids.New(nil, "", 22))}
}

// lacks says, in a visitor's terms, what keeps the form from being sent.
func (f form) lacks() string {
	switch length := utf8.RuneCountInString(f.Text); {
	case length == 0:
		return "Write a few words first."
	case f.Skill != agentline.RequestCallback:
		return ""
	case f.Contact == "":
		return "For a callback, say how to reach you."
	case length > maxCallbackReason:
		return fmt.Sprintf("A request for a callback holds %d characters, and yours has %d. Shorten it, or leave it as a message.", maxCallbackReason, length)
	}
	return ""
}

func (f form) request(address string) agentline.Request {
	args := map[string]string{"text": f.Text, "from": f.Name, "callback": f.Contact}
	if f.Skill == agentline.RequestCallback {
		args = map[string]string{"reason": f.Text, "onBehalfOf": f.Name, "callback": f.Contact}
	}
	maps.DeleteFunc(args, func(_, value string) bool { return value == "" })
	encoded, _ := json.Marshal(args) // valid UTF-8 always encodes
	return agentline.Request{
		Caller: agentline.Caller{Claims: agentline.Claims{Vendor: Vendor}, Address: address},
		Skill:  f.Skill, Args: encoded, MessageID: f.Nonce,
	}
}

func (d *door) submit(w http.ResponseWriter, r *http.Request) {
	refuse := func(status int, why string) {
		page.Notice(w, status, page.Head{Site: d.Name, Title: "Nothing was sent"}, why)
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	address := d.Limiter.Address(r)
	switch {
	case d.sameSite.Check(r) != nil:
		refuse(http.StatusForbidden, "The form came from another site.")
	case !d.Limiter.Allow(w, address):
		refuse(http.StatusTooManyRequests, "There have been too many requests from your address. Wait a minute, and then reload this page.")
	case r.ParseForm() != nil:
		refuse(http.StatusBadRequest, "The form was over 64 KiB, or could not be read.")
	case !d.takes(r.PostFormValue("skill")):
		refuse(http.StatusForbidden, "This line does not take that from visitors.")
	default:
		d.send(w, r, readForm(r), address)
	}
}

func (d *door) send(w http.ResponseWriter, r *http.Request, typed form, address string) {
	if problem := typed.lacks(); problem != "" {
		d.write(w, r, http.StatusBadRequest, view{Form: typed, Problem: problem})
		return
	}
	switch task, err := d.Line.Call(r.Context(), typed.request(address)); {
	case err == nil:
		http.Redirect(w, r, d.path+"?sent="+task.ID, http.StatusSeeOther)
	case errors.Is(err, agentline.ErrInvalidArgs), errors.Is(err, agentline.ErrInvalidRequest):
		d.write(w, r, http.StatusBadRequest, view{Form: typed, Problem: page.Sentence(err.Error())})
	default:
		status, problem := d.fault(w, r, err)
		d.write(w, r, status, view{Form: typed, Problem: problem})
	}
}
