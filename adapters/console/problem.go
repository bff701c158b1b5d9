package console

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/frontdesk/frontdesk/adapters/internal/fault"
	"github.com/frontdesk/frontdesk/adapters/internal/page"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/oauth"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/waypoint"
)

// mistake is something that the owner can correct.
type mistake struct{ error }

func mistakef(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// statusOf gives the status of an error whose text is for the owner, and otherwise zero.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*waypoint.Problem](err); ok && refusal.HTTPStatus() < http.StatusInternalServerError {
		return refusal.HTTPStatus()
	}
	if _, ok := errors.AsType[mistake](err); ok {
		return http.StatusBadRequest
	}
	for status, kinds := range map[int][]error{
		http.StatusBadRequest: {agentline.ErrInvalidRequest, agentline.ErrInvalidArgs, signed.ErrInvalidKey, feedback.Invalid, feedback.BadRequest},
		http.StatusNotFound:   {agentline.ErrTaskNotFound, agentline.ErrMeetingNotFound, agentline.ErrUnknownSkill, oauth.ErrGrantNotFound, signed.ErrKeyNotFound, feedback.NotFound},
		http.StatusConflict:   {agentline.ErrAlreadyDecided, signed.ErrKeyExists},
		http.StatusForbidden:  {feedback.Unauthorized},
	} {
		for _, kind := range kinds {
			if errors.Is(err, kind) {
				return status
			}
		}
	}
	return 0
}

type problem struct{ Title, Text string }

func (r *request) fail(err error) {
	title, status, message := "Nothing was changed", statusOf(err), err.Error()
	if r.Method != http.MethodPost {
		title = "This cannot be shown"
	}
	if errors.Is(err, agentline.ErrTaskNotFound) {
		message = "there is no such request: the link is wrong, or retention has deleted it"
	}
	if status == 0 {
		fault.Log(r.console.Logger, r.Request, "a console request failed", err)
		title = "Something went wrong"
		status, message = fault.Describe(r.w, err)
	}
	r.console.problem.write(r, status, title, problem{Title: title, Text: page.Sentence(message)})
}
