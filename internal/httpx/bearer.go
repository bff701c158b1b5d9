package httpx

import (
	"net/http"
	"strings"
)

// Bearer returns the token in a request's Authorization header, and whether the
// header has that scheme. The token may be empty.
func Bearer(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", false
	}
	return strings.TrimSpace(token), true
}
