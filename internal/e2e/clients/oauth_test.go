package clients

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

func TestXOAuth2SignsInRefreshesAndIsShutOut(t *testing.T) {
	t.Parallel()
	l := start(t)
	config, token := l.signIn()
	l.Kill()
	l.Restart()
	token, err := l.refresh(config, token)
	require.NoError(t, err)
	assert.Equal(t, "verified oauth:"+config.ClientID, l.caller(l.call(availability, bearer(token)...).Receipts[0]))
	waiting := l.call(`{"name":"urgent_patch_through","arguments":{"reason":"Fire"}}`, bearer(token)...)

	l.revokeOnlyGrant()
	refused := l.Do("POST", mcpPath, rpc("tools/call", message), bearer(token)...)
	assert.Equal(t, http.StatusUnauthorized, refused.Status)
	assert.Equal(t, `Bearer resource_metadata="`+l.URL+`/.well-known/oauth-protected-resource", error="invalid_token"`, refused.Header.Get("WWW-Authenticate"))
	_, err = l.refresh(config, token)
	assert.ErrorContains(t, err, "invalid_grant")
	assert.Contains(t, string(l.Owner("POST", "/tasks/"+waiting.TaskID+"/approve", "").Body), "rejected", "a revoked caller's task no longer runs")
}

func TestAtMostOneOfSixteenRedemptionsSucceeds(t *testing.T) {
	t.Parallel()
	l := start(t)
	config := l.register("Scout", callback)
	for range 10 {
		code, verifier := l.code(config)
		var group sync.WaitGroup
		var successes atomic.Int32
		for range 16 {
			group.Go(func() {
				if _, err := config.Exchange(t.Context(), code, verifier); err == nil {
					successes.Add(1)
				}
			})
		}
		group.Wait()
		assert.EqualValues(t, 1, successes.Load())
	}
}

func TestATokenActsOnlyAtItsEndpointAndReadsOnlyItsTasks(t *testing.T) {
	t.Parallel()
	l := start(t)
	_, forMCP := l.signIn(oauth2.SetAuthURLParam("resource", l.URL+mcpPath))
	_, forA2A := l.signIn(oauth2.SetAuthURLParam("resource", l.URL+a2aPath))
	task := `{"id":"` + l.call(`{"name":"urgent_patch_through","arguments":{"reason":"Fire"}}`, bearer(forMCP)...).TaskID + `"}`
	send := rpc("message/send", `{"message":{"parts":[{"text":"Hello"}]}}`)

	assert.Equal(t, http.StatusUnauthorized, l.Do("POST", a2aPath, send, bearer(forMCP)...).Status)
	assert.Equal(t, http.StatusUnauthorized, l.Do("POST", a2aPath, rpc("tasks/cancel", task), bearer(forMCP)...).Status)
	assert.Equal(t, http.StatusUnauthorized, l.Do("POST", mcpPath, rpc("tools/call", message), bearer(forA2A)...).Status)
	assert.Equal(t, http.StatusUnauthorized, l.Do("GET", "/api/owner/tasks", "", bearer(forMCP)...).Status)
	assert.Contains(t, string(l.Do("POST", a2aPath, send, bearer(forA2A)...).Body), "completed")

	assert.Contains(t, string(l.Do("POST", a2aPath, rpc("tasks/get", task), bearer(forMCP)...).Body), "input-required")
	assert.Contains(t, string(l.Do("POST", a2aPath, rpc("tasks/get", task), bearer(forA2A)...).Body), "task not found")
	assert.Contains(t, string(l.Do("POST", a2aPath, rpc("tasks/get", task)).Body), "task not found")
}

// served sends a burst of eight pings, and counts those that were not limited.
func (l line) served(headers ...string) (count int) {
	for range 8 {
		if l.Do("POST", mcpPath, rpc("ping", "{}"), headers...).Status == http.StatusOK {
			count++
		}
	}
	return count
}

func TestVerifiedCallersBehindOneProxyHaveTheirOwnLimits(t *testing.T) {
	t.Parallel()
	l := start(t, "--agent-rate", "4", "--trusted-proxies", "127.0.0.1/32")
	_, first := l.signIn()
	_, second := l.signIn()
	assert.Zero(t, l.served(), "registering and authorizing drew on the address's budget")
	office := []string{"X-Forwarded-For", "192.0.2.1"}
	assert.Equal(t, 4, l.served(office...))
	assert.Equal(t, 4, l.served(slices.Concat(office, bearer(first))...))
	assert.Equal(t, 4, l.served(slices.Concat(office, bearer(second))...))
	assert.Zero(t, l.served("X-Forwarded-For", "192.0.2.99, 192.0.2.1"), "only the proxy's own entry counts")
}

func TestAForgedForwardedForChangesNothing(t *testing.T) {
	t.Parallel()
	l := start(t, "--agent-rate", "4")
	assert.Equal(t, 4, l.served("X-Forwarded-For", "192.0.2.1"))
	assert.Zero(t, l.served("X-Forwarded-For", "192.0.2.2"))
	assert.Equal(t, http.StatusTooManyRequests, l.Do("POST", "/oauth/register", "{}", "X-Forwarded-For", "192.0.2.3").Status)
}

func TestNoSecretIsInTheDatabaseOrTheLogs(t *testing.T) {
	t.Parallel()
	l := start(t)
	config := l.register("Scout", callback)
	code, verifier := l.code(config)
	first, err := config.Exchange(t.Context(), code, verifier)
	require.NoError(t, err)
	second, err := l.refresh(config, first)
	require.NoError(t, err)
	l.call(message, bearer(second)...)
	_, err = l.refresh(config, first)
	require.Error(t, err)
	session, key := l.session()
	harness.Decode[struct{}](t, l.Do("GET", "/api/owner/grants?"+key.Encode(), "", "Cookie", session.String()))
	l.Kill() // leaves the write-ahead log as it is

	written := l.Logs()
	files, err := filepath.Glob(filepath.Join(l.Data, "*"))
	require.NoError(t, err)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		written += string(content)
	}
	require.True(t, strings.Contains(written, config.ClientID), "the search sees what was stored")
	for _, secret := range []string{code, first.AccessToken, first.RefreshToken, second.AccessToken, second.RefreshToken, l.OwnerToken, session.Value, key.Get("frontdesk-key")} {
		assert.False(t, strings.Contains(written, secret[len(secret)-20:]), secret)
	}
}
