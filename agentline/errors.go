package agentline

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Errors whose text is meant for the caller, or the owner, who caused them.
var (
	ErrUnauthenticated = errors.New("authorization failed")
	ErrOtherResource   = fmt.Errorf("%w: the token is bound to another endpoint", ErrUnauthenticated)

	ErrUnknownSkill    = errors.New("unknown skill")
	ErrInvalidArgs     = errors.New("invalid arguments")
	ErrInvalidRequest  = errors.New("invalid request")
	ErrTooManyGuesses  = errors.New("too many wrong upgrade codes; try again in a minute")
	ErrTaskNotFound    = errors.New("task not found")
	ErrMeetingNotFound = errors.New("meeting not found")
	ErrAlreadyDecided  = errors.New("the task is no longer waiting")
)

// ErrStillRunning is what an [Idempotent] skill returns when its work goes on
// elsewhere. The task stays running, and each sweep asks the skill again.
var ErrStillRunning = errors.New("agentline: the skill's work is still running")

// PublicError is a skill's failure that the caller may read. Any other error
// reaches only the log.
type PublicError struct {
	Message string         `json:"error"`
	Details jsontext.Value `json:"details,omitzero"`
}

func (e *PublicError) Error() string { return e.Message }

// text is the message as it can be stored.
func (e *PublicError) text() string { return strings.ToValidUTF8(e.Message, "\uFFFD") }

// Publicf returns a [PublicError] with the formatted message.
func Publicf(format string, args ...any) error {
	return &PublicError{Message: fmt.Sprintf(format, args...)}
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalidRequest, fmt.Sprintf(format, args...))
}
