// Package feedbackreply is what every answer of the AgentFeedback API has in
// common, the probes' included: a request id and one shape of error.
package feedbackreply

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/httpx"
)

// The codes that only HTTP has.
const (
	MethodNotAllowed feedback.Code = "method_not_allowed"
	Internal         feedback.Code = "internal_error"
	Unavailable      feedback.Code = "unavailable"
)

const requestID = "X-Request-Id"

var statuses = map[feedback.Code]int{
	feedback.BadRequest:     http.StatusBadRequest,
	feedback.Invalid:        http.StatusBadRequest,
	feedback.Unauthorized:   http.StatusUnauthorized,
	feedback.NotFound:       http.StatusNotFound,
	feedback.ReplayMismatch: http.StatusConflict,
	feedback.TooLarge:       http.StatusRequestEntityTooLarge,
	MethodNotAllowed:        http.StatusMethodNotAllowed,
	Internal:                http.StatusInternalServerError,
	Unavailable:             http.StatusServiceUnavailable,
}

// Identify gives the answer the caller's request id, if that is harmless, or a new one.
func Identify(w http.ResponseWriter, r *http.Request) {
	id := r.Header.Get(requestID)
	if id == "" || len(id) > 128 || strings.Trim(id, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
		var random [16]byte
		rand.Read(random[:])
		id = hex.EncodeToString(random[:])
	}
	w.Header()[requestID] = []string{id}
}

// RequestID returns what [Identify] chose.
func RequestID(w http.ResponseWriter) string { return w.Header().Get(requestID) }

// Describe returns the status and body for an error. Only a [feedback.Error] is
// shown as it is.
func Describe(w http.ResponseWriter, err error) (status int, body []byte) {
	var failure feedback.Error
	if known, ok := errors.AsType[*feedback.Error](err); ok {
		failure = *known
	} else if status, failure.Message = fault.Describe(w, err); status == http.StatusServiceUnavailable {
		failure.Code = Unavailable
	} else {
		failure.Code = Internal
	}
	failure.RequestID = RequestID(w)
	body, _ = json.Marshal(&failure, jsontext.AllowInvalidUTF8(true)) // nothing else could fail
	return statuses[failure.Code], body
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, err error) {
	status, body := Describe(w, err)
	w.Header().Set("Cache-Control", "no-store")
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	httpx.Write(w, status, "application/json", body)
}

// WrongMethod sets the Allow header and returns the error to answer with.
func WrongMethod(w http.ResponseWriter, allowed ...string) error {
	list := strings.Join(allowed, ", ")
	w.Header().Set("Allow", list)
	return feedback.Errorf(MethodNotAllowed, "this route takes %s", list)
}
