package harness

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// Response is an HTTP response that has been read.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Try sends a request with headers given as name, value, name, value, and follows
// no redirect. A body is JSON unless a header says otherwise. It is safe on any
// goroutine, and while the server is down.
func (s *Server) Try(method, path, body string, headers ...string) (Response, error) {
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return Response{}, err
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Header: response.Header, Body: answer}, err
}

// Do is [Server.Try] for a request that must get an answer.
func (s *Server) Do(method, path, body string, headers ...string) Response {
	s.t.Helper()
	response, err := s.Try(method, path, body, headers...)
	require.NoError(s.t, err)
	return response
}

// Owner calls a route under /api/owner, such as "/tasks", with the owner's token.
func (s *Server) Owner(method, route, body string) Response {
	s.t.Helper()
	return s.Do(method, "/api/owner"+route, body, "Authorization", "Bearer "+s.OwnerToken)
}

// Decode requires a successful response, and parses its JSON.
func Decode[T any](t testing.TB, response Response) (value T) {
	t.Helper()
	require.Less(t, response.Status, http.StatusMultipleChoices, "%s", response.Body)
	require.NoError(t, json.Unmarshal(response.Body, &value, json.MatchCaseInsensitiveNames(true)), "%s", response.Body)
	return value
}
