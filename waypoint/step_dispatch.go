package waypoint

import (
	"context"
	"fmt"
	"maps"
	"strconv"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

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
