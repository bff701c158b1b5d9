package webhook_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/webhook"
	"github.com/frontdesk/frontdesk/agentline"
)

const secret = "whsec_dGhpcyBzZWNyZXQgaXMgb25seSBhbiBleGFtcGxl"

var alert = agentline.Alert{
	Kind: agentline.AlertMessage, Ref: "task_1", From: "a\r\nb", Tier: agentline.Declared, Summary: "left a message", Text: "hi\x1b[2J",
	At: time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC),
}

func Example() {
	verifier, _ := standardwebhooks.NewWebhook(secret)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Printf("%s\nsignature error: %v\n", body, verifier.Verify(body, r.Header))
	}))
	defer receiver.Close()

	notifier, _ := webhook.New(webhook.Config{URL: receiver.URL, Secret: secret, ConsoleURL: "https://shop.example/console"})
	_ = notifier.Notify(context.Background(), alert)
	// Output:
	// {"type":"alert.message","timestamp":"2027-03-01T08:00:00Z","data":{"headline":"Unverified caller “a b” left a message","ref":"task_1","from":"a b","tier":"declared","text":"hi[U+001B][2J","url":"https://shop.example/console/inbox"}}
	// signature error: <nil>
}

func TestOnlyA2xxIsADeliveryAndRetriesKeepTheirID(t *testing.T) {
	statuses := []int{http.StatusInternalServerError, http.StatusFound, http.StatusNoContent}
	var ids []string
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		ids = append(ids, r.Header.Get("Webhook-Id"))
		w.WriteHeader(statuses[len(ids)-1])
	}))
	notifier, err := webhook.New(webhook.Config{URL: receiver.URL + "/hidden", Secret: secret})
	require.NoError(t, err)
	assert.ErrorContains(t, notifier.Notify(t.Context(), alert), "500")
	assert.ErrorContains(t, notifier.Notify(t.Context(), alert), "302")
	assert.NoError(t, notifier.Notify(t.Context(), alert))
	assert.Equal(t, []string{ids[0], ids[0], ids[0]}, ids)

	receiver.Close()
	err = notifier.Notify(t.Context(), alert)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "hidden")
}

func TestABadConfigIsRefused(t *testing.T) {
	_, err := webhook.New(webhook.Config{URL: "hooks.example", Secret: secret})
	assert.ErrorContains(t, err, "https://")
	_, err = webhook.New(webhook.Config{URL: "https://hooks.example"})
	assert.ErrorContains(t, err, "secret")
}
