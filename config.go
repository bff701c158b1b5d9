package frontdesk

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/callerauth"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// Unlimited turns off a rate limit.
const Unlimited = -1

// Config sets up a [Desk]. Store, Key and Origin are required.
type Config struct {
	Store storage.Store
	Key   *receipts.Key

	// Origin is where agents reach the line, such as "https://shop.example". Every
	// URL that the line gives out is built from it, never from a request's Host.
	Origin string
	Handle string // as in /@handle; empty is dmi.DefaultHandle
	Name   string // whose line it is; empty is the handle

	// Owner recognises the owner, usually by the host's own login. With nil, no
	// owner's route is mounted and requests are decided from Go alone.
	Owner adapters.Owner

	// SignInURL is where the owner's pages send anyone else, with the way back in
	// the parameter "next". With none, they ask the visitor to sign in and reload.
	SignInURL string

	Skills   []agentline.Skill
	Builtins *agentline.Builtins // nil leaves out the five built-in skills
	Voice    []dmi.VoicePath     // the host's own paths for voice calls, for the manifest

	Waypoint *WaypointConfig // nil leaves it out
	Feedback *FeedbackConfig // nil leaves it out

	Pages PagesConfig

	// Alerts are the receivers, each under a lasting name, that hear of waiting
	// requests, consents, messages and urgent calls; see package alerts.
	Alerts map[string]agentline.Notifier

	// Policy can tighten any of the mandate's decisions; see [agentline.Config].
	Policy func(context.Context, agentline.Call) (agentline.Decision, error)

	// Identify lets the host's own identity system verify a caller, beside OAuth
	// and signed requests.
	Identify callerauth.Hook

	// Recheck says whether a subject that Identify gave still stands, when the
	// owner approves its waiting task. Identify requires it.
	Recheck func(ctx context.Context, subject string) (bool, error)

	OAuth OAuthConfig

	// RequireAuth answers anonymous agents with a 401, which is what makes an MCP
	// client begin OAuth.
	RequireAuth bool

	// AgentRate and PublicRate are requests per minute for each caller, to the
	// agents' endpoints and to public documents. Zero is the contract's 60 and 300.
	AgentRate, PublicRate int

	// TrustedProxies are believed about a request's address. Unless a reverse proxy
	// is listed, all anonymous callers behind it share one rate limit.
	TrustedProxies adapters.Proxies

	Now    func() time.Time // nil is time.Now
	Rand   io.Reader        // nil is crypto/rand
	Logger *slog.Logger     // nil is slog.Default()
}

// OAuthConfig adjusts the line's authorization server, which runs if there is an
// Owner to give consent.
type OAuthConfig struct {
	Off bool // for a host whose origin has an authorization server already

	// See [oauth.Config] for these two.
	RedirectSchemes []string
	RefreshGrace    time.Duration
}
