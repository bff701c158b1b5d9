package oauthhttp_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/oauthhttp"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func basic(clientID string) []string {
	return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(clientID+":"))}
}

func TestMetadataComesFromTheOrigin(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	server := f.do("GET", "http://elsewhere.example/.well-known/oauth-authorization-server", "").json(200)
	assert.Subset(t, server, map[string]any{
		"issuer": issuer, "token_endpoint": issuer + "/oauth/token", "scopes_supported": []any{"agentline"},
		"authorization_response_iss_parameter_supported": true,
	})
	for suffix, resource := range map[string]string{"": "/agentline/mcp", "/agentline/mcp": "/agentline/mcp", "/agentline/a2a": "/agentline/a2a"} {
		assert.Subset(t, f.do("GET", "/.well-known/oauth-protected-resource"+suffix, "").json(200),
			map[string]any{"resource": issuer + resource, "authorization_servers": []any{issuer}})
	}
}

func TestRegistrationTakesWhatRealClientsSend(t *testing.T) {
	client := newFixture(t, oauthhttp.Config{}).do("POST", "/oauth/register",
		`{"redirect_uris":["cursor://app/cb"],"token_endpoint_auth_method":"client_secret_post","application_type":"native","client_name":null}`).json(201)
	assert.Subset(t, client, map[string]any{"client_name": "Unnamed agent", "token_endpoint_auth_method": "none", "redirect_uris": []any{"cursor://app/cb"}})
	assert.Regexp(t, `^pbk_[\w-]{16}$`, client["client_id"])
	assert.InDelta(t, client["client_id_issued_at"].(float64)*1000, client["created_at"], 1000)
}

func TestTokensByFormJSONAndBasic(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	clientID := f.register("Scout")
	issued := f.do("POST", "/oauth/token", f.redemption(clientID), basic(clientID)...)
	assert.Equal(t, "no-store", issued.Header().Get("Cache-Control"))
	tokens := issued.json(200)
	assert.Subset(t, tokens, map[string]any{"token_type": "Bearer", "expires_in": 3600.0, "scope": "agentline"})

	refresh := func() response {
		return f.do("POST", "/oauth/token", fmt.Sprintf(`{"grant_type":"refresh_token","client_id":%q,"refresh_token":%q}`, clientID, tokens["refresh_token"]), asJSON...)
	}
	tokens = refresh().json(200)
	assert.Empty(t, f.do("POST", "/oauth/revoke", "token=unknown").json(200))
	assert.Empty(t, f.do("POST", "/oauth/revoke", "token="+tokens["refresh_token"].(string)).json(200))
	refresh().refused(400, "invalid_grant", "revoked")
}

func TestEachErrorNamesItsCauseAndRedirectsNowhere(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	clientID := f.register("Scout")
	f.do("POST", "/oauth/register", `{"redirect_uris":["ftp://agent.example"]}`).refused(400, "invalid_redirect_uri", "scheme")
	f.do("POST", "/oauth/register", `{"redirect_uris":"x"}`).refused(400, "invalid_client_metadata", "redirect_uris")
	f.do("POST", "/oauth/register", `{"client_name":"a","client_name":"b"}`).refused(400, "invalid_client_metadata", "duplicate")

	authorize := authorizeURL(clientID)
	f.do("GET", authorizeURL("pbk_nobody"), "").refused(400, "invalid_client", "client_id")
	f.do("GET", strings.Replace(authorize, "agent.example", "evil.example", 1), "").refused(400, "invalid_redirect_uri", "registered")
	f.do("GET", strings.Replace(authorize, "=code", "=token", 1), "").refused(400, "unsupported_response_type", "code")
	f.do("GET", authorize+"&scope=admin", "").refused(400, "invalid_scope", "admin")
	f.do("GET", authorize+"&resource=https://evil.example", "").refused(400, "invalid_target", "resource")
	f.do("GET", authorize+"&state=again", "").refused(400, "invalid_request", "'state' is repeated")
	f.do("GET", authorize+"&x=%", "").refused(400, "invalid_request", "URL-encoded")
	f.do("HEAD", authorize, "").refused(405, "invalid_request", "GET")

	redeem := f.redemption(clientID)
	f.do("POST", "/oauth/token", redeem).refused(401, "invalid_client", "missing")
	f.do("POST", "/oauth/token", redeem, basic("pbk_nobody")...).refused(401, "invalid_client", "registered")
	redeem += "&client_id=" + clientID
	f.do("POST", "/oauth/token", redeem, basic("pbk_nobody")...).refused(400, "invalid_request", "differs")
	f.do("POST", "/oauth/token", redeem+"&code=again").refused(400, "invalid_request", "repeated")
	f.do("POST", "/oauth/token", redeem, "Content-Type", "text/plain").refused(400, "invalid_request", "Content-Type")
	f.do("POST", "/oauth/token", `{"code":"a","code":"b"}`, asJSON...).refused(400, "invalid_request", "duplicate")
	f.do("POST", "/oauth/token", `{"code":["a"]}`, asJSON...).refused(400, "invalid_request", "string")
	f.do("POST", "/oauth/token", "grant_type=password").refused(400, "unsupported_grant_type", "grant_type")
	f.do("POST", "/oauth/revoke", "").refused(400, "invalid_request", "token is missing")

	f.store.fault = storage.ErrUnavailable
	f.do("POST", "/oauth/token", redeem).refused(503, "temporarily_unavailable", "try again")
	f.store.fault = storage.ErrInDoubt
	f.do("POST", "/oauth/token", redeem).refused(500, "server_error", "whether")
	f.store.fault = nil
	f.do("POST", "/oauth/token", redeem).json(200)
}

