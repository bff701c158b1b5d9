package feedbackclient_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/feedbackclient"
	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func emptyInbox() http.Handler {
	inbox := must(feedback.New(feedback.Config{Store: memory.New(), AdminKey: "secret"}))
	return must(feedbackhttp.New(feedbackhttp.Config{Inbox: inbox, Prefix: "/inbox"}))
}

func clientOf(t *testing.T, handler http.Handler) *feedbackclient.Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return must(feedbackclient.New(feedbackclient.Config{URL: server.URL + "/inbox/", Key: "secret\n"}))
}

func Example() {
	server := httptest.NewServer(emptyInbox())
	defer server.Close()

	client := must(feedbackclient.New(feedbackclient.Config{URL: server.URL + "/inbox", Key: "secret"}))
	filed := must(client.Submit(context.Background(), []byte(`{"kind":"friction","summary":"make test is gone"}`)))
	marked := must(client.MarkAll(context.Background(), []int64{filed.Submission.ID}, feedback.Mark{Verdict: new("fixed")}))
	fmt.Println(filed.Created, marked.Updated)
	// Output: true [1]
}

func TestListSendsEveryFilter(t *testing.T) {
	client, ctx := clientOf(t, emptyInbox()), t.Context()
	filed := must(client.Submit(ctx, []byte(`{"kind":"friction","key":"a&b","summary":"s+t","machine":"m","model":"o","project":"p","harness":"h",
		"category":"c","fix_status":"none","n":1.0,"context":{"origin":"agent"},"occurred_at":"2020-01-01T00:00:00.5Z"}`))).Submission
	must(client.MarkAll(ctx, []int64{1}, feedback.Mark{Verdict: new("fixed")}))
	page := must(client.List(ctx, feedback.Query{BeforeID: 2, Limit: 1, WithPayload: true, Filter: feedback.Filter{
		Kind: "friction", ExcludeKinds: []string{"x"}, SchemaVersion: 1, Key: "a&b", Machine: "m", Model: "o", Project: "p", Harness: "h", Category: "c",
		FixStatus: "none", Origin: "agent", Verdict: "fixed", Processed: new(true), Redacted: new(false), ContentHash: filed.ContentHash,
		Since: filed.OccurredAt, Until: new(filed.OccurredAt.In(time.FixedZone("", 3600))), OnOccurredAt: true, Search: "S+T",
	}}))
	require.Len(t, page.Submissions, 1)
	assert.Contains(t, string(page.Submissions[0].Payload), `"n":1.0`)

	_, err := client.List(ctx, feedback.Query{Limit: 501})
	assert.ErrorIs(t, err, feedback.Invalid)
}

func TestImportSplitsAnExportAndChecksItFirst(t *testing.T) {
	from, to, ctx := clientOf(t, emptyInbox()), clientOf(t, emptyInbox()), t.Context()
	for n := range 5 {
		must(from.Submit(ctx, fmt.Appendf(nil, `{"key":"k%d","text":"%s"}`, n, strings.Repeat("a", 900<<10))))
	}
	var export bytes.Buffer
	assert.Equal(t, 5, must(from.Export(ctx, &export, feedback.ExportQuery{})))

	_, err := to.Import(ctx, strings.NewReader(strings.Replace(export.String(), `"k4"`, `"k5"`, 1)), nil)
	require.ErrorContains(t, err, "line 7: records were changed")
	assert.EqualValues(t, 1, must(to.Submit(ctx, []byte(`{"key":"k4"}`))).Submission.ID, "nothing was written")

	var progress []int
	result := must(to.Import(ctx, bytes.NewReader(export.Bytes()), func(sent, total int) { progress = append(progress, sent, total) }))
	assert.Equal(t, []int{2, 5, 4, 5, 5, 5}, progress)
	assert.Equal(t, "4 1 2 5", fmt.Sprint(result.Imported, result.Skipped, result.FirstID, result.LastID))
	assert.Equal(t, []int{6, 5}, []int{result.Conflicts[0].Line, result.Warnings[len(result.Warnings)-1].Line})
}

func TestWhatIsNoInboxIsAnError(t *testing.T) {
	answering := func(body string) *feedbackclient.Client {
		return clientOf(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
	}
	for _, body := range []string{"<html>", "{}"} {
		_, err := answering(body).Submit(t.Context(), []byte("{}"))
		assert.ErrorContains(t, err, "is this a feedback inbox?")
	}
	_, err := answering("{\"export_format\":2}\n{\"id\":1}\n").Export(t.Context(), io.Discard, feedback.ExportQuery{})
	require.ErrorContains(t, err, "cut short")
	_, err = clientOf(t, http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect)).List(t.Context(), feedback.Query{})
	require.ErrorContains(t, err, `redirects to "/elsewhere"`)
	_, err = feedbackclient.New(feedbackclient.Config{URL: "localhost:8787"})
	assert.ErrorContains(t, err, "must look like")
}
