package clients

import (
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
	"github.com/frontdesk/frontdesk/internal/pgtest"
)

// race sends one request 16 times at once, spread over the replicas, and counts the statuses.
func race(replicas []line, path, body string, headers ...string) map[int]int {
	var group sync.WaitGroup
	var mu sync.Mutex
	statuses := map[int]int{}
	for i := range 16 {
		group.Go(func() {
			response, _ := replicas[i%len(replicas)].Try("POST", path, body, headers...) // a failure counts as status 0
			mu.Lock()
			defer mu.Unlock()
			statuses[response.Status]++
		})
	}
	group.Wait()
	return statuses
}

func TestReplicasAgreeOnWhatIsSpentAndRevoked(t *testing.T) {
	t.Parallel()
	database := pgtest.DSN(t)
	first := start(t, "--db", database)
	second := line{harness.Start(t, harness.Options{Args: []string{"--db", database, "--origin", first.URL}, Data: first.Data, OwnerToken: first.OwnerToken}), t}
	replicas := []line{first, second}

	_, token := first.signIn()
	second.call(message, bearer(token)...)
	first.revokeOnlyGrant()
	assert.Equal(t, http.StatusUnauthorized, second.Do("POST", mcpPath, rpc("ping", "{}"), bearer(token)...).Status)

	config := first.register("Scout", callback)
	private, _ := second.trustKey("acme-1")
	for range 5 {
		verifier := oauth2.GenerateVerifier()
		code := first.consent(config.AuthCodeURL("", oauth2.S256ChallengeOption(verifier))).Get("code")
		form := url.Values{"grant_type": {"authorization_code"}, "client_id": {config.ClientID}, "code": {code}, "redirect_uri": {callback}, "code_verifier": {verifier}}
		assert.Equal(t, map[int]int{200: 1, 400: 15}, race(replicas, "/oauth/token", form.Encode(), asForm...))

		body := rpc("tools/call", message)
		assert.Equal(t, map[int]int{200: 1, 401: 15}, race(replicas, mcpPath, body, signLine("acme-1", private, body)...))
	}

	session, key := first.session()
	cookie := []string{"Cookie", session.String()}
	require.Equal(t, http.StatusOK, second.Do("GET", "/api/owner/keys?"+key.Encode(), "", cookie...).Status)
	second.Do("POST", "/signout?"+key.Encode(), "", cookie...)
	assert.Equal(t, http.StatusUnauthorized, first.Do("GET", "/api/owner/keys?"+key.Encode(), "", cookie...).Status)
}
