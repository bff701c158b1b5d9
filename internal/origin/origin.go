// Package origin parses the scheme, host and port that a line lives at.
package origin

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// Origin is a web origin, spelled one way: in lower case, with no default port
// and no final slash.
type Origin struct {
	Scheme string
	Host   string // with the port, if any
}

// Parse reads an origin such as "https://shop.example".
func Parse(text string) (Origin, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return Origin{}, fmt.Errorf("the origin %q is not a URL such as https://shop.example", text)
	}
	if u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return Origin{}, fmt.Errorf("the origin %q must end after its host and port: a line owns /.well-known, so it cannot live under a path", text)
	}
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return Origin{Scheme: u.Scheme, Host: strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)}, nil
}

func (o Origin) String() string { return o.Scheme + "://" + o.Host }

// IsLoopback reports whether host, with or without a port, names this machine.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}
