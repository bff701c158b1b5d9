// Package console is the owner's side of a line, as web pages: waiting requests,
// the inbox, the mandate, access, receipts, plans and feedback triage.
//
// Start with [New], and mount the result with [adapters.Mount]. Each part of
// [Config] is optional, and its pages appear only if it is set.
package console

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint"
)

// DefaultPrefix is where the console lives unless [Config.Prefix] is set.
const DefaultPrefix = "/console"

var validPrefix = regexp.MustCompile(`^(/[\w~-][\w.~-]*)+$`)

// Config sets up the console.
type Config struct {
	Owner  adapters.Owner // nil admits nobody
	Prefix string         // the path that the browser sees, so strip nothing; empty is DefaultPrefix
	Name   string         // the line's; empty is "frontdesk"

	// SignInURL is where anyone but the owner is sent, with the way back in the
	// parameter "next". With none, they are asked to sign in and reload.
	SignInURL  string
	SignOutURL string // on this origin, and takes a POST; empty shows no button

	Origin  string // of the consent page and public receipts; empty is the console's own
	DoorURL string // empty shows no link

	Line     *agentline.Line
	Chain    *receipts.Chain
	OAuth    *oauth.Server // its waiting consents appear only with a Line
	Keys     *signed.Keys
	Feedback *feedback.Inbox
	Waypoint *waypoint.Host

	// The settings page, which needs a Line, reports on these and can try them.
	Alerts   *alerts.Outbox
	Calendar agentline.Calendar

	Now    func() time.Time // nil is time.Now
	Logger *slog.Logger     // nil discards
}

type console struct {
	Config
	router   httpx.Router
	sections []section
	frame    page.Frame
	problem  screen[problem]
	sameSite http.CrossOriginProtection
}

// New checks config and returns the handler.
func New(config Config) (adapters.Handler, error) {
	config.Prefix = strings.TrimSuffix(cmp.Or(config.Prefix, DefaultPrefix), "/")
	if !validPrefix.MatchString(config.Prefix) {
		return nil, fmt.Errorf("console: the prefix %q is not a path such as /admin/agents", config.Prefix)
	}
	if config.Owner == nil {
		config.Owner = func(*http.Request) (string, bool) { return "", false }
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	config.Name, config.Origin = cmp.Or(config.Name, "frontdesk"), strings.TrimSuffix(config.Origin, "/")
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	c := &console{Config: config}
	c.frame = c.newFrame()
	c.problem = newScreen[problem](c, "problem", "")

	for _, part := range []struct {
		configured bool
		add        func()
	}{
		{c.Line != nil, c.addWaiting},
		{c.offers(agentline.LeaveMessage), c.addInbox},
		{c.offers(agentline.ProposeMeeting), c.addMeetings},
		{c.Line != nil, c.addActivity},
		{c.Waypoint != nil, c.addPlans},
		{c.Feedback != nil, c.addFeedback},
		{c.Line != nil, c.addMandate},
		{c.OAuth != nil || c.Keys != nil || c.Feedback != nil, c.addAccess},
		{c.Chain != nil, c.addReceipts},
		{c.Line != nil, c.addSettings},
	} {
		if part.configured {
			part.add()
		}
	}
	if c.sections == nil {
		return nil, errors.New("console: there is nothing to show; set a Line, Feedback or another part")
	}
	home := func(r *request) error { return r.redirect(c.sections[0].Path) }
	c.handle("GET /{$}", home)
	if c.Line == nil {
		c.handle("GET ", home)
	}
	return &c.router, nil
}

func (c *console) skill(id string) (info agentline.SkillInfo, offered bool) {
	if c.Line != nil {
		for _, skill := range c.Line.Skills() {
			if skill.ID == id {
				return skill, true
			}
		}
	}
	return info, false
}

// offers reports whether the line has one of the built-in skills.
func (c *console) offers(id string) bool {
	skill, _ := c.skill(id)
	return skill.Builtin
}
