// Package jsonrpc is the JSON-RPC 2.0 envelope that MCP and A2A share: one
// request in a POST, one response back.
package jsonrpc

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/strictjson"
)

// The error codes of JSON-RPC itself.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// Error is a JSON-RPC error object.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`

	Status int `json:"-"` // of the HTTP answer; zero is 200
}

// Errorf returns an error that travels in a 200.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// WithStatus sets the HTTP status and returns e.
func (e *Error) WithStatus(status int) *Error {
	e.Status = status
	return e
}

// Request is a call, or a message that expects no answer.
type Request struct {
	ID     jsontext.Value // exactly as sent; nil if no answer is expected
	Method string
	Params jsontext.Value // a part of the body, not a copy

	options []json.Options
}

// Parse reads one request. Options can relax what counts as JSON. The Request
// carries the id even beside an error, if there was a usable one.
func Parse(body []byte, maxDepth int, options ...json.Options) (Request, *Error) {
	if err := strictjson.Check(body, maxDepth, options...); err != nil {
		return Request{}, Errorf(ParseError, "%v", err).WithStatus(http.StatusBadRequest)
	}
	if jsontext.Value(body).Kind() == '[' {
		return Request{}, invalid("batches are not accepted; send one request at a time")
	}
	var envelope struct {
		Version string          `json:"jsonrpc"`
		ID      jsontext.Value  `json:"id"`
		Method  string          `json:"method"`
		Params  strictjson.Span `json:"params"`
		Result  strictjson.Span `json:"result"`
		Error   strictjson.Span `json:"error"`
	}
	err := strictjson.Unmarshal(body, &envelope, options...)
	if envelope.ID != nil && !usableID(envelope.ID) {
		return Request{}, invalid("id must be a string or an integer")
	}
	request := Request{ID: envelope.ID, Method: envelope.Method, Params: envelope.Params.In(body), options: options}
	switch {
	case err != nil:
		return request, invalid(err.Error())
	case envelope.Version != "2.0":
		return request, invalid(`jsonrpc must be "2.0"`)
	case envelope.Method != "":
		return request, nil
	case envelope.Result.In(body) != nil || envelope.Error.In(body) != nil:
		return Request{}, nil // a response, which needs none
	default:
		return request, invalid("method is missing")
	}
}

func invalid(cause string) *Error {
	return Errorf(InvalidRequest, "invalid request: %s", cause).WithStatus(http.StatusBadRequest)
}

func usableID(id jsontext.Value) bool {
	return id.Kind() == '"' && id.IsValid() || id.Kind() == '0' && !bytes.ContainsAny(id, ".eE")
}

// Params decodes a request's params. Absent ones give the zero value.
func Params[T any](request Request) (params T, failure *Error) {
	if request.Params == nil {
		return params, nil
	}
	if err := strictjson.Unmarshal(request.Params, &params, request.options...); err != nil {
		return params, Errorf(InvalidParams, "invalid params: %v", err)
	}
	return params, nil
}

// Response answers a request with a result or an error. The zero value answers
// a message that expects nothing.
type Response struct {
	Result any // whatever the method returns, or a [Stream]
	Error  *Error
}

// Stream is a result that writes its own JSON, which spares a large one its copies.
type Stream func(*bufio.Writer)

func (s Stream) write(w http.ResponseWriter, id jsontext.Value) {
	httpx.SetContentType(w, "application/json")
	out := bufio.NewWriter(w)
	_, _ = fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,"result":`, []byte(id))
	s(out)
	_, _ = out.WriteByte('}'), out.Flush() // fails only when nobody is left to tell
}

// Write sends the response to the request with this id.
func (r Response) Write(w http.ResponseWriter, id jsontext.Value) {
	status := http.StatusOK
	switch stream, streamed := r.Result.(Stream); {
	case streamed:
		stream.write(w, id)
		return
	case r.Error != nil:
		status = cmp.Or(r.Error.Status, status)
	case r.Result == nil:
		w.WriteHeader(http.StatusAccepted)
		return
	}
	httpx.WriteJSON(w, status, struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Result  any            `json:"result,omitzero"`
		Error   *Error         `json:"error,omitzero"`
	}{"2.0", id, r.Result, r.Error})
}
