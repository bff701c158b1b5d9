package callerauth

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/signed"
)

// byLineSignature checks the DMI line's own scheme: Ed25519 over "<created>.<body>".
func (a *Authenticator) byLineSignature(r *http.Request, body []byte) (none agentline.Identity, err error) {
	key, trusted, err := a.config.Keys.Find(r.Context(), r.Header.Get("Signature-Agent"))
	if !trusted {
		return none, err
	}
	for _, name := range []string{"Signature-Agent", "Signature-Created", "Signature"} {
		if len(r.Header[name]) != 1 {
			return none, refusef("a signed request needs exactly one %s header", name)
		}
	}
	created := r.Header.Get("Signature-Created")
	seconds, err := strconv.ParseUint(created, 10, 40)
	if err != nil {
		return none, refusef("Signature-Created must be whole seconds since 1970")
	}
	value, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(r.Header.Get("Signature"), "="))
	if err != nil {
		return none, refusef("Signature must be base64url")
	}
	return a.config.Keys.Verify(r.Context(), key, signed.Signature{
		Message: slices.Concat([]byte(created+"."), body), Value: value, Created: time.Unix(int64(seconds), 0), CoversBody: true,
	})
}
