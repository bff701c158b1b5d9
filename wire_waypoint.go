package frontdesk

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/bridge"
	"github.com/frontdesk/frontdesk/waypoint"
)

// WaypointConfig adds conversations and confirmed plans to a desk.
type WaypointConfig struct {
	// Host gets its Store, Chain, Now, Rand and Logger from the desk, and its
	// RetentionDays, if unset, from the owner's settings.
	Host waypoint.Config

	// HTTP is mounted if it has a User. Its Prefix is "/waypoint" when empty; "/" is the root.
	HTTP waypointhttp.Config

	// BridgeAs, if set, lets verified agents read data and propose plans as this
	// principal; see package bridge.
	BridgeAs string
}

func (d *Desk) wireWaypoint() (err error) {
	c := d.config
	if c.Waypoint == nil {
		return nil
	}
	host := c.Waypoint.Host
	host.Store, host.Chain, host.Now, host.Rand, host.Logger = c.Store, d.Receipts, c.Now, c.Rand, c.Logger
	if host.RetentionDays == nil {
		host.RetentionDays = d.retention(func(r agentline.Retention) int { return r.ConversationDays })
	}
	if d.Waypoint, err = waypoint.New(host); err != nil {
		return err
	}
	d.chores = append(d.chores, chore{name: "running conversations and plans", do: d.Waypoint.Sweep, loop: func(ctx context.Context) {
		if d.chat != nil {
			context.AfterFunc(ctx, d.chat.CloseStreams) // or they would hold up the server's shutdown
		}
		_ = d.Waypoint.Run(ctx) // it logs its own faults
	}})

	if c.Waypoint.BridgeAs != "" {
		skills, err := bridge.Skills(bridge.Config{Host: d.Waypoint, Principal: c.Waypoint.BridgeAs})
		if err != nil {
			return err
		}
		d.config.Skills = slices.Concat(c.Skills, skills)
	}
	routes := c.Waypoint.HTTP
	if routes.User == nil {
		return nil
	}
	routes.Host, routes.Logger, routes.Prefix = d.Waypoint, c.Logger, strings.TrimSuffix(cmp.Or(routes.Prefix, "/waypoint"), "/")
	d.chat, err = waypointhttp.New(routes)
	return d.serve(d.chat, err)
}

// Guard wraps the host's business API, so that of the requests that claim to be
// a plan's steps only the confirmed ones get through. Without Waypoint's routes
// no browser sends any, and api is returned as it is.
func (d *Desk) Guard(api http.Handler) http.Handler {
	if d.chat == nil {
		return api
	}
	return d.chat.Guard(api)
}
