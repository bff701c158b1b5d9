package clients

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
	"github.com/frontdesk/frontdesk/receipts"
)

const (
	mcpPath = "/agentline/mcp"
	a2aPath = "/agentline/a2a"

	// Nothing follows a redirect to this.
	callback = "http://127.0.0.1/callback"

	availability = `{"name":"check_availability","arguments":{"durationMin":30}}`
	message      = `{"name":"leave_message","arguments":{"text":"Hello"}}`
)

type line struct {
	*harness.Server
	t testing.TB
}

func start(t testing.TB, args ...string) line {
	return line{harness.Start(t, harness.Options{Args: args}), t}
}

// register returns the settings of a new x/oauth2 client, which has to work out
// for itself how to authenticate.
func (l line) register(name, redirectURI string) *oauth2.Config {
	client := harness.Decode[struct {
		ID string `json:"client_id"`
	}](l.t, l.Do("POST", "/oauth/register", fmt.Sprintf(`{"client_name":%q,"redirect_uris":[%q]}`, name, redirectURI)))
	return &oauth2.Config{
		ClientID: client.ID, RedirectURL: redirectURI, Scopes: []string{"agentline"},
		Endpoint: oauth2.Endpoint{AuthURL: l.URL + "/oauth/authorize", TokenURL: l.URL + "/oauth/token"},
	}
}

// consent opens an authorization URL, approves it as the owner, and returns what
// the client's callback would get.
func (l line) consent(authorizationURL string) url.Values {
	opened := l.Do("GET", strings.TrimPrefix(authorizationURL, l.URL), "")
	require.Equal(l.t, http.StatusFound, opened.Status, "%s", opened.Body)
	id := l.query(opened.Header.Get("Location")).Get("req")
	return l.query(harness.Decode[struct{ Redirect string }](l.t, l.Owner("POST", "/consents/"+id+"/approve", `{"vendor":"acme"}`)).Redirect)
}

func (l line) query(location string) url.Values {
	parsed, err := url.Parse(location)
	require.NoError(l.t, err)
	return parsed.Query()
}

func (l line) code(config *oauth2.Config, options ...oauth2.AuthCodeOption) (code string, verifier oauth2.AuthCodeOption) {
	secret := oauth2.GenerateVerifier()
	return l.consent(config.AuthCodeURL("state", append(options, oauth2.S256ChallengeOption(secret))...)).Get("code"), oauth2.VerifierOption(secret)
}

func (l line) signIn(options ...oauth2.AuthCodeOption) (*oauth2.Config, *oauth2.Token) {
	config := l.register("Scout", callback)
	code, verifier := l.code(config, options...)
	token, err := config.Exchange(l.t.Context(), code, verifier)
	require.NoError(l.t, err)
	return config, token
}

func (l line) refresh(config *oauth2.Config, token *oauth2.Token) (*oauth2.Token, error) {
	return config.TokenSource(l.t.Context(), &oauth2.Token{RefreshToken: token.RefreshToken}).Token()
}

func (l line) revokeOnlyGrant() {
	grants := harness.Decode[struct{ Grants []struct{ ID string } }](l.t, l.Owner("GET", "/grants", "")).Grants
	require.Len(l.t, grants, 1)
	require.Equal(l.t, http.StatusOK, l.Owner("DELETE", "/grants/"+grants[0].ID, "").Status)
}

var lastID atomic.Int64

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, lastID.Add(1), method, params)
}

func bearer(token *oauth2.Token) []string {
	return []string{"Authorization", "Bearer " + token.AccessToken}
}

type outcome struct {
	TaskID, State string
	Receipts      []string
}

func (l line) outcome(response harness.Response) outcome {
	result := harness.Decode[struct {
		Result struct{ StructuredContent outcome }
	}](l.t, response).Result.StructuredContent
	require.NotEmpty(l.t, result.Receipts, "%s", response.Body)
	return result
}

func (l line) call(params string, headers ...string) outcome {
	return l.outcome(l.Do("POST", mcpPath, rpc("tools/call", params), headers...))
}

// caller is who a receipt says that the line dealt with, as "<tier> <id>".
func (l line) caller(receiptID string) string {
	party := harness.Decode[struct{ Receipt receipts.Receipt }](l.t, l.Do("GET", "/receipts/"+receiptID, "")).Receipt.Payload.Counterparty
	return string(party.Tier) + " " + party.ID
}

var asForm = []string{"Content-Type", "application/x-www-form-urlencoded"}

// session signs in through the form, and returns the cookie as a browser sends it
// and, on an http origin, the query that holds the session's key.
func (l line) session() (cookie *http.Cookie, key url.Values) {
	signedIn := l.Do("POST", "/signin", "token="+l.OwnerToken, asForm...)
	cookie, err := http.ParseSetCookie(signedIn.Header.Get("Set-Cookie"))
	require.NoError(l.t, err)
	return &http.Cookie{Name: cookie.Name, Value: cookie.Value}, l.query(signedIn.Header.Get("Location"))
}
