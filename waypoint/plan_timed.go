package waypoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// window is a timed plan's progress. Its start and its end are each a part: a
// protected plan of its own, made in the transaction that moves Stage on, and run
// on the server like any other.
type window struct {
	Start     int64    `json:"start,omitzero"`
	End       int64    `json:"end,omitzero"`
	Stage     Stage    `json:"stage,omitzero"`     // empty until confirmed
	Cancelled bool     `json:"cancelled,omitzero"` // the end comes as soon as it can
	Parts     []string `json:"parts,omitempty"`
	News      []string `json:"news,omitempty"` // yet to be posted in the conversation
}

// newWindow returns nil for a proposal with no times.
func (h *Host) newWindow(p *plan, proposal Proposal) (*window, error) {
	start, end := proposal.Start, proposal.End
	milliseconds := func(t time.Time) int64 {
		if t.IsZero() {
			return 0
		}
		return max(t.UnixMilli(), atOnce)
	}
	unfit := func(s step) bool { return s.Undo != UndoCompareAndSet || s.StepUp || s.Resource != p.Steps[0].Resource }
	switch w := (&window{Start: milliseconds(start), End: milliseconds(end)}); {
	case w.Start == 0 && w.End == 0:
		return nil, nil
	case !h.has(CapScheduled) || proposal.Draft:
		return nil, invalidProposal("a timed plan needs a host that reads and sends by itself")
	case slices.ContainsFunc(p.Steps, unfit):
		return nil, invalidProposal("a timed plan changes one resource, through compare-and-set operations with no step-up")
	case w.End != 0 && w.End <= max(w.Start, h.now()):
		return nil, invalidProposal("the end must come after the start, and after now")
	case max(start.UTC().Year(), end.UTC().Year()) > 9999:
		return nil, invalidProposal("a time is beyond the year 9999")
	default:
		return w, nil
	}
}

func (w *window) due() int64 {
	switch {
	case len(w.News) > 0, w.Stage == StageInForce && w.Cancelled:
		return atOnce
	case w.Stage == StageWaiting:
		return max(w.Start, atOnce)
	case w.Stage == StageInForce:
		return w.End
	}
	return 0
}

// tell moves a timed plan on, with news for its record and its conversation.
func (p *plan) tell(next Stage, news string) {
	p.Window.Stage, p.Reason = next, news
	if p.Conversation != "" {
		p.Window.News = append(p.Window.News, news)
	}
	p.touch()
}

func (p *plan) cancelWindow() error {
	switch w := p.Window; {
	case w.Stage == StageWaiting:
		p.tell(StageOver, "The timed change was cancelled before it started.")
	case (w.Stage == StageApplying || w.Stage == StageInForce) && !w.Cancelled:
		w.Cancelled = true
		p.tell(w.Stage, "The timed change was cancelled, so it ends now.")
	default:
		return errNothingToDo
	}
	return nil
}

func (p *plan) partEnded(part *plan) {
	news, next := "The timed change has started", StageOver
	if p.Window.Stage == StageRestoring {
		news = "The timed change has ended"
	} else if (p.Window.End != 0 || p.Window.Cancelled) && part.count(recovery.Succeeded)+part.count(recovery.InFlight) > 0 {
		next = StageInForce
	}
	if done := part.count(recovery.Succeeded); done < len(part.Steps) {
		news += fmt.Sprintf(" only in part (steps done: %d of %d)", done, len(part.Steps))
	}
	p.tell(next, strings.TrimSpace(news+". "+part.Reason))
}

