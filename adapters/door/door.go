// Package door serves /@handle, a line's page for people. A visitor can leave a
// message or ask for a callback, under the same mandate as an anonymous agent,
// and read how to connect an agent.
//
// Start with [New], and mount the result with [adapters.Mount].
package door

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/ids"
	"github.com/frontdesk/frontdesk/internal/origin"
)

// Vendor is what a visitor's request claims as its vendor, so that a rule of the
// mandate can be stricter with the door.
const Vendor = "door"

var (
	//go:embed door.html
	source string
	//go:embed door.css
	style    string
	doorPage = page.Parse[view](page.Frame{Style: style}, source)
)

// Config sets up the door.
type Config struct {
	Line   *agentline.Line
	Origin string // the line's
	Handle string // empty is dmi.DefaultHandle
	Name   string // empty is the handle

	// RequireAuth leaves out the forms, as for a line that turns away anonymous callers.
	RequireAuth bool

	// Limiter is the agents' budget, which the forms share. PublicLimiter is for
	// reading the page. Unset, they are the defaults in package adapters.
	Limiter, PublicLimiter adapters.Limiter

	Now    func() time.Time // nil is time.Now
	Logger *slog.Logger     // nil discards
}

type door struct {
	Config
	path     string
	sameSite http.CrossOriginProtection
}

// New checks config and returns the handler.
func New(config Config) (adapters.Handler, error) {
	if config.Line == nil {
		return nil, errors.New("door: a Line is required")
	}
	home, err := origin.Parse(config.Origin)
	if err != nil {
		return nil, fmt.Errorf("door: %w", err)
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Origin, config.Handle = home.String(), cmp.Or(config.Handle, dmi.DefaultHandle)
	config.Name, config.Logger = cmp.Or(config.Name, config.Handle), cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	config.Limiter, config.PublicLimiter = config.Limiter.OrDefault(), config.PublicLimiter.OrPublicDefault()
	d := &door{Config: config, path: "/@" + url.PathEscape(config.Handle)}

	router := &httpx.Router{}
	router.HandleFunc("GET "+d.path, d.show)
	router.HandleFunc("POST "+d.path, d.submit)
	return router, nil
}

type view struct {
	Name, Origin, Path string
	Presence           string // empty unless the owner publishes it
	Skills             []agentline.SkillInfo

	Message, Callback bool // which the mandate leaves open to a visitor
	Form              form
	Problem           string
	Task              *agentline.Task // of the form that was just sent
}

func (d *door) show(w http.ResponseWriter, r *http.Request) {
	if !d.PublicLimiter.Allow(w, d.PublicLimiter.Address(r)) {
		page.Notice(w, http.StatusTooManyRequests, page.Head{Site: d.Name, Title: "Too many requests"}, "Wait a minute, and then try again.")
		return
	}
	shown := view{Form: form{Nonce: ids.New(nil, "", 22)}}
	if id := r.URL.Query().Get("sent"); id != "" {
		switch task, err := d.Line.TaskFor(r.Context(), agentline.Caller{}, id); {
		case err == nil && task.Caller.Claims.Vendor == Vendor:
			shown.Task = &task
		case err == nil || errors.Is(err, agentline.ErrTaskNotFound):
			shown.Problem = "There is no record of that message any more."
		default:
			_, shown.Problem = d.fault(w, r, err)
		}
	}
	d.write(w, r, http.StatusOK, shown)
}

func (d *door) write(w http.ResponseWriter, r *http.Request, status int, shown view) {
	shown.Name, shown.Origin, shown.Path, shown.Skills = d.Name, d.Origin, d.path, d.Line.Skills()
	settings, err := d.Line.Settings(r.Context())
	if err != nil && shown.Problem == "" {
		status, shown.Problem = d.fault(w, r, err)
	}
	open := func(skill string) bool {
		return d.takes(skill) && settings.Mandate[skill].Decide(agentline.Caller{Claims: agentline.Claims{Vendor: Vendor}}, 0).Decision != agentline.Deny
	}
	shown.Message, shown.Callback = open(agentline.LeaveMessage), open(agentline.RequestCallback)
	shown.Presence = describe(settings.Presence, d.Now())
	doorPage.Write(w, status, page.Head{Site: "@" + d.Handle, Title: d.Name}, shown)
}

// takes reports whether the door has a form for a skill.
func (d *door) takes(id string) bool {
	return !d.RequireAuth && (id == agentline.LeaveMessage || id == agentline.RequestCallback) &&
		slices.ContainsFunc(d.Line.Skills(), func(skill agentline.SkillInfo) bool { return skill.ID == id && skill.Builtin })
}

func describe(presence agentline.Presence, now time.Time) string {
	switch _, quiet := presence.Quiet.Until(now); {
	case !presence.Published:
		return ""
	case quiet:
		return "Quiet hours"
	case presence.Reachable:
		return "Reachable"
	default:
		return "Away"
	}
}

func (d *door) fault(w http.ResponseWriter, r *http.Request, err error) (status int, message string) {
	fault.Log(d.Logger, r, "a request at the door failed", err)
	status, message = fault.Describe(w, err)
	return status, page.Sentence(message)
}
