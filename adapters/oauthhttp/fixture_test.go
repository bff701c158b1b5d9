package oauthhttp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/oauthhttp"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/internal/contracttest"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const (
	issuer   = "https://line.example"
	callback = "https://agent.example/back"
	formType = "application/x-www-form-urlencoded"

	// The pair in RFC 7636 appendix B.
	verifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

var (
	asOwner = []string{"X-Owner", "ada"}
	asJSON  = []string{"Content-Type", "application/json"}
)

// failingStore fails its writes with fault, once that is set.
type failingStore struct {
	storage.Store
	fault error
}

func (s *failingStore) Update(ctx context.Context, locks []string, fn func(storage.Tx) error) error {
	if s.fault != nil {
		return s.fault
	}
	return s.Store.Update(ctx, locks, fn)
}

type fixture struct {
	t     testing.TB
	mux   *http.ServeMux
	store *failingStore
}

func newFixture(t testing.TB, config oauthhttp.Config) *fixture {
	f := &fixture{t: t, mux: http.NewServeMux(), store: &failingStore{Store: memory.New()}}
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	chain, err := receipts.Open(t.Context(), receipts.Config{Store: f.store, Key: key})
	require.NoError(t, err)
	config.OAuth, err = oauth.New(oauth.Config{Store: f.store, Chain: chain, Origin: issuer})
	require.NoError(t, err)
	config.Keys, err = signed.New(signed.Config{Store: f.store, Chain: chain})
	require.NoError(t, err)
	config.Owner = func(r *http.Request) (string, bool) { return "ada", r.Header.Get("X-Owner") == "ada" }
	handler, err := oauthhttp.New(config)
	require.NoError(t, err)
	require.NoError(t, adapters.Mount(f.mux, handler))
	return f
}

type response struct {
	*httptest.ResponseRecorder
	t testing.TB
}

// do sends a body as a form, unless the headers, given as names and values, say otherwise.
// It holds every answer to the contract's schema.
func (f *fixture) do(method, target, body string, headers ...string) response {
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Content-Type", formType)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	f.mux.ServeHTTP(w, r)
	if schema := contractSchema(r, w.Code); schema != "" {
		contracttest.CheckLine(f.t, schema, w.Body.Bytes())
	}
	return response{w, f.t}
}

// contractSchema points to the contract's schema for an answer, if it has one.
func contractSchema(r *http.Request, status int) string {
	const content = "/content/application~1json/schema"
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/oauth/") && (status == 400 || status == 401):
		return "/components/responses/OAuthError" + content
	case path == "/oauth/register" && status == 201:
		return "/paths/~1oauth~1register/post/responses/201" + content
	case status != 200:
	case path == "/oauth/token":
		return "/paths/~1oauth~1token/post/responses/200" + content
	case path == "/.well-known/oauth-authorization-server":
		return "/components/schemas/AuthorizationServerMetadata"
	case strings.HasPrefix(path, "/.well-known/oauth-protected-resource"):
		return "/components/schemas/ProtectedResourceMetadata"
	}
	return ""
}

func (r response) json(status int) (members map[string]any) {
	r.t.Helper()
	require.Equal(r.t, status, r.Code, r.Body.String())
	require.NoError(r.t, json.Unmarshal(r.Body.Bytes(), &members))
	return members
}

func (r response) refused(status int, code, cause string) {
	r.t.Helper()
	answer := r.json(status)
	assert.Equal(r.t, code, answer["error"])
	assert.Contains(r.t, answer["error_description"], cause)
	assert.Empty(r.t, r.Header().Get("Location"))
}

func (f *fixture) parameter(location, name string) string {
	parsed, err := url.Parse(location)
	require.NoError(f.t, err)
	return parsed.Query().Get(name)
}

func (f *fixture) register(name string) string {
	body := `{"client_name":"` + name + `","redirect_uris":["` + callback + `"]}`
	return f.do("POST", "/oauth/register", body, asJSON...).json(201)["client_id"].(string)
}

func authorizeURL(clientID string) string {
	return "/oauth/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {clientID}, "redirect_uri": {callback}, "state": {"s"},
		"code_challenge": {challenge}, "code_challenge_method": {"S256"},
	}.Encode()
}

func (f *fixture) ask(clientID string) (consentID string) {
	opened := f.do("GET", authorizeURL(clientID), "")
	require.Equal(f.t, http.StatusFound, opened.Code, opened.Body.String())
	consentID, ok := strings.CutPrefix(opened.Header().Get("Location"), issuer+"/consent?req=")
	require.True(f.t, ok)
	return consentID
}

// redemption is the form that redeems a new code, without its client_id.
func (f *fixture) redemption(clientID string) string {
	redirect := f.do("POST", "/api/owner/consents/"+f.ask(clientID)+"/approve", "", asOwner...).json(200)["redirect"].(string)
	return url.Values{
		"grant_type": {"authorization_code"}, "code": {f.parameter(redirect, "code")}, "redirect_uri": {callback}, "code_verifier": {verifier},
	}.Encode()
}
