// Package httpx is the HTTP plumbing that the adapters share.
package httpx

import (
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
)

// WriteJSON answers with value as JSON. A value that cannot be encoded is a 500.
func WriteJSON[T any](w http.ResponseWriter, status int, value T) {
	body, err := json.Marshal(&value, json.Deterministic(true))
	if err != nil {
		status, body = http.StatusInternalServerError, []byte(`{"error":"the answer could not be encoded"}`)
	}
	Write(w, status, "application/json", body)
}

// SetContentType names the body's type, so that no browser takes it for another.
func SetContentType(w http.ResponseWriter, contentType string) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["X-Content-Type-Options"] = []string{"nosniff"}
}

// Write answers with body.
func Write(w http.ResponseWriter, status int, contentType string, body []byte) {
	SetContentType(w, contentType)
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only when nobody is left to tell
}

// WriteError answers with {"error": message}.
func WriteError(w http.ResponseWriter, status int, message string) {
	WriteJSON(w, status, struct {
		Error string `json:"error"`
	}{message})
}

// RetryAfter sets that header to wait, rounded up to a whole second.
func RetryAfter(w http.ResponseWriter, wait time.Duration) {
	seconds := max(1, (wait+time.Second-1)/time.Second)
	w.Header().Set("Retry-After", strconv.FormatInt(int64(seconds), 10))
}
