package main

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/dmi"
)

type lineFlags struct {
	Origin string `placeholder:"URL" help:"Where agents reach the line (default: from --addr). Set it behind a proxy."`
	Handle string `default:"desk" help:"The line's handle, as in /@handle."`
	Name   string `default:"Front desk" help:"Whose line it is."`

	RequireAuth  bool          `help:"Turn away anonymous agents."`
	RefreshGrace time.Duration `placeholder:"DURATION" help:"How long a spent refresh token still works, such as 10s, for clients that refresh several times at once (default: not at all)."`

	TrustedProxies []proxyRange `placeholder:"CIDR" help:"Reverse proxies whose X-Forwarded-For is believed."`
	AgentRate      uint         `default:"60" help:"Requests a minute for each agent; 0 is no limit."`
	PublicRate     uint         `default:"300" help:"Requests a minute for public documents from each address; 0 is no limit."`
}

func (f lineFlags) config(localOrigin string) frontdesk.Config {
	config := frontdesk.Config{
		Origin: strings.TrimSuffix(cmp.Or(f.Origin, localOrigin), "/"), Handle: cmp.Or(f.Handle, dmi.DefaultHandle), Name: f.Name,
		Builtins:    &agentline.Builtins{},
		RequireAuth: f.RequireAuth || switchedOn("QLAAS_AGENTLINE_REQUIRE_AUTH") || switchedOn("QLAAS_MCP_REQUIRE_AUTH"),
		OAuth:       frontdesk.OAuthConfig{RefreshGrace: f.RefreshGrace},
		AgentRate:   cmp.Or(int(f.AgentRate), frontdesk.Unlimited),
		PublicRate:  cmp.Or(int(f.PublicRate), frontdesk.Unlimited),
	}
	for _, proxy := range f.TrustedProxies {
		config.TrustedProxies = append(config.TrustedProxies, proxy.Prefix)
	}
	return config
}

// switchedOn reads one of the contract's variables. Only a clear no is off.
func switchedOn(variable string) bool {
	on, err := strconv.ParseBool(cmp.Or(os.Getenv(variable), "0"))
	return on || err != nil
}

// proxyRange is a CIDR range, or one address.
type proxyRange struct{ netip.Prefix }

func (p *proxyRange) UnmarshalText(text []byte) (err error) {
	spelled := strings.TrimSpace(string(text))
	if address, err := netip.ParseAddr(spelled); err == nil {
		spelled = fmt.Sprint(address, "/", address.BitLen())
	}
	if p.Prefix, err = netip.ParsePrefix(spelled); err != nil {
		return fmt.Errorf("%q is not an address or a range such as 10.0.0.0/8", text)
	}
	return nil
}
