package feedbackhttp

import (
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters/internal/feedbackreply"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/buildinfo"
	"github.com/frontdesk/frontdesk/internal/httpx"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
	"github.com/frontdesk/frontdesk/internal/mcp"
)

const (
	maxMessageBytes = feedback.MaxBodyBytes + 64<<10

	// maxMessageDepth is generous, so that a report nested too deeply gets the
	// tool's own error.
	maxMessageDepth = 8 * feedback.MaxDepth
)

// lenient leaves to the write path what it is there to repair.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (x *exchange) serveMCP() error {
	if x.preset = feedback.NormalizeProject(x.args.text("project")); x.preset == "" && x.args != nil {
		return feedback.Invalidf("empty", "/project", "the project in the path is blank")
	}
	if mediaType, _, _ := mime.ParseMediaType(x.r.Header.Get("Content-Type")); mediaType != "application/json" {
		_, body := feedbackreply.Describe(x.w, feedback.Errorf(feedback.BadRequest, "Content-Type must be application/json"))
		httpx.Write(x.w, http.StatusUnsupportedMediaType, "application/json", body)
		return nil
	}
	if !accepts(x.r.Header, "application/json") || !accepts(x.r.Header, "text/event-stream") {
		return feedback.Errorf(feedback.BadRequest, "Accept must list both application/json and text/event-stream")
	}
	body, err := x.readBody(maxMessageBytes)
	if err != nil {
		return err
	}
	request, failure := jsonrpc.Parse(body, maxMessageDepth, lenient...)
	if failure != nil {
		return feedback.Errorf(feedback.BadRequest, "the body is not a JSON-RPC message: %s", failure.Message)
	}
	if version := x.r.Header.Get("Mcp-Protocol-Version"); !spoken(version) && !namesItsVersion(request) {
		return feedback.Errorf(feedback.BadRequest, "the protocol version %.80q is not supported", version)
	}
	server := mcp.Server{Info: mcp.Implementation{Name: serviceName, Version: buildinfo.Version}, Tools: x.tools, Call: x.call}
	if !strings.HasPrefix(request.Method, "tools/") {
		if server.Instructions, err = x.guidance("mcp"); err != nil {
			return err
		}
		server.Instructions = strings.TrimSpace(server.Instructions + "\n" + x.config.Instructions)
	}
	response, revision := server.Answer(x.r.Header, request)
	if failure := response.Error; failure != nil && failure.Code == jsonrpc.MethodNotFound && revision < mcp.July2026 {
		return feedback.Errorf(feedback.BadRequest, "%s", failure.Message)
	}
	response.Write(x.w, request.ID)
	return nil
}

func accepts(header http.Header, mediaType string) bool {
	family, _, _ := strings.Cut(mediaType, "/")
	for listed := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Accept"), ",")), ",") {
		listed, _, _ = strings.Cut(listed, ";")
		if listed = strings.TrimSpace(listed); listed == mediaType || listed == "*/*" || listed == family+"/*" {
			return true
		}
	}
	return false
}

func spoken(version string) bool {
	return slices.Contains([]mcp.Revision{"", "2024-11-05", "2025-03-26", mcp.June2025, mcp.November2025, mcp.July2026}, mcp.Revision(version))
}

// namesItsVersion reports whether the request is owed a JSON-RPC error about it.
func namesItsVersion(request jsonrpc.Request) bool {
	params, _ := jsonrpc.Params[struct {
		Meta mcp.Meta `json:"_meta"`
	}](request)
	return params.Meta.Version != ""
}

func (x *exchange) call(call mcp.Call) (mcp.Result, *jsonrpc.Error) {
	at := slices.IndexFunc(allTools, func(t tool) bool { return t.name == call.Name })
	if at < 0 {
		return mcp.Result{}, jsonrpc.Errorf(jsonrpc.InvalidParams, "unknown tool %.80q", call.Name)
	}
	body, err := x.run(allTools[at], call.Arguments)
	if err != nil {
		x.report(err)
		_, body = feedbackreply.Describe(x.w, err)
	}
	return mcp.Result{Document: body, IsError: err != nil}, nil
}

func (x *exchange) run(t tool, raw jsontext.Value) (body []byte, err error) {
	if err := x.inbox.Require(t.scope); err != nil {
		return nil, err
	}
	if t.withBody != nil {
		return t.withBody(x, raw)
	}
	if x.args, err = parseToolArguments(raw, x.offered(t.parameters)); err != nil {
		return nil, err
	}
	return t.withArguments(x)
}

// offered leaves out the project if the path has set it.
func (x *exchange) offered(parameters []parameter) []parameter {
	return slices.DeleteFunc(slices.Clone(parameters), func(p parameter) bool { return p.Name == "project" && x.preset != "" })
}
