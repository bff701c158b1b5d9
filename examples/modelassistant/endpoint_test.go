package modelassistant_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/examples/modelassistant"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
)

// chunks answers with one event for each choice, as chat completions do.
func chunks(choices ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, choice := range choices {
			fmt.Fprintf(w, `data: {"id":"c1","object":"chat.completion.chunk","model":"small","choices":[{"index":0,%s}]}`+"\n\n", choice)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func text(content string) string {
	return fmt.Sprintf(`"delta":{"role":"assistant","content":%s}`, waypoint.Value(content))
}

func finish(reason string) string { return `"delta":{},"finish_reason":"` + reason + `"` }

func says(content string) http.HandlerFunc {
	return chunks(text(content[:len(content)/2]), text(content[len(content)/2:]), finish("stop"))
}

func calls(tool, arguments string) http.HandlerFunc {
	more := func(part string) string {
		return fmt.Sprintf(`"delta":{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}`, waypoint.Value(part))
	}
	return chunks(`"delta":{"role":"assistant","tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"`+tool+`"}}]}`,
		more(arguments[:len(arguments)/2]), more(arguments[len(arguments)/2:]), finish("tool_calls"))
}

// A fixture is a real host whose assistant talks to a local endpoint with scripted answers.
type fixture struct {
	t        *testing.T
	host     *waypoint.Host
	user     waypoint.Session
	chat     string
	listed   string   // what the business API answers to a read
	requests []string // that the endpoint got
	log      bytes.Buffer
}

func newFixture(t *testing.T, answers ...http.HandlerFunc) *fixture {
	f := &fixture{t: t, listed: `[{"id":"mug","price":18,"cost":"secret-cost"}]`}
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "/v1/chat/completions Bearer test-key", r.URL.Path+" "+r.Header.Get("Authorization"))
		f.requests = append(f.requests, string(body))
		answers[min(len(f.requests), len(answers))-1](w, r)
	}))
	t.Cleanup(endpoint.Close)
	client := openai.NewClient(option.WithBaseURL(endpoint.URL+"/v1"), option.WithAPIKey("test-key"), option.WithMaxRetries(0))

	fields := map[string]waypoint.Tier{"id": waypoint.Low, "price": waypoint.Low, "cost": waypoint.Sensitive, "iban": waypoint.HumanOnly}
	var err error
	f.host, err = waypoint.New(waypoint.Config{
		Store: memory.New(), Logger: slog.New(slog.NewTextHandler(&f.log, nil)),
		Assistant: modelassistant.Assistant{Client: client, Model: "small"},
		Manifest: []waypoint.Operation{
			{ID: "list", Kind: waypoint.KindRead, Method: "GET", Path: "/items", Resource: "items", Permission: "any", Fields: fields, Returns: []string{"id", "price", "cost"}},
			{ID: "update", Kind: waypoint.KindUpdate, Method: "PATCH", Path: "/items/{id}", Resource: "items", Permission: "any", Fields: fields},
		},
		Permit: func(context.Context, string, string) (bool, error) { return true, nil },
		Rows: func(context.Context, string, string, []string) (waypoint.Rows, error) {
			mug := waypoint.Values{"price": waypoint.Value(18), "cost": waypoint.Value("secret-cost")}
			return waypoint.Rows{Values: map[string]waypoint.Values{"mug": mug}, Versions: map[string]string{"mug": "v1"}}, nil
		},
		Send: func(_ context.Context, _ string, request waypoint.Request) (waypoint.Response, error) {
			assert.Equal(t, "GET", request.Method, "nothing is written without a confirmation")
			return waypoint.Response{Status: http.StatusOK, Body: []byte(f.listed)}, nil
		},
	})
	require.NoError(t, err)
	f.user = f.host.Session("ada")
	f.open(waypoint.FormContext{})
	return f
}

func (f *fixture) open(form waypoint.FormContext) {
	created, _, err := f.user.Create(f.t.Context(), waypoint.CreateConversation{Protocol: "1.1", Title: "Test", FormContext: form, ClientCreationID: rand.Text()})
	require.NoError(f.t, err)
	f.chat = created.ID
}

func (f *fixture) ask(content string) waypoint.Message {
	_, err := f.user.Post(f.t.Context(), f.chat, waypoint.ReplyMessage{ClientMessageID: rand.Text(), Content: content})
	require.NoError(f.t, err)
	return f.answer()
}

func (f *fixture) answer() waypoint.Message {
	require.NoError(f.t, f.host.Sweep(f.t.Context()))
	return f.lastMessage()
}

func (f *fixture) lastMessage() waypoint.Message {
	conversation, err := f.user.Conversation(f.t.Context(), f.chat)
	require.NoError(f.t, err)
	return conversation.Messages[len(conversation.Messages)-1]
}

func (f *fixture) reply(members string) {
	_, err := f.user.Reply(f.t.Context(), f.chat, []byte(`{"protocol":"1.1","clientReplyId":"r",`+members+`}`))
	assert.NoError(f.t, err)
}

func (f *fixture) allSent() string { return strings.Join(f.requests, "\n") }
