package agentline

import (
	"errors"
	"fmt"
)

// Errors whose text is meant for the caller, or the owner, who caused them.
// After one of these nothing was stored.
var (
	ErrUnauthenticated = errors.New("authorization failed")
	ErrOtherResource   = fmt.Errorf("%w: the token is bound to another endpoint", ErrUnauthenticated)

	ErrUnknownSkill   = errors.New("unknown skill")
	ErrInvalidArgs    = errors.New("invalid arguments")
	ErrInvalidRequest = errors.New("invalid params")
	ErrTooManyGuesses = errors.New("too many wrong upgrade codes; try again in a minute")
	ErrTaskNotFound   = errors.New("task not found")
	ErrAlreadyDecided = errors.New("the task is no longer waiting")
)
