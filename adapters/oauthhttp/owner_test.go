package oauthhttp_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/oauthhttp"
)

func (f *fixture) list(name string) []any {
	return f.do("GET", "/api/owner/"+name, "", asOwner...).json(200)[name].([]any)
}

func TestTheOwnerDecidesConsentsAndRevokesGrants(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	clientID := f.register("Scout")
	denied, approved := "/api/owner/consents/"+f.ask(clientID), "/api/owner/consents/"+f.ask(clientID)
	require.Len(t, f.list("consents"), 2)
	assert.Subset(t, f.list("consents")[0], map[string]any{"clientName": "Scout", "redirectUri": callback})

	f.do("POST", approved+"/approve", "").json(401)
	f.do("POST", approved+"/approve", `{"vendr":"acme"}`, asOwner...).json(400)
	f.do("POST", approved+"/approve", `{"vendor":"acme"}`, asOwner...).json(200)
	f.do("POST", approved+"/deny", "", asOwner...).json(404)
	assert.Contains(t, f.do("POST", denied+"/deny", "", asOwner...).json(200)["redirect"], "error=access_denied")
	assert.Empty(t, f.list("consents"))

	grant := f.list("grants")[0].(map[string]any)
	assert.Subset(t, grant, map[string]any{"clientId": clientID, "vendor": "acme"})
	f.do("DELETE", "/api/owner/grants/"+grant["id"].(string), "", asOwner...).json(200)
	f.do("DELETE", "/api/owner/grants/"+grant["id"].(string), "", asOwner...).json(404)
	assert.Empty(t, f.list("grants"))
}

func TestTheOwnerTrustsAndDropsKeys(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	const key = `{"id":"acme/1","vendor":"acme","jwk":{"kty":"OKP","crv":"Ed25519","use":"sig","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}}`
	f.do("POST", "/api/owner/keys", key).json(401)
	assert.Contains(t, f.do("POST", "/api/owner/keys", strings.Replace(key, "use", "d", 1), asOwner...).json(400)["error"], "private key")
	assert.Contains(t, f.do("POST", "/api/owner/keys", "", asOwner...).json(400)["error"], "jwk")
	trusted := f.do("POST", "/api/owner/keys", key, asOwner...).json(201)
	f.do("POST", "/api/owner/keys", key, asOwner...).json(409)
	assert.Equal(t, []any{trusted}, f.list("keys"))
	f.do("DELETE", "/api/owner/keys/acme%2F1", "", asOwner...).json(200)
	f.do("DELETE", "/api/owner/keys/acme%2F1", "", asOwner...).json(404)
}

func TestOnlyTheOwnersOwnPostDecidesOnTheConsentPage(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{SignInURL: "/login?via=line"})
	page := "/consent?req=" + f.ask(f.register(`<b>Scout</b>\u202e`))

	assert.Equal(t, "/login?via=line&next="+url.QueryEscape(page), f.do("GET", page, "").Header().Get("Location"))
	shown := f.do("GET", page+"&decision=approve", "", asOwner...)
	require.Equal(t, http.StatusOK, shown.Code)
	assert.Contains(t, shown.Body.String(), "&lt;b&gt;Scout")
	assert.NotContains(t, shown.Body.String(), "\u202e")
	assert.Contains(t, shown.Body.String(), callback)
	assert.Contains(t, shown.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'")

	assert.Contains(t, f.do("POST", page, "decision=approve").Header().Get("Location"), "/login")
	assert.Equal(t, 403, f.do("POST", page, "decision=approve", append(asOwner, "Sec-Fetch-Site", "same-site")...).Code)
	assert.Equal(t, 400, f.do("POST", page+"&decision=approve", "", asOwner...).Code)
	assert.Equal(t, 400, f.do("POST", page, "decision=approve&vendor="+strings.Repeat("v", 65), asOwner...).Code)
	require.Len(t, f.list("consents"), 1)

	decided := f.do("POST", page, "decision=approve&vendor=acme", asOwner...)
	assert.Equal(t, http.StatusSeeOther, decided.Code)
	assert.True(t, strings.HasPrefix(decided.Header().Get("Location"), callback+"?code="))
	assert.Subset(t, f.list("grants")[0], map[string]any{"vendor": "acme"})
	assert.Equal(t, 404, f.do("GET", page, "", asOwner...).Code)
	assert.Equal(t, 401, newFixture(t, oauthhttp.Config{}).do("GET", page, "").Code)
}
