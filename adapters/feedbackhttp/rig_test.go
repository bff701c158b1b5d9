package feedbackhttp_test

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"github.com/xeipuuv/gojsonschema"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const adminKey = "admin-secret"

// rig calls a handler, and checks each answer against its own OpenAPI document.
type rig struct {
	t       *testing.T
	inbox   *feedback.Inbox
	handler *feedbackhttp.Handler
	front   http.Handler
	prefix  string
	key     string
}

func newHandler(t testing.TB, store storage.FeedbackStore, config feedbackhttp.Config) (*feedback.Inbox, *feedbackhttp.Handler) {
	inbox, err := feedback.New(feedback.Config{Store: store, AdminKey: adminKey})
	require.NoError(t, err)
	config.Inbox = inbox
	handler, err := feedbackhttp.New(config)
	require.NoError(t, err)
	return inbox, handler
}

func newRig(t *testing.T) rig { return rigWith(t, memory.New(), feedbackhttp.Config{}) }

func rigWith(t *testing.T, store storage.FeedbackStore, config feedbackhttp.Config) rig {
	inbox, handler := newHandler(t, store, config)
	return rig{t: t, inbox: inbox, handler: handler, front: handler, prefix: config.Prefix, key: adminKey}
}

func (r rig) withKey(key string) rig {
	r.key = key
	return r
}

func (r rig) as(scope feedback.Scope, project string) rig {
	_, secret, err := r.inbox.CreateKey(r.t.Context(), "owner", feedback.Access{Scope: scope, Project: project})
	require.NoError(r.t, err)
	return r.withKey(secret)
}

// do sends "METHOD /path", with headers as name, value, name, value.
func (r rig) do(line, body string, headers ...string) *httptest.ResponseRecorder {
	r.t.Helper()
	method, target, _ := strings.Cut(line, " ")
	request := httptest.NewRequest(method, target, strings.NewReader(body))
	if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	answer := httptest.NewRecorder()
	r.front.ServeHTTP(answer, request)
	if answer.Header().Get("X-Request-Id") != "" {
		r.requireDocumented(request, answer)
	}
	return answer
}

// outcome gives a status, with an error's code and detail if it has them.
func outcome(answer *httptest.ResponseRecorder) string {
	return strings.TrimSpace(fmt.Sprint(answer.Code, " ", faultIn(answer.Body.Bytes())))
}

func faultIn(body []byte) string {
	var failure feedback.Error
	if json.Unmarshal(body, &failure) == nil && len(failure.Details) > 0 {
		return failure.Details[0].Code + " " + failure.Details[0].Pointer
	}
	return string(failure.Code)
}

type documentedResponse struct {
	Ref     string `json:"$ref"`
	Headers map[string]struct{}
	Content map[string]struct{ Schema jsontext.Value }
}

type openAPI struct {
	Paths      map[string]map[string]struct{ Responses map[string]documentedResponse }
	Components struct {
		Responses map[string]documentedResponse
		Schemas   map[string]jsontext.Value
	}
}

var (
	documented openAPI
	compiled   = map[string]*gojsonschema.Schema{}
)

func (r rig) requireDocumented(request *http.Request, answer *httptest.ResponseRecorder) {
	r.t.Helper()
	if documented.Paths == nil {
		served := httptest.NewRecorder()
		r.handler.ServeHTTP(served, httptest.NewRequest(http.MethodGet, r.prefix+"/api/v1/openapi.json", nil))
		require.NoError(r.t, json.Unmarshal(served.Body.Bytes(), &documented, json.MatchCaseInsensitiveNames(true)))
	}
	// What matches no operation is answered as any operation would answer it.
	method, path, _ := strings.Cut(cmp.Or(request.Pattern, "GET /api/v1/submissions/{id}"), " ")
	response, listed := documented.Paths[strings.TrimPrefix(path, r.prefix)][strings.ToLower(method)].Responses[fmt.Sprint(answer.Code)]
	require.True(r.t, listed, "%s does not list status %d", request.Pattern, answer.Code)
	if name, shared := strings.CutPrefix(response.Ref, "#/components/responses/"); shared {
		response = documented.Components.Responses[name]
	}
	for name := range response.Headers {
		require.NotEmpty(r.t, answer.Header().Get(name), name)
	}
	mediaType, _, _ := strings.Cut(answer.Header().Get("Content-Type"), ";")
	content, listed := response.Content[mediaType]
	require.True(r.t, listed || response.Content == nil && answer.Body.Len() == 0, "%s does not list %q", request.Pattern, mediaType)
	if mediaType == "application/json" && answer.Body.Len() < 1<<20 {
		result, err := compile(r.t, content.Schema).Validate(gojsonschema.NewBytesLoader(answer.Body.Bytes()))
		require.NoError(r.t, err)
		require.Empty(r.t, result.Errors(), answer.Body.String())
	}
}

func compile(t *testing.T, schema jsontext.Value) *gojsonschema.Schema {
	if compiled[string(schema)] == nil {
		components, err := json.Marshal(documented.Components.Schemas)
		require.NoError(t, err)
		whole := fmt.Appendf(nil, `{"allOf":[%s],"components":{"schemas":%s}}`, schema, components)
		// This validator ignores what stands beside a $ref.
		whole = bytes.Replace(whole, []byte(`"$ref":"#/components/schemas/SubmissionListItem",`), []byte(`"allOf":[{"$ref":"#/components/schemas/SubmissionListItem"}],`), 1)
		compiled[string(schema)], err = gojsonschema.NewSchema(gojsonschema.NewBytesLoader(whole))
		require.NoError(t, err)
	}
	return compiled[string(schema)]
}
