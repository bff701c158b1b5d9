package waypoint

import (
	"context"
	"errors"
	"fmt"
	"maps"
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

func (p *plan) attempt(position int) recovery.Attempt {
	attempt := recovery.Attempt{Position: position, Operation: p.Steps[position].Request.Digest}
	if p.Recovery != nil {
		attempt.ExecutionAcceptance = p.Recovery.Acceptance()
	}
	attempt.PlanID = p.ID
	return attempt
}

// check says how far a step has come, if it may be attempted.
func (p *plan) check(attempt recovery.Attempt) (recovery.Progress, error) {
	if p.Recovery != nil {
		progress, err := p.Recovery.Check(attempt)
		if err != nil {
			return progress, refused(err.Error())
		}
		return progress, nil
	}
	s := &p.Steps[attempt.Position]
	switch {
	case s.progress() != recovery.Unstarted:
	case p.State != Running || s.Request.Digest != attempt.Operation:
		return recovery.Unstarted, errNoMatch
	case p.count(recovery.Succeeded) != attempt.Position:
		return recovery.Unstarted, refused(string(recovery.ErrOutOfOrder))
	}
	return s.progress(), nil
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

// admit durably marks a step as sent. Only the one caller that gets Unstarted may send it.
func (h *Host) admit(ctx context.Context, attempt recovery.Attempt) (p *plan, before recovery.Progress, err error) {
	// An admission that is abandoned half-way would leave a step unknown that was never sent.
	ctx, cancel := detach(ctx)
	defer cancel()
	p, err = h.changePlanUnder(ctx, []string{planLock(attempt.PlanID)}, attempt.PlanID, attempt.Position, func(_ storage.Tx, p *plan) (err error) {
		if before, err = p.check(attempt); err != nil {
			return err
		}
		if before != recovery.Unstarted {
			return errNothingToDo
		}
		p.Steps[attempt.Position].SentAt = max(h.now(), atOnce)
		h.renew(p)
		if p.Recovery != nil {
			_, err = p.Recovery.Admit(attempt)
		}
		return err
	})
	return p, before, err
}

func (h *Host) stepDeadline(s *step) int64 { return s.SentAt + h.config.StepTimeout.Milliseconds() }

func (p *plan) request(position int) Request {
	frozen := p.Steps[position].Request
	headers := map[string]string{"Content-Type": "application/json", HeaderIdempotencyKey: p.stepKey(position)}
	maps.Copy(headers, frozen.Headers)
	return Request{Method: frozen.Method, Path: frozen.Path, Headers: headers, Body: []byte(frozen.Body)}
}

func (p *plan) stepKey(position int) string { return p.ID + "." + strconv.Itoa(position) }

// dispatch sends an admitted step and records what came of it, even if the caller
// has gone. The plan is nil if that could not be stored.
func (h *Host) dispatch(ctx context.Context, p *plan, position int, send Dispatch) (*plan, Response, error) {
	ctx = context.WithoutCancel(ctx)
	sending, cancel := context.WithTimeout(ctx, h.config.StepTimeout)
	defer cancel()
	var response Response
	err := contain(func() (err error) {
		response, err = send(sending, p.request(position))
		return err
	})
	if class := response.Status / 100; err == nil && class != 2 && class != 4 {
		err = fmt.Errorf("status %d", response.Status)
	}
	h.logFault(ctx, "a step", err)
	var found *finding
	if err == nil {
		found = p.Steps[position].findingIn(response)
	}
	p, saveErr := h.record(ctx, p.ID, position, found)
	h.logFault(ctx, "storing a step's outcome", saveErr)
	if err != nil || saveErr != nil {
		return p, Response{}, errStepInDoubt
	}
	return p, response, nil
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
