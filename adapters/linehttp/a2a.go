package linehttp

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/dmi"
	"github.com/frontdesk/frontdesk/internal/jsonrpc"
)

// The errors that only A2A has.
const (
	codeNoPush             = -32003
	codeUnsupported        = -32004
	codeUnusableContent    = -32005
	codeUnsupportedVersion = -32009
)

// dialect is one of the two wires that go by the name A2A 1.0.
type dialect int

const (
	contractDialect dialect = iota // A2A 0.3's shapes, which the line's contract specifies
	v1Dialect                      // what A2A 1.0 clients send and expect
)

func (h *handler) a2a() *protocol {
	return &protocol{
		path: dmi.A2APath, metadataPath: dmi.A2AResourcePath,
		refusalCodes: func(x exchange) (int, int) {
			if dialectOf(x) == v1Dialect {
				return codeUnauthorizedLater, codeRateLimited
			}
			return codeUnauthorized, codeRateLimited
		},
		// The contract tells an MCP caller to poll here.
		readsOnly: func(request jsonrpc.Request) bool {
			return slices.Contains([]string{"tasks/get", "GetTask", "ListTasks"}, request.Method)
		},
		refuseBody: refuseOtherMedia,
		answer: func(x exchange) jsonrpc.Response {
			result, failure := h.answerA2A(x)
			if failure != nil {
				return jsonrpc.Response{Error: withErrorInfo(failure)}
			}
			return jsonrpc.Response{Result: result}
		},
	}
}

func (h *handler) answerA2A(x exchange) (any, *jsonrpc.Error) {
	if version := versionOf(x.r); version != "" && version != "0.3" && version != "1.0" {
		return nil, jsonrpc.Errorf(codeUnsupportedVersion, "A2A version %.20q is not supported; use 1.0 or 0.3", version)
	}
	switch method := x.request.Method; method {
	case "message/send", "SendMessage":
		return h.sendMessage(x, dialectOf(x))
	case "tasks/get", "GetTask":
		return h.withTask(x, h.Line.TaskFor)
	case "tasks/cancel", "CancelTask":
		return h.withTask(x, h.Line.Cancel)
	case "ListTasks":
		return h.listTasks(x, dialectOf(x))
	case "message/stream", "SendStreamingMessage", "tasks/resubscribe", "SubscribeToTask":
		return nil, jsonrpc.Errorf(codeUnsupported, "this line does not stream; send the message and poll the task")
	case "agent/getAuthenticatedExtendedCard", "GetExtendedAgentCard":
		return nil, jsonrpc.Errorf(codeUnsupported, "this line has no extended card")
	default:
		if strings.HasPrefix(method, "tasks/pushNotificationConfig/") || strings.Contains(method, "TaskPushNotificationConfig") {
			return nil, errNoPush()
		}
		return nil, jsonrpc.Errorf(jsonrpc.MethodNotFound, "method not found: %.80q", method)
	}
}

func errNoPush() *jsonrpc.Error {
	return jsonrpc.Errorf(codeNoPush, "this line sends no push notifications; poll the task")
}

// versionOf is the major and minor version that a request names, if any.
func versionOf(r *http.Request) string {
	version := r.Header.Get("A2A-Version")
	if version == "" && r.URL.RawQuery != "" {
		version = r.URL.Query().Get("A2A-Version")
	}
	if strings.Count(version, ".") == 2 {
		return version[:strings.LastIndex(version, ".")]
	}
	return version
}

func dialectOf(x exchange) dialect {
	if strings.Contains(x.request.Method, "/") {
		return contractDialect
	}
	if versionOf(x.r) == "1.0" {
		return v1Dialect
	}
	var params struct {
		Message struct {
			Role string `json:"role"`
		} `json:"message"`
	}
	if json.Unmarshal(x.request.Params, &params) == nil && params.Message.Role == "ROLE_USER" {
		return v1Dialect
	}
	return contractDialect
}

// refuseOtherMedia holds a client that names its version to A2A's media types.
// The contract's callers, such as a bare curl, may send any.
func refuseOtherMedia(r *http.Request) *jsonrpc.Error {
	media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if versionOf(r) == "" || strings.HasSuffix(cmp.Or(media, "json"), "json") {
		return nil
	}
	return withErrorInfo(jsonrpc.Errorf(codeUnusableContent, "Content-Type must be application/json")).WithStatus(http.StatusUnsupportedMediaType)
}

// withErrorInfo adds the detail by which A2A clients tell its errors apart.
func withErrorInfo(failure *jsonrpc.Error) *jsonrpc.Error {
	reason := map[int]string{
		codeTaskNotFound:       "TASK_NOT_FOUND",
		codeTaskNotCancelable:  "TASK_NOT_CANCELABLE",
		codeNoPush:             "PUSH_NOTIFICATION_NOT_SUPPORTED",
		codeUnsupported:        "UNSUPPORTED_OPERATION",
		codeUnusableContent:    "CONTENT_TYPE_NOT_SUPPORTED",
		codeUnsupportedVersion: "VERSION_NOT_SUPPORTED",
	}[failure.Code]
	if reason != "" {
		failure.Data = fmt.Appendf(nil, `[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":%q,"domain":"a2a-protocol.org"}]`, reason)
	}
	return failure
}
