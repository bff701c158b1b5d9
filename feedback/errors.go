package feedback

import "fmt"

// Code is one of the contract's classes of error. errors.Is matches an [Error]
// to its code.
type Code string

// The errors that are the caller's doing. Any other error is the store's.
const (
	BadRequest     Code = "bad_request"
	Invalid        Code = "validation_error"
	Unauthorized   Code = "unauthorized"
	NotFound       Code = "not_found"
	ReplayMismatch Code = "replay_mismatch"
	TooLarge       Code = "request_too_large"
)

func (c Code) Error() string { return string(c) }

// Error says what was wrong with a request, in words that its sender may read.
type Error struct {
	Code      Code      `json:"error"`
	Message   string    `json:"message"`
	RequestID string    `json:"request_id"` // set only on the wire
	Details   []Warning `json:"details,omitzero"`
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Code }

// Errorf returns an error without details.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalidf returns an [Invalid] error with its one detail.
func Invalidf(detailCode, pointer, format string, args ...any) *Error {
	err := Errorf(Invalid, format, args...)
	err.Details = []Warning{{Code: detailCode, Pointer: pointer, Message: err.Message}}
	return err
}

// OverLimit returns the error for a body of more than limit bytes.
func OverLimit(limit int) *Error {
	return Errorf(TooLarge, "the body is over the limit of %d bytes", limit)
}

// loadBody is [document.load] with a request's limits and errors.
func (d *document) loadBody(body []byte) (ref, error) {
	if len(body) > MaxBodyBytes {
		return 0, OverLimit(MaxBodyBytes)
	}
	root, err := d.load(body, MaxDepth)
	if err != nil {
		return 0, Errorf(BadRequest, "the body %v", err)
	}
	return root, nil
}

// pointerTo returns the pointer to a member of the outermost object.
func pointerTo(name string) string {
	var c collector
	enter(&c, name)
	return string(c.pointer)
}

func noSuchSubmission(id int64) error { return Errorf(NotFound, "there is no submission %d", id) }
