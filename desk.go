package frontdesk

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/callerauth"
	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/origin"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint"
)

// openTimeout bounds the one read of the store that New makes.
const openTimeout = 30 * time.Second

// Desk is one line and the parts around it. Its fields are the Go side of the
// owner's API.
type Desk struct {
	Line     *agentline.Line
	Receipts *receipts.Chain
	Keys     *signed.Keys   // the operators whose signatures the owner trusts
	OAuth    *oauth.Server  // nil without an Owner, or if it is off
	Waypoint *waypoint.Host // nil unless configured

	// These two are nil unless feedback is configured.
	Feedback    *feedback.Inbox
	FeedbackAPI *feedbackhttp.Handler // Mount mounts it

	chat          *waypointhttp.Handler
	outbox        *alerts.Outbox
	config        Config
	agents, crowd adapters.Limiter
	callers       *callerauth.Authenticator
	credentials   []agentline.Credentials
	handlers      []adapters.Handler
	chores        []chore
}

// New wires the parts that config asks for. It fails if the store's receipts
// belong to another key.
func New(config Config) (*Desk, error) {
	home, err := origin.Parse(config.Origin)
	if err != nil {
		return nil, fmt.Errorf("frontdesk: %w", err)
	}
	config.Origin, config.Logger = home.String(), cmp.Or(config.Logger, slog.Default())
	if config.Now == nil {
		config.Now = time.Now
	}
	d := &Desk{
		config: config,
		agents: adapters.NewLimiter(cmp.Or(config.AgentRate, adapters.DefaultAgentRate), config.TrustedProxies, config.Now),
		crowd:  adapters.NewLimiter(cmp.Or(config.PublicRate, adapters.DefaultPublicRate), config.TrustedProxies, config.Now),
	}
	for _, wire := range []func() error{ // each may use what the earlier ones made
		d.wireReceipts, d.wireAlerts, d.wireIdentity, d.wireWaypoint, d.wireLine, d.wireFeedback, d.wireDiscovery, d.wirePages,
	} {
		if err := wire(); err != nil {
			return nil, err
		}
	}
	d.every(time.Minute, "deleting expired records", func(ctx context.Context) error {
		return config.Store.DeleteExpired(ctx, config.Now())
	})
	return d, nil
}

// Mount registers the routes of the parts that were configured, and no others. A
// route that conflicts with one of the host's is an error.
func (d *Desk) Mount(mux adapters.Mux) error { return adapters.Mount(mux, d.handlers...) }

// Routes lists the paths that Mount registers.
func (d *Desk) Routes() (paths []string) {
	for _, handler := range d.handlers {
		paths = append(paths, handler.Routes()...)
	}
	return paths
}

// serve takes what a handler's constructor returns.
func (d *Desk) serve(handler adapters.Handler, err error) error {
	if err == nil {
		d.handlers = append(d.handlers, handler)
	}
	return err
}
