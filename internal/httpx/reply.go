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

// Write answers with body, which no browser will take for another type.
func Write(w http.ResponseWriter, status int, contentType string, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	header["X-Content-Type-Options"] = []string{"nosniff"}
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
