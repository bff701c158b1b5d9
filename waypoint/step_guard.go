package waypoint

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// executionMark parts the plan's id from the rest of an execution's.
const executionMark = "~"

var (
	errStepInDoubt = &Problem{Code: CodeInDoubt, ID: "in-doubt"}
	errNoMatch     = &Problem{Code: CodeMismatch, ID: "match", Status: 412}
	errStepUp      = &Problem{Code: CodeRefused, ID: "step-up", Status: 403}
	errStaleFence  = refused(string(recovery.ErrStaleFence))
)

// StepRequest is a client's request of the business API that claims to be a step.
type StepRequest struct {
	Step      string // the Waypoint-Step header, and likewise the next three
	Execution string
	Fence     string
	StepUp    string

	Method string
	Path   string // escaped, with the query if there is one
	Header func(name string) []string
	Body   []byte
}

// Dispatch hands an admitted step to the business API. An error means that it may
// or may not have acted.
type Dispatch func(ctx context.Context, request Request) (Response, error)

// RunStep lets a request through if it is exactly the next confirmed step: it calls
// dispatch, once ever, and stores the outcome before it returns the response. A
// retry gets that response again.
func (s Session) RunStep(ctx context.Context, request StepRequest, dispatch Dispatch) (Response, error) {
	h := s.host
	p, attempt, err := s.identify(ctx, request)
	if err != nil {
		return Response{}, err
	}
	progress, err := p.check(attempt)
	if err == nil && progress == recovery.Unstarted {
		if err = h.verifyStepUp(ctx, p, attempt.Position, request.StepUp); err == nil {
			p, progress, err = h.admit(ctx, attempt)
		}
	}
	switch {
	case err != nil:
		return Response{}, err
	case progress != recovery.Unstarted:
		return h.shareAnswer(ctx, attempt)
	}
	_, response, err := h.dispatch(ctx, p, attempt.Position, dispatch)
	return response, err
}

// identify finds the step that a request claims to be, and holds it to what was confirmed.
func (s Session) identify(ctx context.Context, request StepRequest) (*plan, recovery.Attempt, error) {
	dot := strings.LastIndexByte(request.Step, '.')
	named, position := request.Step[:max(dot, 0)], decimal(request.Step[dot+1:])
	planID, unknown, mismatch := named, errNoMatch, errNoMatch
	if request.Execution != "" {
		planID, _, _ = strings.Cut(request.Execution, executionMark)
		unknown, mismatch = errStaleFence, refused(string(recovery.ErrOperationMismatch))
	}
	var none recovery.Attempt
	p, err := s.host.currentPlan(ctx, planID, position)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil, none, unknown
	case err != nil:
		return nil, none, err
	case p.Recovery == nil && request.Execution != "",
		p.Recovery != nil && (request.Execution == "" || request.Execution != p.Recovery.Acceptance().ExecutionID):
		return nil, none, errStaleFence
	case p.Principal != s.principal:
		return nil, none, ErrPermission
	}
	valid := named == p.ID && position >= 0 && position < len(p.Steps) && p.Window == nil
	if valid {
		if err := s.host.permit(ctx, s.principal, p.Steps[position].Operation); err != nil {
			return nil, none, err
		}
	}
	if !valid || !request.is(p.Steps[position].Request) {
		return nil, none, mismatch
	}
	attempt := p.attempt(position)
	attempt.Fence = int64(decimal(request.Fence))
	return p, attempt, nil
}

// decimal returns the number that text spells in the one usual way, or -1.
func decimal(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || strconv.Itoa(n) != text {
		return -1
	}
	return n
}

func (r StepRequest) is(frozen *CanonicalRequest) bool {
	if frozen == nil {
		return false
	}
	for name, value := range frozen.Headers {
		if sent := r.Header(name); len(sent) != 1 || sent[0] != value {
			return false
		}
	}
	return r.Method == frozen.Method && r.Path == frozen.Path && string(r.Body) == frozen.Body
}

func (h *Host) verifyStepUp(ctx context.Context, p *plan, position int, code string) error {
	if !p.Steps[position].StepUp {
		return nil
	}
	if code == "" || h.config.VerifyStepUp == nil {
		return errStepUp
	}
	ok, err := h.config.VerifyStepUp(ctx, p.Principal, code)
	if err == nil && !ok {
		return errStepUp
	}
	return applicationError("VerifyStepUp", err)
}

// shareAnswer gives a repeated request the first one's answer, waiting for it if need be.
func (h *Host) shareAnswer(ctx context.Context, attempt recovery.Attempt) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, h.config.StepTimeout)
	defer cancel()
	changes := h.config.Store.Subscribe(ctx, planTopic(attempt.PlanID))
	for {
		response, err := storage.Read(ctx, h.config.Store, func(r storage.Reader) (*Response, error) {
			p, err := loadPlan(r, attempt.PlanID, attempt.Position)
			if err != nil {
				return nil, err
			}
			switch s := &p.Steps[attempt.Position]; {
			case s.Outcome != nil:
				return mustLoad[Response](r, responseKey(p, attempt.Position))
			case s.Doubt || h.now() >= h.stepDeadline(s):
				return nil, errStepInDoubt
			}
			return nil, nil
		})
		if err == nil && response != nil {
			return *response, nil
		}
		if err != nil || pause(ctx, changes) != nil {
			return Response{}, errStepInDoubt
		}
	}
}
