// Package origin parses the scheme, host and port that a line lives at.
package origin

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Origin is a web origin, spelled as a browser sends it: in lower case, with no
// default port and no final slash.
type Origin struct {
	Scheme string
	Host   string // with the port, if any
}

var hostName = regexp.MustCompile(`^([\w.-]+|\[[[:xdigit:]:.]+\])$`)

// Parse reads an origin such as "https://shop.example".
func Parse(text string) (Origin, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return Origin{}, fmt.Errorf("the origin %q is not a URL such as https://shop.example", text)
	}
	if u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return Origin{}, fmt.Errorf("the origin %q must end after its host and port: a line owns /.well-known, so it cannot live under a path", text)
	}
	name := strings.TrimSuffix(u.Host, ":"+u.Port())
	if !hostName.MatchString(name) {
		return Origin{}, fmt.Errorf("the origin %q must have an IP address or a host name in ASCII; write an international name in its xn-- form", text)
	}
	usual := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usual), 10, 16)
	if err != nil {
		return Origin{}, fmt.Errorf("the origin %q must have a port of at most 65535", text)
	}
	return Origin{Scheme: u.Scheme, Host: strings.TrimSuffix(fmt.Sprintf("%s:%d", strings.ToLower(name), port), ":"+usual)}, nil
}

func (o Origin) String() string { return o.Scheme + "://" + o.Host }

// IsLoopback reports whether host, with or without a port, names this machine.
func IsLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}
