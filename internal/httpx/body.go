package httpx

import (
	"errors"
	"fmt"
	"io"
	"net/http"
)

// ErrTooLarge is matched by the error for a body over its limit.
var ErrTooLarge = errors.New("the request body is too large")

// ReadBody reads a request body of at most limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength <= limit {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
		if _, over := errors.AsType[*http.MaxBytesError](err); !over {
			return body, err
		}
	}
	w.Header().Set("Connection", "close") // rather than read the rest
	return nil, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}

// BodyStatus is the status for an error from [ReadBody].
func BodyStatus(err error) int {
	if errors.Is(err, ErrTooLarge) {
		return http.StatusRequestEntityTooLarge
	}
	return http.StatusBadRequest
}
