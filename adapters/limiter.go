package adapters

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/ratelimit"
)

// Proxies lists the reverse proxies whose X-Forwarded-For is believed.
type Proxies []netip.Prefix

// Address returns where a request came from, as an IPv4 address or an IPv6 /64.
func (p Proxies) Address(r *http.Request) string {
	client, ok := parseAddress(r.RemoteAddr)
	if !ok {
		return "unknown"
	}
	if p.trust(client) {
		// Each proxy appends the address that it saw, so only the right-hand end is honest.
		hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
		for _, hop := range slices.Backward(hops) {
			earlier, ok := parseAddress(strings.TrimSpace(hop))
			if !ok || !p.trust(client) {
				break
			}
			client = earlier
		}
	}
	if client.Is4() {
		return client.String()
	}
	return netip.PrefixFrom(client, 64).Masked().String()
}

func (p Proxies) trust(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(proxy netip.Prefix) bool { return proxy.Contains(address) })
}

func parseAddress(text string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap().WithZone(""), true
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap().WithZone(""), err == nil
}

// The contract's budgets, in requests per minute.
const (
	DefaultAgentRate  = 60  // on /agentline/*, /oauth/register and /oauth/authorize together
	DefaultPublicRate = 300 // on public documents, /oauth/token and /oauth/revoke together
)

// Limiter is a budget of requests per caller, kept per replica, that several
// handlers may share. Make one with [NewLimiter].
type Limiter struct {
	Proxies
	budget *ratelimit.Limiter
	made   bool
}

// NewLimiter allows each caller perMinute requests, or any number if perMinute
// is not positive. A nil now is time.Now.
func NewLimiter(perMinute int, proxies Proxies, now func() time.Time) Limiter {
	return Limiter{Proxies: proxies, budget: ratelimit.New(perMinute, time.Minute, now), made: true}
}

// OrDefault gives a Limiter that was never made a budget of [DefaultAgentRate].
func (l Limiter) OrDefault() Limiter { return l.or(DefaultAgentRate) }

// OrPublicDefault gives a Limiter that was never made a budget of [DefaultPublicRate].
func (l Limiter) OrPublicDefault() Limiter { return l.or(DefaultPublicRate) }

func (l Limiter) or(perMinute int) Limiter {
	if l.made {
		return l
	}
	return NewLimiter(perMinute, l.Proxies, nil)
}

// Allow counts a request from caller, an address or an identity. Past the budget
// it sets Retry-After and returns false, and the handler answers 429.
func (l Limiter) Allow(w http.ResponseWriter, caller string) bool {
	wait, ok := l.budget.Allow(caller)
	if !ok {
		httpx.RetryAfter(w, wait)
	}
	return ok
}

// Public opens a handler of public documents to any web origin, within the
// budget of each address.
func (l Limiter) Public(documents Handler) Handler {
	l = l.OrPublicDefault()
	limited := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.budget != nil && !l.Allow(w, l.Address(r)) {
			httpx.WriteError(w, http.StatusTooManyRequests, "too many requests from this address")
			return
		}
		documents.ServeHTTP(w, r)
	})
	return wrapped{Handler: httpx.CORS(limited), routes: documents.Routes()}
}

type wrapped struct {
	http.Handler
	routes []string
}

func (w wrapped) Routes() []string { return w.routes }
