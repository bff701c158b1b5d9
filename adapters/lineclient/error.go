package lineclient

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/internal/safetext"
)

var errUnreachable = errors.New("no answer from the line")

// Error is a request that the line refused. A denied call is a [Task], not an Error.
type Error struct {
	Status     int           // HTTP's
	Code       int           // JSON-RPC's; zero if there is none
	Message    string        // the line's words, made safe to print
	RetryAfter time.Duration // a pause that was asked for and not sat out
}

func (e *Error) Error() string {
	text := fmt.Sprintf("the line answered %d: %s", e.Status, e.Message)
	if e.Status == http.StatusOK {
		text = "the line refused: " + e.Message
	}
	if e.RetryAfter > 0 {
		text += fmt.Sprintf("; try again in %s", e.RetryAfter)
	}
	return text
}

// refusal reads an error in any of a line's three forms: JSON-RPC's, OAuth's and a bare text.
func (w *wire) refusal(got answer) *Error {
	var body struct {
		Error       jsontext.Value `json:"error"`
		Description string         `json:"error_description"`
	}
	var rpc struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	if json.Unmarshal(got.body, &body) == nil && json.Unmarshal(body.Error, &rpc) != nil {
		_ = json.Unmarshal(body.Error, &rpc.Message) // otherwise the status speaks
	}
	pause, _ := w.retryAfter(got)
	return &Error{Status: got.status, Code: rpc.Code, RetryAfter: pause, Message: printable(cmp.Or(body.Description, rpc.Message, http.StatusText(got.status)))}
}

func printable(text string) string { return safetext.Line(safetext.Cut(text, 1000)) }

// mayPass reports whether err is an outage, rather than an answer.
func mayPass(err error) bool {
	refused, answered := errors.AsType[*Error](err)
	return errors.Is(err, errUnreachable) || answered && refused.Status >= http.StatusInternalServerError && refused.RetryAfter <= MaxRetryAfter
}
