package durability

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
	"github.com/frontdesk/frontdesk/receipts"
)

const (
	mcpPath         = "/agentline/mcp"
	submissionsPath = "/api/v1/submissions"

	ownerToken  = "an-owner-token-that-only-these-tests-use"
	feedbackKey = "a-feedback-key-that-only-these-tests-use"
)

var (
	asOwner = []string{"Authorization", "Bearer " + ownerToken}
	asAdmin = []string{"Authorization", "Bearer " + feedbackKey}
)

type line struct {
	*harness.Server
	t *testing.T
}

// start serves from data, or from a new folder if that is empty.
func start(t *testing.T, data string, args ...string) line {
	return line{harness.Start(t, harness.Options{
		Args: args, Data: data, OwnerToken: ownerToken, Env: []string{"FRONTDESK_FEEDBACK_KEY=" + feedbackKey},
	}), t}
}

// command runs the frontdesk command to its end.
func command(t *testing.T, args ...string) (output string, err error) {
	printed, err := harness.Command(t, args...).CombinedOutput()
	return string(printed), err
}

func toolCall(skill, arguments, meta string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{%s}}}`, skill, arguments, meta)
}

func leaveMessage(text string) string {
	return toolCall("leave_message", fmt.Sprintf(`{"text":%q}`, text), "")
}

func report(key string) string {
	return fmt.Sprintf(`{"kind":"friction","key":%q,"summary":"about %[1]s","project":"shop","payload":{"category":"tooling"}}`, key)
}

type task struct {
	ID, TaskID, State string
	Receipts          []string
}

type toolResult struct {
	Result struct{ StructuredContent task }
}

type submission struct {
	ID           int64
	Key, Verdict string
}

func (l line) call(body string, headers ...string) task {
	response := l.Do("POST", mcpPath, body, headers...)
	result := harness.Decode[toolResult](l.t, response).Result.StructuredContent
	require.NotEmpty(l.t, result.Receipts, "%s", response.Body)
	return result
}

func decode[T any](t *testing.T, data []byte) (value T) {
	return harness.Decode[T](t, harness.Response{Body: data})
}

// list reads every page of one of the owner's lists.
func list[T any](l line, name string) (all []T) {
	for cursor := ""; ; {
		page := harness.Decode[map[string]jsontext.Value](l.t, l.Owner("GET", "/"+name+"?limit=500&cursor="+url.QueryEscape(cursor), ""))
		all = append(all, decode[[]T](l.t, page[name])...)
		if page["nextCursor"] == nil {
			return all
		}
		require.NoError(l.t, json.Unmarshal(page["nextCursor"], &cursor))
	}
}

// chain verifies the whole chain, and returns its receipts in order.
func (l line) chain() (payloads []receipts.Payload) {
	keys := harness.Decode[receipts.JWKS](l.t, l.Do("GET", "/.well-known/playbakk/receipt-key.json", ""))
	export := l.Owner("GET", "/receipts", "")
	require.Equal(l.t, http.StatusOK, export.Status)
	_, err := receipts.VerifyExport(l.t.Context(), bytes.NewReader(export.Body), receipts.ExportCheck{Keys: keys})
	require.NoError(l.t, err)
	for text := range bytes.Lines(export.Body) {
		payloads = append(payloads, decode[receipts.Receipt](l.t, text).Payload)
	}
	return payloads
}

// submissions reads the feedback export, without its header and trailer.
func (l line) submissions() (rows []submission) {
	export := l.Do("GET", "/api/v1/export", "", asAdmin...)
	require.Contains(l.t, string(export.Body), `"export_complete":true`)
	lines := slices.Collect(bytes.Lines(export.Body))
	for _, text := range lines[1 : len(lines)-1] {
		rows = append(rows, decode[submission](l.t, text))
	}
	return rows
}
