package line

import (
	"crypto/ed25519"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/internal/e2e/harness"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// forMachines leaves out the pages for people, and paths that only add a final slash.
var forMachines = regexp.MustCompile(`^/(\.well-known|oauth|agentline|receipts|api/owner)/.*[^/]$`)

func TestTheDescriptionHasTheLinesPathsAndMethods(t *testing.T) {
	t.Parallel()
	d := startDescribed(t)
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	desk, err := frontdesk.New(frontdesk.Config{
		Store: memory.New(), Key: key, Origin: d.URL, Feedback: &frontdesk.FeedbackConfig{},
		Owner: func(*http.Request) (string, bool) { return "", false },
	})
	require.NoError(t, err)

	served := map[string]bool{}
	for _, path := range slices.AppendSeq(desk.Routes(), maps.Keys(d.at("/paths"))) {
		if !forMachines.MatchString(path) {
			continue
		}
		for _, method := range methods {
			response := d.Do(method, strings.NewReplacer("{", "", "}", "").Replace(path), "")
			noSuchRoute := response.Status == http.StatusNotFound && response.Header.Get("Content-Type") != "application/json"
			if response.Status != http.StatusMethodNotAllowed && !noSuchRoute {
				served[method+" "+path] = true
			}
		}
	}
	assert.Equal(t, slices.Sorted(maps.Keys(d.succeeded)), slices.Sorted(maps.Keys(served)))
}

func TestEveryOperationAnswersAsDescribed(t *testing.T) {
	t.Parallel()
	d := startDescribed(t)
	bearer := d.signIn()
	d.callAndDecide(bearer)
	d.changeSettings()
	for operation := range d.succeeded {
		if path, isGet := strings.CutPrefix(operation, "GET "); isGet && !d.succeeded[operation] {
			d.expect(200, "GET", path, "")
		}
	}
	d.expect(200, "DELETE", "/api/owner/grants/"+d.newest("grants"), "")
	d.expect(401, "POST", "/agentline/mcp", rpc("ping", "{}"), bearer...)

	for operation, succeeded := range d.succeeded {
		assert.True(t, succeeded, "%s was never tried", operation)
		if method, path, _ := strings.Cut(operation, " "); strings.HasPrefix(path, "/api/owner/") {
			d.expect(401, method, path, "", "Authorization", "Bearer wrong")
		}
	}
}

// newest returns the first id in one of the owner's lists.
func (d *described) newest(list string) string {
	for _, items := range harness.Decode[map[string][]struct{ ID string }](d.t, d.expect(200, "GET", "/api/owner/"+list, "")) {
		require.NotEmpty(d.t, items)
		return items[0].ID
	}
	return ""
}

func (d *described) signIn() (bearer []string) {
	const callback = "https://agent.example/back"
	asForm := []string{"Content-Type", "application/x-www-form-urlencoded"}
	d.expect(400, "POST", "/oauth/register", `{}`)
	client := harness.Decode[struct{ ClientID string }](d.t, d.expect(201, "POST", "/oauth/register", `{"redirect_uris":["`+callback+`"]}`))
	config := oauth2.Config{ClientID: client.ClientID, RedirectURL: callback, Endpoint: oauth2.Endpoint{AuthURL: "/oauth/authorize"}}
	verifier := oauth2.GenerateVerifier()
	decide := func(verb string) url.Values {
		d.expect(302, "GET", config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), "")
		answer := d.expect(200, "POST", "/api/owner/consents/"+d.newest("consents")+"/"+verb, `{"vendor":"acme"}`)
		redirect, err := url.Parse(harness.Decode[struct{ Redirect string }](d.t, answer).Redirect)
		require.NoError(d.t, err)
		return redirect.Query()
	}
	d.expect(400, "GET", "/oauth/authorize", "")
	decide("deny")
	form := url.Values{
		"grant_type": {"authorization_code"}, "client_id": {client.ClientID}, "redirect_uri": {callback},
		"code": decide("approve")["code"], "code_verifier": {verifier},
	}
	tokens := harness.Decode[struct{ AccessToken string }](d.t, d.expect(200, "POST", "/oauth/token", form.Encode(), asForm...))
	d.expect(401, "POST", "/oauth/token", "grant_type=refresh_token", asForm...)
	d.expect(200, "POST", "/oauth/revoke", "token=unknown", asForm...)
	return []string{"Authorization", "Bearer " + tokens.AccessToken}
}

