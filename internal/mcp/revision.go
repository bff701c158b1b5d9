package mcp

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/internal/jsonrpc"
)

// Revision is a version of the protocol. Later ones compare greater.
type Revision string

// The revisions that are served.
const (
	June2025     Revision = "2025-06-18"
	November2025 Revision = "2025-11-25"
	July2026     Revision = "2026-07-28" // no handshake: each request names its version
)

// The errors that 2026-07-28 adds.
const (
	HeaderMismatch     = -32020
	UnsupportedVersion = -32022
)

func supported() []Revision { return []Revision{July2026, November2025, June2025} }

// HeaderRevision is the revision that a request's headers name, for answers
// that go out before its body is understood.
func HeaderRevision(header http.Header) Revision {
	// Older revisions differ in nothing that a tools-only server uses.
	return max(Revision(header.Get("Mcp-Protocol-Version")), June2025)
}

// revisionOf picks a request's revision and checks what that revision demands.
func revisionOf(header http.Header, method string, params params) (Revision, *jsonrpc.Error) {
	inHeader, inBody := HeaderRevision(header), params.Meta.Version
	if inHeader < July2026 && (inBody == "" || inBody < July2026 && slices.Contains(supported(), inBody)) {
		return inHeader, checkSupported(inHeader)
	}
	switch {
	case inBody == "" && inHeader != July2026:
		return inHeader, checkSupported(inHeader)
	case inBody == "" || params.Meta.Capabilities.Kind() != '{':
		return July2026, badRequest(jsonrpc.InvalidParams, "_meta must hold io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities")
	case header.Get("Mcp-Protocol-Version") != string(inBody):
		return July2026, badRequest(HeaderMismatch, "the Mcp-Protocol-Version header does not match the version in _meta")
	case inBody != July2026:
		return July2026, checkSupported(inBody)
	case soleValue(header, "Mcp-Method") != method:
		return July2026, badRequest(HeaderMismatch, "the Mcp-Method header must repeat the method")
	case method == "tools/call" && decodeName(soleValue(header, "Mcp-Name")) != params.Name:
		return July2026, badRequest(HeaderMismatch, "the Mcp-Name header must repeat the tool's name")
	}
	return July2026, nil
}

func checkSupported(requested Revision) *jsonrpc.Error {
	if slices.Contains(supported(), requested) {
		return nil
	}
	requested = Revision(strings.ToValidUTF8(string(requested[:min(len(requested), 80)]), "?"))
	failure := jsonrpc.Errorf(UnsupportedVersion, "unsupported protocol version %q", requested).WithStatus(http.StatusBadRequest)
	failure.Data, _ = json.Marshal(struct { // valid strings always encode
		Supported []Revision `json:"supported"`
		Requested Revision   `json:"requested"`
	}{supported(), requested})
	return failure
}

func badRequest(code int, message string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: message, Status: http.StatusBadRequest}
}

func soleValue(header http.Header, name string) string {
	return strings.Join(header.Values(name), ",")
}

// decodeName undoes the wrapping that a client may give a header's value.
func decodeName(value string) string {
	encoded, opened := strings.CutPrefix(value, "=?base64?")
	encoded, closed := strings.CutSuffix(encoded, "?=")
	if name, err := base64.StdEncoding.DecodeString(encoded); opened && closed && err == nil {
		return string(name)
	}
	return value
}
