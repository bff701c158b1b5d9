package oauthhttp_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/adapters/oauthhttp"
	"github.com/frontdesk/frontdesk/storage"
)

func TestLimitsOfABody(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	clientID := f.register("Scout")
	for _, c := range []struct {
		path, body, filler string
		limit, ok, refused int
		cause              string
	}{
		{"/oauth/register", `{"redirect_uris":["` + callback + `"]}`, " ", 64 << 10, 201, 413, "too large"},
		{"/oauth/token", f.redemption(clientID) + "&client_id=" + clientID + "&x=", "x", 64 << 10, 200, 413, "too large"},
		{"/oauth/revoke", "token=", "x", 64 << 10, 200, 413, "too large"},
		{"/consent?req=" + f.ask(clientID), "decision=deny&x=", "x", 64 << 10, 303, 400, "64 KiB"},
		{"/api/owner/consents/" + f.ask(clientID) + "/deny", "{}", " ", 256 << 10, 200, 413, "too large"},
	} {
		body := c.body + strings.Repeat(c.filler, c.limit-len(c.body))
		refused := f.do("POST", c.path, body+c.filler, asOwner...)
		assert.Equal(t, c.refused, refused.Code, c.path)
		assert.Contains(t, refused.Body.String(), c.cause, c.path)
		assert.Equal(t, c.ok, f.do("POST", c.path, body, asOwner...).Code, c.path)
	}
}

func TestLimitOfNesting(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	registration := func(depth int) string { return `{"redirect_uris":["` + callback + `"],"x":` + nested(depth-1) + `}` }
	f.do("POST", "/oauth/register", registration(65)).refused(400, "invalid_client_metadata", "nested")
	f.do("POST", "/oauth/register", registration(64)).json(201)

	key := func(depth int) string {
		return `{"jwk":{"kty":"OKP","crv":"Ed25519","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo","y":` + nested(depth-2) + `}}`
	}
	assert.Contains(t, f.do("POST", "/api/owner/keys", key(65), asOwner...).json(400)["error"], "nested")
	f.do("POST", "/api/owner/keys", key(64), asOwner...).json(201)
}

func TestLimitOfAPageOfTheOwnersLists(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	for limit, status := range map[int]int{0: 400, 1: 200, storage.MaxPageSize: 200, storage.MaxPageSize + 1: 400} {
		answer := f.do("GET", fmt.Sprint("/api/owner/grants?limit=", limit), "", asOwner...).json(status)
		if status == http.StatusBadRequest {
			assert.Contains(t, answer["error"], "limit must be")
		}
	}
}
