package frontdesk

import (
	"cmp"

	"github.com/frontdesk/frontdesk/adapters/console"
	"github.com/frontdesk/frontdesk/adapters/door"
	"github.com/frontdesk/frontdesk/dmi"
)

// PagesConfig adjusts the pages for people: the console, which is mounted if
// there is an Owner, and the door, which the manifest links to.
type PagesConfig struct {
	NoConsole, NoDoor bool

	ConsolePrefix string // empty is "/console"
	SignOutURL    string // a path that takes a POST; empty shows no button
}

func (d *Desk) wirePages() error {
	c := d.config
	pages := console.Config{
		Owner: c.Owner, Prefix: c.Pages.ConsolePrefix, Name: cmp.Or(c.Name, c.Handle), Origin: c.Origin, SignInURL: c.SignInURL, SignOutURL: c.Pages.SignOutURL,
		Line: d.Line, Chain: d.Receipts, OAuth: d.OAuth, Keys: d.Keys, Feedback: d.Feedback, Waypoint: d.Waypoint, Alerts: d.outbox,
		Now: c.Now, Logger: c.Logger,
	}
	if c.Builtins != nil {
		pages.Calendar = c.Builtins.Calendar
	}
	if !c.Pages.NoDoor {
		pages.DoorURL = c.Origin + "/@" + cmp.Or(c.Handle, dmi.DefaultHandle)
		err := d.serve(door.New(door.Config{
			Line: d.Line, Origin: c.Origin, Handle: c.Handle, Name: c.Name, RequireAuth: c.RequireAuth,
			Limiter: d.agents, PublicLimiter: d.crowd, Now: c.Now, Logger: c.Logger,
		}))
		if err != nil {
			return err
		}
	}
	if c.Owner == nil || c.Pages.NoConsole {
		return nil
	}
	return d.serve(console.New(pages))
}
