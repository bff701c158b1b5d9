package oauth

import (
	"errors"
	"fmt"
	"strings"
)

// ErrorCode is the error member of an OAuth error response.
type ErrorCode string

// The codes of RFC 6749, RFC 7591 and RFC 8707 that a line answers with.
const (
	InvalidRequest          ErrorCode = "invalid_request"
	InvalidClient           ErrorCode = "invalid_client"
	InvalidGrant            ErrorCode = "invalid_grant"
	InvalidScope            ErrorCode = "invalid_scope"
	InvalidTarget           ErrorCode = "invalid_target"
	InvalidRedirectURI      ErrorCode = "invalid_redirect_uri"
	InvalidClientMetadata   ErrorCode = "invalid_client_metadata"
	UnsupportedResponseType ErrorCode = "unsupported_response_type"
	UnsupportedGrantType    ErrorCode = "unsupported_grant_type"
	SlowDown                ErrorCode = "slow_down"
)

// Error is a refusal that the client may read.
type Error struct {
	Code        ErrorCode `json:"error"`
	Description string    `json:"error_description"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Description }

// Errorf returns an [Error], with a description that keeps to the characters of
// RFC 6749 section 5.2.
func Errorf(code ErrorCode, format string, args ...any) error {
	return &Error{Code: code, Description: strings.Map(func(r rune) rune {
		switch {
		case r == '"':
			return '\''
		case r < ' ' || r > '~' || r == '\\':
			return '?'
		}
		return r
	}, fmt.Sprintf(format, args...))}
}

// Errors whose text is meant for the owner.
var (
	ErrConsentNotFound = errors.New("no such consent request: it has expired or was already decided")
	ErrGrantNotFound   = errors.New("no such grant")
	ErrInvalidVendor   = fmt.Errorf("the vendor must be text of at most %d characters", maxVendorLength)
)
