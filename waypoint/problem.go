package waypoint

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/frontdesk/frontdesk/storage"
)

// Code is the kind of a [Problem]. Every code but [CodeInDoubt] tells the client
// that nothing was applied.
type Code string

// The protocol's codes.
const (
	CodeSignIn           Code = "sign-in"
	CodeUpdateRequired   Code = "update-required"
	CodeAgreementExpired Code = "agreement-expired"
	CodeRefused          Code = "refused"
	CodeInvalidPlan      Code = "invalid-plan"
	CodeInvalidRead      Code = "invalid-read"
	CodeMismatch         Code = "mismatch"
	CodeClosed           Code = "closed"
	CodeFull             Code = "full"
	CodeDeclined         Code = "declined"
	CodeReplaced         Code = "replaced"
	CodeRateLimited      Code = "rate-limited"
	CodeRetryable        Code = "retryable"
	CodeUnavailable      Code = "unavailable"
	CodeInDoubt          Code = "in-doubt"
	CodeStepUpCancelled  Code = "step-up-cancelled"
	CodeNeedsAttention   Code = "needs-attention"
	CodeStopped          Code = "stopped"
	CodePlanChanged      Code = "plan-changed"
)

// Problem is a refusal, as an error and as the body that reports it. It never
// holds a field's value, so an assistant or an outside agent may be shown it.
type Problem struct {
	Code         Code                `json:"code"`
	ID           string              `json:"id"`
	RetryAfter   int                 `json:"retryAfter,omitzero"` // seconds
	Confirmation ConfirmationRefusal `json:"confirmation,omitzero"`
	Detail       string              `json:"detail,omitzero"` // the cause in plain words
	Status       int                 `json:"-"`               // zero is the code's usual status
}

// ConfirmationRefusal says why a confirmation token was not accepted.
type ConfirmationRefusal struct {
	Reason string `json:"reason"` // expired, used, stale, mismatch or missing
}

// The refusals that a caller of the Go API most often tells apart.
var (
	ErrNotFound   = &Problem{Code: CodeUnavailable, ID: "not-found", Status: 404}
	ErrPermission = &Problem{Code: CodeRefused, ID: "permission", Status: 403}
)

func (p *Problem) Error() string { return string(p.Code) + ": " + p.cause() }

func (p *Problem) cause() string { return cmp.Or(p.Detail, p.Confirmation.Reason, p.ID) }

// HTTPStatus is the status that the problem is sent with.
func (p *Problem) HTTPStatus() int {
	switch {
	case p.Status != 0:
		return p.Status
	case p.Code == CodeSignIn:
		return 401
	case p.Code == CodeRateLimited:
		return 429
	case p.Code == CodeRetryable, p.Code == CodeUnavailable:
		return 503
	case p.Code == CodeInDoubt:
		return 500
	default:
		return 409
	}
}

// errApplication marks a failure of the application's own code before anything was stored.
var errApplication = errors.New("waypoint: the application failed")

// ProblemFor words any error from this package for a client, and reports whether
// it was a refusal rather than a fault that should be logged.
func ProblemFor(err error) (problem *Problem, refusal bool) {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem, true
	}
	if errors.Is(err, errApplication) || errors.Is(err, storage.ErrUnavailable) {
		return &Problem{Code: CodeUnavailable, ID: "unavailable"}, false
	}
	return &Problem{Code: CodeInDoubt, ID: "in-doubt"}, false
}

// applicationError passes on a refusal from the application and marks any other error.
func applicationError(hook string, err error) error {
	if _, refusal := errors.AsType[*Problem](err); refusal || err == nil {
		return err
	}
	return fmt.Errorf("%w: %s: %w", errApplication, hook, err)
}

// passing reports whether err is a fault that may go away, rather than a verdict.
func passing(err error) bool {
	problem, refusal := errors.AsType[*Problem](err)
	return err != nil && (!refusal || problem.HTTPStatus() >= 429)
}

func refused(id string) *Problem { return &Problem{Code: CodeRefused, ID: id} }

func malformed(id string) *Problem { return &Problem{Code: CodeRefused, ID: id, Status: 400} }

func invalidRequest(format string, args ...any) *Problem {
	return malformed("invalid-request").because(format, args...)
}

func invalidProposal(format string, args ...any) *Problem {
	return (&Problem{Code: CodeInvalidPlan, ID: "proposal"}).because(format, args...)
}

func (p *Problem) because(format string, args ...any) *Problem {
	explained := *p
	explained.Detail = fmt.Sprintf(format, args...)
	return &explained
}

// Is matches problems by code and id.
func (p *Problem) Is(target error) bool {
	other, ok := target.(*Problem)
	return ok && other.Code == p.Code && other.ID == p.ID
}
