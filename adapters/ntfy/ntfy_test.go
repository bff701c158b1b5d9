package ntfy_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/ntfy"
	"github.com/frontdesk/frontdesk/agentline"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(os.Stdout, r.Body) }))
	defer server.Close()

	notifier, _ := ntfy.New(ntfy.Config{URL: server.URL + "/my-desk", ConsoleURL: "https://shop.example/console"})
	_ = notifier.Notify(context.Background(), agentline.Alert{
		Kind: agentline.AlertUrgent, From: "Courier", Tier: agentline.Verified, Summary: "needs you urgently", Text: "This stays private.",
	})
	// Output: {"topic":"my-desk","title":"Urgent call","message":"Verified agent “Courier” needs you urgently","priority":5,"click":"https://shop.example/console"}
}

func TestAStrangersWordsStayInTheMessage(t *testing.T) {
	var got *http.Request
	var body []byte
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		got = r
		body, _ = io.ReadAll(r.Body)
	}))
	defer server.Close()
	notifier, err := ntfy.New(ntfy.Config{URL: server.URL + "/ntfy/desk/", Token: "tk_1", IncludeText: true})
	require.NoError(t, err)
	require.NoError(t, notifier.Notify(t.Context(), agentline.Alert{
		Kind: agentline.AlertMessage, From: "x”\r\nActions: view", Summary: "left a message", Text: "\u202e" + strings.Repeat("😀", 2000),
	}))
	assert.Equal(t, "/ntfy/", got.URL.Path)
	assert.Equal(t, "Bearer tk_1", got.Header.Get("Authorization"))
	assert.Empty(t, got.Header.Get("Actions"))
	assert.Contains(t, string(body), `"Unverified caller “x' Actions: view” left a message\n\n[U+202E]😀`)
	assert.Less(t, len(body), 4096)
}

func TestTheLimitOnATopic(t *testing.T) {
	for length, allowed := range map[int]bool{0: false, 1: true, 64: true, 65: false} {
		if _, err := ntfy.New(ntfy.Config{URL: "https://ntfy.example/" + strings.Repeat("a", length)}); allowed {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "topic of up to 64")
		}
	}
}

func TestTheLimitsOnANameAndAText(t *testing.T) {
	var body []byte
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { body, _ = io.ReadAll(r.Body) }))
	defer server.Close()
	notifier, err := ntfy.New(ntfy.Config{URL: server.URL + "/desk", IncludeText: true})
	require.NoError(t, err)
	for over, cuts := range []int{0, 2} {
		require.NoError(t, notifier.Notify(t.Context(), agentline.Alert{From: strings.Repeat("é", 60+over), Text: strings.Repeat("é", 500+over)}))
		assert.Equal(t, cuts, strings.Count(string(body), "…"))
	}
}
