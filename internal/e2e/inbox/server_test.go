package inbox

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const adminKey = "a-feedback-key-for-these-tests-only"

// server is also a transport that adds a key, and checks every answer against the
// server's own OpenAPI document.
type server struct {
	*harness.Server
	t   *testing.T
	key string

	paths     map[string]map[string]struct{ Responses map[string]response }
	routes    *http.ServeMux
	compiling *sync.Mutex
	compiler  *jsonschema.Compiler
}

type response struct {
	Ref string `json:"$ref"`
}

func start(t *testing.T) server {
	s := server{
		Server: harness.Start(t, harness.Options{Env: []string{"FRONTDESK_FEEDBACK_KEY=" + adminKey}}),
		t:      t, key: adminKey, routes: http.NewServeMux(), compiling: new(sync.Mutex), compiler: jsonschema.NewCompiler(),
	}
	source := s.Do("GET", "/api/v1/openapi.json", "").Body
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	require.NoError(t, err)
	s.compiler.AssertFormat()
	require.NoError(t, s.compiler.AddResource("urn:openapi", document))
	outline := struct{ Paths any }{&s.paths}
	require.NoError(t, json.Unmarshal(source, &outline, json.MatchCaseInsensitiveNames(true)))
	for path := range s.paths {
		s.routes.Handle(path, http.NotFoundHandler())
	}
	return s
}

func (s server) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("X-Api-Key", s.key)
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err == nil {
		assert.NoError(s.t, s.validate(request, answer, body), "%s %s", request.Method, request.URL)
	}
	answer.Body = io.NopCloser(bytes.NewReader(body))
	return answer, err
}

func (s server) validate(request *http.Request, answer *http.Response, body []byte) error {
	escape := strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace
	_, path := s.routes.Handler(request)
	method, status := strings.ToLower(request.Method), fmt.Sprint(answer.StatusCode)
	described, listed := s.paths[path][method].Responses[status]
	pointer := fmt.Sprintf("#/paths/%s/%s/responses/%s", escape(path), method, status)
	switch {
	case answer.StatusCode == http.StatusMethodNotAllowed:
		pointer = "#/components/responses/MethodNotAllowed"
	case !listed:
		return fmt.Errorf("status %s is not listed", status)
	case described.Ref != "":
		pointer = described.Ref
	}
	if len(body) == 0 {
		return nil
	}
	mediaType, _, _ := strings.Cut(answer.Header.Get("Content-Type"), ";")
	s.compiling.Lock()
	defer s.compiling.Unlock()
	schema, err := s.compiler.Compile("urn:openapi" + pointer + "/content/" + escape(mediaType) + "/schema")
	if err != nil {
		return err
	}
	var value any = string(body)
	if mediaType == "application/json" || mediaType == "application/schema+json" {
		if value, err = jsonschema.UnmarshalJSON(bytes.NewReader(body)); err != nil {
			return err
		}
	}
	return schema.Validate(value)
}

// call is safe on any goroutine.
func (s server) call(method, path, body string) (status int, answer string) {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	if !assert.NoError(s.t, err) {
		return 0, ""
	}
	response, err := s.RoundTrip(request)
	if !assert.NoError(s.t, err) {
		return 0, ""
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body) // from memory
	return response.StatusCode, string(read)
}

func (s server) expect(status int, method, path, body string) string {
	s.t.Helper()
	got, answer := s.call(method, path, body)
	require.Equal(s.t, status, got, "%s %s: %.300s", method, path, answer)
	return answer
}
