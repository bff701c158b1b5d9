// Package hosttest is what the Waypoint host's tests share: a client that holds every
// answer to the protocol's schema, and the stores to run on.
package hosttest

import (
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/waypoint"
)

// Object is a JSON object written out in a test.
type Object = map[string]any

// Client makes requests of one host, with fixed headers.
type Client struct {
	T      testing.TB
	URL    string
	Header map[string]string

	Transport http.RoundTripper // nil is the default
}

// With returns the client with more headers, given as names and values.
func (c Client) With(pairs ...string) Client {
	header := map[string]string{}
	maps.Copy(header, c.Header)
	for i := 0; i < len(pairs); i += 2 {
		header[pairs[i]] = pairs[i+1]
	}
	c.Header = header
	return c
}

// Agree negotiates with an offer and returns the client under that agreement.
func (c Client) Agree(capabilities ...string) Client {
	c.T.Helper()
	offer := Object{"protocol": "1.0", "supported": []string{"1.1", "1.0"}, "offer": Object{"capabilities": capabilities}}
	return c.With("Waypoint-Agreement", As[waypoint.Negotiated](c.Post("/negotiate", offer)).AgreementID)
}

// Answer is a whole response.
type Answer struct {
	t      testing.TB
	Status int
	Header http.Header
	Body   string
}

func (c Client) request(method, path string, body any) *http.Request {
	text, raw := body.(string)
	if !raw && body != nil {
		text = string(waypoint.Value(body))
	}
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(text))
	require.NoError(c.T, err)
	for name, value := range c.Header {
		request.Header.Set(name, value)
	}
	return request
}

// Do sends body, as it is if it is a string and otherwise as JSON.
func (c Client) Do(method, path string, body any) Answer {
	c.T.Helper()
	response, err := (&http.Client{Transport: c.Transport}).Do(c.request(method, path, body))
	require.NoError(c.T, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	require.NoError(c.T, err)
	if !strings.Contains(path, "/items") && !strings.Contains(path, "/__conformance") {
		require.Equal(c.T, "application/json", response.Header.Get("Content-Type"))
		require.Equal(c.T, "no-store", response.Header.Get("Cache-Control"))
		checkAnswer(c.T, method, path, response.StatusCode, data)
	}
	return Answer{c.T, response.StatusCode, response.Header, string(data)}
}

// Get reads path.
func (c Client) Get(path string) Answer {
	c.T.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post sends body to path.
func (c Client) Post(path string, body any) Answer {
	c.T.Helper()
	return c.Do(http.MethodPost, path, body)
}

// OK requires a success.
func (a Answer) OK() Answer {
	a.t.Helper()
	require.Less(a.t, a.Status, 300, a.Body)
	return a
}

// As requires a success and decodes it.
func As[T any](a Answer) (value T) {
	a.t.Helper()
	require.NoError(a.t, json.Unmarshal([]byte(a.OK().Body), &value), a.Body)
	return value
}

// Refused requires a problem. want is its code, id and any confirmation reason, joined by slashes.
func (a Answer) Refused(status int, want string) waypoint.Problem {
	a.t.Helper()
	var problem waypoint.Problem
	require.NoError(a.t, json.Unmarshal([]byte(a.Body), &problem), a.Body)
	got := strings.TrimSuffix(string(problem.Code)+"/"+problem.ID+"/"+problem.Confirmation.Reason, "/")
	require.Equal(a.t, want, got, a.Body)
	require.Equal(a.t, status, a.Status, a.Body)
	return problem
}

// Start makes a conversation and returns its path.
func (c Client) Start() string {
	c.T.Helper()
	return "/conversations/" + As[waypoint.Conversation](c.Post("/conversations", Object{"protocol": "1.0", "title": "Test"})).ID
}

// Messages reads a conversation.
func (c Client) Messages(conversation string) []waypoint.Message {
	c.T.Helper()
	return As[waypoint.Conversation](c.Get(conversation)).Messages
}

// Last returns a conversation's newest message.
func (c Client) Last(conversation string) waypoint.Message {
	c.T.Helper()
	messages := c.Messages(conversation)
	require.NotEmpty(c.T, messages)
	return messages[len(messages)-1]
}

// Say posts a message whose id is also its content.
func (c Client) Say(conversation, id string) Answer {
	c.T.Helper()
	return c.Post(conversation+"/messages", Object{"protocol": "1.0", "clientMessageId": id, "content": id})
}

// Reply posts a reply of some kind.
func (c Client) Reply(conversation, kind, id string, members Object) Answer {
	c.T.Helper()
	body := Object{"protocol": "1.0", "kind": kind, "clientReplyId": id}
	maps.Copy(body, members)
	return c.Post(conversation+"/replies", body)
}

// Plan reads a plan.
func (c Client) Plan(id string) waypoint.PlanRecord {
	c.T.Helper()
	return As[waypoint.PlanRecord](c.Get("/plans/" + id))
}

// Confirm confirms a plan as record shows it.
func (c Client) Confirm(record waypoint.PlanRecord, id string) Answer {
	c.T.Helper()
	members := Object{"planId": record.ID, "confirmationToken": record.Confirmation.Token}
	if record.Plan.Final != nil {
		members["digest"] = record.Plan.Final.Digest
	}
	return c.Reply("/conversations/"+record.Confirmation.ConversationID, "confirm", id, members)
}
