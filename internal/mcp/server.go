// Package mcp is a stateless, tools-only server of the Model Context Protocol,
// answering each POST with one JSON response. Authentication, limits and reading
// the body are its caller's.
package mcp

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/jsonrpc"
	"github.com/frontdesk/frontdesk/internal/strictjson"
)

// listLifetimeMS is how long a client may keep a list, which changes only on a redeploy.
const listLifetimeMS = 30_000

// Server is cheap enough to build for each request, around that request's caller.
type Server struct {
	Info         Implementation
	Instructions string
	Tools        func(Revision) []Tool
	Call         func(Call) (Result, *jsonrpc.Error)
}

// params has the members of every method that is served.
type params struct {
	Version   Revision        `json:"protocolVersion"`
	Name      string          `json:"name"`
	Arguments strictjson.Span `json:"arguments"`
	Meta      Meta            `json:"_meta"`
}

// Answer serves one request, and says which revision it was taken to speak.
func (s Server) Answer(header http.Header, request jsonrpc.Request) (jsonrpc.Response, Revision) {
	revision := HeaderRevision(header)
	if request.ID == nil {
		return jsonrpc.Response{}, revision
	}
	params, failure := jsonrpc.Params[params](request)
	if failure == nil {
		revision, failure = revisionOf(header, request.Method, params)
	}
	response := jsonrpc.Response{Error: failure}
	if failure == nil {
		response = s.dispatch(revision, request, params)
	}
	if failure := response.Error; failure != nil && revision >= July2026 {
		switch failure.Code {
		case jsonrpc.MethodNotFound:
			failure.Status = http.StatusNotFound
		case jsonrpc.InvalidParams:
			failure.Status = http.StatusBadRequest
		}
	}
	return response, revision
}

func (s Server) dispatch(revision Revision, request jsonrpc.Request, params params) jsonrpc.Response {
	method, handshake := request.Method, revision < July2026
	switch {
	case method == "tools/call":
		return s.call(revision, params, params.Arguments.In(request.Params))
	case method == "tools/list":
		return jsonrpc.Response{Result: toolList{s.cacheable(revision), s.Tools(revision)}}
	case method == "initialize" && handshake:
		agreed := June2025
		if params.Version >= November2025 {
			agreed = November2025
		}
		return jsonrpc.Response{Result: greeting{Version: agreed, Info: s.Info, Instructions: s.Instructions}}
	case method == "ping" && handshake:
		return jsonrpc.Response{Result: struct{}{}}
	case method == "server/discover" && !handshake:
		return jsonrpc.Response{Result: greeting{framing: s.cacheable(revision), Supported: supported(), Instructions: s.Instructions}}
	default:
		return jsonrpc.Response{Error: jsonrpc.Errorf(jsonrpc.MethodNotFound, "method not found: %.80q", method)}
	}
}

func (s Server) call(revision Revision, params params, arguments jsontext.Value) jsonrpc.Response {
	if params.Name == "" {
		return jsonrpc.Response{Error: jsonrpc.Errorf(jsonrpc.InvalidParams, "invalid params: name is missing")}
	}
	if arguments == nil || arguments.Kind() == 'n' {
		arguments = jsontext.Value("{}")
	}
	result, failure := s.Call(Call{Revision: revision, Name: params.Name, Arguments: arguments, Meta: params.Meta})
	if failure != nil {
		return jsonrpc.Response{Error: failure}
	}
	if result.Document != nil {
		return jsonrpc.Response{Result: streamDocument(s.complete(revision), result)}
	}
	return jsonrpc.Response{Result: &callResult{
		framing:    s.complete(revision),
		Content:    [1]textContent{{Type: "text", Text: result.Text}},
		Structured: result.Structured,
		IsError:    result.IsError,
	}}
}

func (s Server) complete(revision Revision) (f framing) {
	if revision >= July2026 {
		f.ResultType, f.Meta.Server = "complete", s.Info
	}
	return f
}

func (s Server) cacheable(revision Revision) framing {
	f := s.complete(revision)
	if revision >= July2026 {
		f.LifetimeMS, f.CacheScope = listLifetimeMS, "private" // the endpoint may need a key
	}
	return f
}