func (d *described) callAndDecide(bearer []string) {
	code := harness.Decode[struct{ Code string }](d.t, d.expect(200, "POST", "/api/owner/upgrade-codes", `{"callId":"call-1"}`)).Code
	d.expect(200, "POST", "/agentline/a2a", rpc("message/send", `{"message":{
		"parts":[{"data":{"skill":"request_callback","args":{"reason":"Plans","callback":"+15555550100"}}}],
		"metadata":{"upgradeCode":"`+code+`","agent":{"vendor":"acme","name":"Scout","onBehalfOf":"a customer"}}}}`))
	d.expect(202, "POST", "/agentline/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	d.expect(400, "POST", "/agentline/mcp", `{`)
	left := harness.Decode[toolAnswer](d.t, d.expect(200, "POST", "/agentline/mcp", rpc("tools/call", message))).Result.StructuredContent

	for _, verb := range []string{"deny", "approve"} {
		d.expect(200, "POST", "/agentline/mcp", rpc("tools/call", meeting()), bearer...)
		task := "/api/owner/tasks/" + d.newest("tasks?state=working")
		d.expect(200, "POST", task+"/"+verb, `{"reason":"as agreed"}`)
		d.expect(409, "POST", task+"/"+verb, "")
		d.expect(200, "GET", task, "")
	}
	d.expect(200, "GET", "/api/owner/tasks?limit=4", "")
	d.expect(200, "DELETE", "/api/owner/meetings/"+d.newest("meetings"), "")

	d.expect(200, "GET", "/receipts/"+left.Receipts[0], "")
	d.expect(200, "GET", "/receipts/"+left.Receipts[0]+"/proof", "")
	d.expect(404, "GET", "/receipts/rcpt_000000000000", "")
	d.expect(200, "GET", "/receipts/consistency?from=1&to=3", "")
	d.expect(304, "GET", "/.well-known/dmi.json", "", "If-None-Match", d.expect(200, "GET", "/.well-known/dmi.json", "").Header.Get("ETag"))
}

func (d *described) changeSettings() {
	d.expect(200, "PUT", "/api/owner/mandate", `{"propose_meeting":{"default":"DENY","rules":[{"effect":"ALLOW","when":{"tiers":["verified"],"vendors":["acme"],"maxMinutes":30}}]}}`)
	d.expect(200, "PUT", "/api/owner/presence", `{"published":true,"quiet":{"start":"22:00","end":"07:00","timeZone":"Europe/London"}}`)
	d.expect(200, "PUT", "/api/owner/hours", `{"days":[1,2],"start":"10:00","end":"24:00"}`)
	d.expect(200, "PUT", "/api/owner/retention", `{"taskDays":30}`)

	public, _, err := ed25519.GenerateKey(nil)
	require.NoError(d.t, err)
	d.expect(201, "POST", "/api/owner/keys", `{"id":"acme-1","jwk":{"kty":"OKP","crv":"Ed25519","x":"`+base64.RawURLEncoding.EncodeToString(public)+`"}}`)
	d.expect(200, "DELETE", "/api/owner/keys/"+d.newest("keys"), "")

	d.expect(201, "POST", "/api/owner/feedback-keys", `{"scope":"submit"}`)
	d.expect(200, "DELETE", "/api/owner/feedback-keys/"+d.newest("feedback-keys"), "")
}
