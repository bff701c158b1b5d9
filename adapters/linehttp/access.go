package linehttp

import (
	"errors"
	"net/http"
	"strings"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
)

// The contract's codes for a 401 and a 429, and the ones for the revisions of
// MCP and A2A that give those numbers other meanings.
const (
	codeUnauthorized      = -32001
	codeRateLimited       = -32029
	codeUnauthorizedLater = -31401
	codeRateLimitedLater  = -31429
)

func (h *handler) identify(x *exchange, body []byte) error {
	if h.Authenticator == nil {
		return nil
	}
	identity, err := h.Authenticator.Authenticate(x.r, body, h.Origin+x.path)
	if err == nil || errors.Is(err, agentline.ErrOtherResource) && x.readsOnly(x.request) {
		x.caller.Identity = identity
		return nil
	}
	return err
}

// throttle counts a request against its caller's identity, or else its address.
func (h *handler) throttle(x exchange) *jsonrpc.Error {
	budget := x.caller.Address
	if x.caller.Tier() == agentline.Verified {
		budget = "verified " + x.caller.Identity.ID
	}
	if h.Limiter.Allow(x.w, budget) {
		return nil
	}
	_, code := x.refusalCodes(x)
	return jsonrpc.Errorf(code, "rate limited: wait for Retry-After").WithStatus(http.StatusTooManyRequests)
}

// challenge answers a caller whose credentials failed or, with a nil err, who brought none.
func (h *handler) challenge(x exchange, err error) *jsonrpc.Error {
	if err != nil && !errors.Is(err, agentline.ErrUnauthenticated) {
		return h.failure(x, err)
	}
	var params []string
	if h.OAuth {
		params = append(params, `resource_metadata="`+h.Origin+x.metadataPath+`"`)
	}
	message := "authorization required"
	if err != nil { // RFC 6750 §3.1: no error code for a request without credentials
		params, message = append(params, `error="invalid_token"`), err.Error()
	}
	x.w.Header().Set("WWW-Authenticate", strings.TrimSpace("Bearer "+strings.Join(params, ", ")))
	code, _ := x.refusalCodes(x)
	return jsonrpc.Errorf(code, "%s", message).WithStatus(http.StatusUnauthorized)
}
