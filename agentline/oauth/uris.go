package oauth

import (
	"net/url"
	"slices"
	"strings"

	"github.com/frontdesk/frontdesk/internal/linepath"
	"github.com/frontdesk/frontdesk/internal/origin"
)

const maxURILength = 2000

func (s *Server) checkRedirectURI(uri string) error {
	refuse := func(why string) error { return Errorf(InvalidRedirectURI, "the redirect URI %.100q %s", uri, why) }
	parsed, err := url.Parse(uri)
	switch {
	case len(uri) > maxURILength:
		return Errorf(InvalidRedirectURI, "a redirect URI may have at most %d characters", maxURILength)
	case strings.ContainsFunc(uri, func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }):
		// A browser would go somewhere other than where the owner read that it would.
		return refuse("must be ASCII with no spaces or backslashes")
	case err != nil || !parsed.IsAbs():
		return refuse("is not an absolute URI")
	case strings.Contains(uri, "#"):
		return refuse("must not have a fragment")
	case parsed.User != nil:
		return refuse("must not have a user name")
	case parsed.Scheme == "https":
		if parsed.Hostname() == "" || strings.Contains(parsed.Host, "%") || !strings.Contains(uri, parsed.Host) {
			return refuse("needs a host, written without escapes")
		}
	case parsed.Scheme == "http":
		if !isLoopback(parsed) {
			return refuse("may use http only on localhost, 127.0.0.1 or [::1]")
		}
	case !slices.Contains(s.config.RedirectSchemes, parsed.Scheme):
		return refuse("has a scheme that this line does not accept")
	}
	return nil
}

func isLoopback(u *url.URL) bool {
	return u.Scheme == "http" && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname())
}

// withoutLoopbackPort drops the port that a native client picks at run time
// (RFC 8252 section 7.3), and leaves any other URI as it is.
func withoutLoopbackPort(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || !isLoopback(parsed) {
		return uri
	}
	return strings.Replace(uri, parsed.Host, strings.TrimSuffix(parsed.Host, ":"+parsed.Port()), 1)
}

// redirect adds the answer to the client's URI, and keeps its own query as it is.
func (s *Server) redirect(request consentRecord, name, value string) string {
	answer := url.Values{name: {value}, "iss": {s.issuer}} // RFC 9207
	if request.State != "" {
		answer.Set("state", request.State)
	}
	separator := "?"
	if strings.Contains(request.RedirectURI, "?") {
		separator = "&"
	}
	return request.RedirectURI + separator + answer.Encode()
}

// resource spells an RFC 8707 resource indicator one way. None stays none.
func (s *Server) resource(indicator string) (string, error) {
	if indicator == "" {
		return "", nil
	}
	site, path := strings.TrimSuffix(indicator, "/"), ""
	for _, endpoint := range []string{linepath.MCP, linepath.A2A} {
		if before, found := strings.CutSuffix(site, endpoint); found {
			site, path = before, endpoint
			break
		}
	}
	if named, err := origin.Parse(site); err != nil || named.String() != s.issuer || strings.ContainsAny(site, "?#") {
		return "", Errorf(InvalidTarget, "resource must be %[1]s, %[1]s%[2]s or %[1]s%[3]s", s.issuer, linepath.MCP, linepath.A2A)
	}
	return s.issuer + path, nil
}