func (h *Host) serveWindow(ctx context.Context, seen *plan) error {
	w := seen.Window
	if len(w.News) > 0 {
		return h.postNews(ctx, seen)
	}
	var part *plan
	var err error
	next, failure := StageApplying, "The timed change could not start"
	switch {
	case w.Stage == StageInForce:
		next, failure = StageRestoring, "The timed change has ended, and nothing was put back"
		part, err = h.endPart(ctx, seen)
	case w.End != 0 && h.now() >= w.End:
		err = errPlanState.because("its whole window passed before the host could act, so nothing was changed")
	default:
		part, err = h.startPart(ctx, seen)
	}
	if errors.Is(err, ErrPermission) {
		err = ErrPermission.because("it is no longer permitted")
	}
	if passing(err) {
		return err // the plan stays due
	}
	refusal, refused := errors.AsType[*Problem](err)
	_, err = h.changePlan(ctx, seen.ID, func(tx storage.Tx, p *plan) error {
		switch {
		case p.Window.Stage != w.Stage:
			return errNothingToDo
		case refused:
			p.tell(StageOver, failure+": "+refusal.cause()+".")
			_, err := h.attest(ctx, tx, p, receipts.BySystem(), string(recovery.Stop), "the timed change could not be carried out", evidence{})
			return err
		}
		started := *part
		started.PartOf, started.protected, started.OnServer = p.ID, true, true
		p.Window.Stage, p.Window.Parts = next, append(p.Window.Parts, started.ID)
		p.touch()
		h.open(&started)
		return errors.Join(h.accept(ctx, tx, &started, receipts.BySystem(), started.Digest), h.savePlan(tx, &started))
	})
	return err
}

// startPart sets the values on the rows as they are now, which is what the end puts back.
func (h *Host) startPart(ctx context.Context, timed *plan) (part *plan, err error) {
	if err := h.checkPart(ctx, timed); err != nil {
		return nil, err
	}
	part = h.offspring(timed)
	part.NotAfter = timed.Window.End
	part.Steps, err = h.observe(ctx, timed.Principal, timed.Steps)
	return part, err
}

// endPart puts back the rows that still hold the values that the start set. It goes
// by values, not versions, since over days a row's other fields are bound to change.
func (h *Host) endPart(ctx context.Context, timed *plan) (*plan, error) {
	if err := h.checkPart(ctx, timed); err != nil {
		return nil, err
	}
	start, err := h.readPlan(ctx, timed.Window.Parts[0], allSteps)
	if err != nil {
		return nil, err
	}
	sent := slices.DeleteFunc(start.Steps, func(s step) bool { return s.SentAt == 0 || s.progress() == recovery.Failed })
	present, err := h.readRows(ctx, timed.Principal, sent)
	if err != nil {
		return nil, err
	}
	var changes []Change
	changed := 0
	for _, s := range slices.Backward(sent) {
		versions := s.stillHeld(present[s.Resource])
		if changed += len(s.Rows) - len(versions); len(versions) > 0 {
			changes = append(changes, h.reverse(s, versions))
		}
	}
	if len(changes) == 0 {
		return nil, ErrStale.because("every row has been changed since it started")
	}
	part := h.offspring(timed)
	if changed > 0 {
		part.Reason = fmt.Sprintf("Rows left alone because they were changed meanwhile: %d.", changed)
	}
	part.Steps, err = h.compile(changes)
	for i := 0; err == nil && i < len(part.Steps); i++ {
		part.Steps[i].Found, err = part.Steps[i].cut(present[part.Steps[i].Resource])
	}
	return part, err
}

func (h *Host) checkPart(ctx context.Context, timed *plan) error {
	if h.config.Rows == nil {
		return errPlanState.because("the host can no longer read rows")
	}
	return h.permit(ctx, timed.Principal, timed.operations()...)
}

// postNews reports in the conversation, even one that is otherwise full.
func (h *Host) postNews(ctx context.Context, seen *plan) error {
	_, err := h.changePlanUnder(ctx, []string{planLock(seen.ID), conversationLock(seen.Conversation)}, seen.ID, allSteps, func(tx storage.Tx, p *plan) error {
		c, err := loadConversation(tx, p.Principal, p.Conversation)
		if err != nil {
			return err
		}
		for _, news := range p.Window.News {
			n := c.grow(h.newMessage(RoleAssistant, StatusCompleted))
			n.Message.Content = news
			err = errors.Join(err, c.saveNode(tx, n))
		}
		p.Window.News = nil
		announce(tx, c.ID, staleConversation)
		return errors.Join(err, h.saveConversation(tx, c))
	})
	return err
}