func FuzzParameters(f *testing.F) {
	f.Add("grant_type=refresh_token&client_id=a&refresh_token=fdrt_")
	f.Add(`{"grant_type":"authorization_code","redirect_uris":["https://agent.example"]}`)
	f.Fuzz(func(t *testing.T, body string) {
		line := newFixture(t, oauthhttp.Config{})
		for _, endpoint := range []string{"register", "token", "revoke"} {
			assert.Less(t, line.do("POST", "/oauth/"+endpoint, body).Code, 500)
			assert.Less(t, line.do("POST", "/oauth/"+endpoint, body, asJSON...).Code, 500)
		}
	})
}

func TestRegistrationAndAuthorizationShareOneRateLimit(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{Limiter: adapters.NewLimiter(2, nil, clocktest.New().Now)})
	clientID := f.register("Scout")
	redeem := f.redemption(clientID)
	limited := f.do("GET", authorizeURL(clientID), "")
	limited.refused(429, "slow_down", "too many")
	assert.Equal(t, "30", limited.Header().Get("Retry-After"))
	f.do("POST", "/oauth/register", "{}").refused(429, "slow_down", "too many")
	f.do("POST", "/oauth/token", redeem, basic(clientID)...).json(200)
}

func TestTokensAndRevocationShareThePublicRateLimit(t *testing.T) {
	clock := clocktest.New()
	f := newFixture(t, oauthhttp.Config{PublicLimiter: adapters.NewLimiter(2, nil, clock.Now)})
	clientID := f.register("Scout")
	redeem := f.redemption(clientID)
	f.do("GET", "/.well-known/oauth-authorization-server", "").json(200)
	f.do("POST", "/oauth/revoke", "token=unknown").json(200)
	f.do("POST", "/oauth/revoke", "token=unknown").refused(429, "slow_down", "too many")
	f.do("POST", "/oauth/token", redeem, basic(clientID)...).refused(429, "slow_down", "too many")
	clock.Advance(30 * time.Second)
	f.do("POST", "/oauth/token", redeem, basic(clientID)...).json(200)
}

func TestUnsetLimitersAreTheDefaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which stops the clock
		f := newFixture(t, oauthhttp.Config{})
		for path, budget := range map[string]int{"/oauth/register": 60, "/oauth/token": 300} {
			for range budget {
				require.Equal(t, 400, f.do("POST", path, "").Code)
			}
			assert.Equal(t, 429, f.do("POST", path, "").Code)
		}
	})
}

func TestCORSIsForClientsAndNotForTheOwner(t *testing.T) {
	f := newFixture(t, oauthhttp.Config{})
	for path, allowed := range map[string]string{
		"/.well-known/oauth-authorization-server": "*", "/.well-known/oauth-protected-resource": "*",
		"/oauth/register": "*", "/oauth/token": "*", "/oauth/revoke": "*",
		"/oauth/authorize": "", "/consent": "", "/api/owner/grants": "",
	} {
		for _, method := range []string{"OPTIONS", "GET", "POST"} {
			assert.Equal(t, allowed, f.do(method, path, "", "Origin", "https://app.example").Header().Get("Access-Control-Allow-Origin"), method+path)
		}
	}
}

func Example() {
	store := memory.New()
	key, _ := receipts.GenerateKey(nil)
	chain, _ := receipts.Open(context.Background(), receipts.Config{Store: store, Key: key})
	server, _ := oauth.New(oauth.Config{Store: store, Chain: chain, Origin: "https://line.example"})
	handler, _ := oauthhttp.New(oauthhttp.Config{OAuth: server, SignInURL: "/login"})

	fmt.Println(adapters.Mount(http.NewServeMux(), handler), handler.Routes()[:2])
	// Output: <nil> [/oauth/register /oauth/token]
}
