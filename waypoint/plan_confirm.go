package waypoint

import (
	"context"
	"crypto/subtle"
	"errors"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

const (
	tokenLifetime = 10 * time.Minute
	maxRevoked    = 64 // older tokens are refused as unknown rather than stale
)

// token is what is kept of a plan's confirmation tokens once they are no longer shown.
type token struct {
	Hash     string   `json:"hash"`
	Revision int64    `json:"revision"`
	Expires  int64    `json:"expires"`
	Used     bool     `json:"used,omitzero"`
	Revoked  []string `json:"revoked,omitempty"`
}

// issue words the plan and binds a new token to its present revision.
func (h *Host) issue(p *plan) {
	secret := h.newID("ct")
	revoked := p.Token.Revoked
	if p.Token.Hash != "" {
		revoked = append(revoked[max(0, len(revoked)+1-maxRevoked):], p.Token.Hash)
	}
	p.Token = token{Hash: storage.Digest(secret), Revision: p.revision(), Expires: h.after(tokenLifetime), Revoked: revoked}
	p.Confirmation = h.word(p)
	p.Confirmation.Token, p.Confirmation.Revision, p.Confirmation.ExpiresAt = secret, p.Token.Revision, *timestamp(p.Token.Expires)
}

// tokenFault returns why a token does not confirm the plan, or "".
func (p *plan) tokenFault(secret string, now int64) string {
	hash := storage.Digest(secret)
	switch {
	case secret == "" || p.Token.Hash == "":
		return "missing"
	case slices.Contains(p.Token.Revoked, hash):
		return "stale"
	case subtle.ConstantTimeCompare([]byte(hash), []byte(p.Token.Hash)) != 1:
		return "mismatch"
	case p.Token.Used:
		return "used"
	case p.Token.Revision != p.revision():
		return "stale"
	case now >= p.Token.Expires:
		return "expired"
	}
	return ""
}

// moved reads an unconfirmed plan's rows again, and returns its steps if they differ.
func (h *Host) moved(ctx context.Context, p *plan) ([]step, error) {
	if h.config.Rows == nil {
		return nil, nil
	}
	steps, err := h.observe(ctx, p.Principal, p.Steps)
	if err != nil || slices.EqualFunc(steps, p.Steps, sameRows) {
		return nil, err
	}
	return steps, nil
}

// refresh keeps a confirmation true and usable: it is issued again if the rows have
// moved or its token has expired, and withdrawn if the plan can no longer apply.
// On an error it returns seen.
func (h *Host) refresh(ctx context.Context, seen *plan) (*plan, error) {
	if seen.state() != AwaitingConfirmation {
		return seen, nil
	}
	// Rows are not read for a user who may no longer change them.
	if err := h.permit(ctx, seen.Principal, seen.operations()...); err != nil {
		return seen, err
	}
	steps, err := h.moved(ctx, seen)
	stale, _ := errors.AsType[*Problem](err)
	if err != nil && !errors.Is(err, ErrStale) || err == nil && steps == nil && h.now() < seen.Token.Expires {
		return seen, err
	}
	p, err := h.changePlan(ctx, seen.ID, func(tx storage.Tx, p *plan) error {
		switch {
		case p.revision() != seen.revision():
			return errNothingToDo
		case stale != nil:
			return h.halt(ctx, tx, p, recovery.CausePlanChanged, "The plan no longer applies: "+stale.Detail+".")
		case steps != nil:
			p.Steps = slices.Clone(steps)
			return h.finalise(p)
		}
		p.touch()
		h.issue(p)
		return nil
	})
	if err != nil {
		return seen, err
	}
	return p, nil
}

func (s Session) confirm(ctx context.Context, conversationID string, reply replyConfirm) (Accepted, error) {
	h := s.host
	refuse := func(reason string) error {
		if reply.ClientReplyID == "" {
			return invalidRequest("a clientReplyId is required")
		}
		return &Problem{Code: CodeRefused, ID: reply.ClientReplyID, Confirmation: ConfirmationRefusal{reason}}
	}
	seen, err := h.readPlan(ctx, reply.PlanID, allSteps)
	if errors.Is(err, ErrNotFound) || err == nil && seen.Conversation != conversationID {
		err = refuse("mismatch")
	}
	if err == nil {
		err = h.permit(ctx, s.principal, seen.operations()...)
	}
	if err != nil {
		return Accepted{}, err
	}
	if seen.Recovery != nil && (reply.loose || !tokenPattern.MatchString(reply.ClientReplyID) || !tokenPattern.MatchString(reply.Digest)) {
		return Accepted{}, malformed("confirm-invalid")
	}
	if reason := seen.tokenFault(reply.ConfirmationToken, h.now()); reason != "" || reply.ClientReplyID == "" {
		return Accepted{}, refuse(reason)
	}
	steps, readErr := h.moved(ctx, seen)
	if readErr != nil && !errors.Is(readErr, ErrStale) {
		return Accepted{}, readErr
	}

	p, err := h.changePlan(ctx, seen.ID, func(tx storage.Tx, p *plan) error {
		if reason := p.tokenFault(reply.ConfirmationToken, h.now()); reason != "" {
			return refuse(reason)
		}
		if steps != nil || readErr != nil {
			return refuse("stale")
		}
		p.OnServer = h.config.RunOnServer && p.Recovery != nil && p.stepUps() == 0
		return h.accept(ctx, tx, p, receipts.ByOwner(s.principal), reply.Digest)
	})
	if err != nil {
		return Accepted{}, err
	}
	accepted := Accepted{ID: reply.ClientReplyID}
	if p.Recovery != nil && !p.OnServer {
		accepted.Acceptance = new(p.Recovery.Acceptance())
	}
	return accepted, nil
}

// accept consumes the token and starts the plan, or enrols a timed one.
func (h *Host) accept(ctx context.Context, tx storage.Tx, p *plan, actor receipts.Actor, digest string) error {
	switch {
	case p.Recovery != nil:
		// An execution's id leads back to its plan, so it needs no index.
		if _, err := p.Recovery.Accept(digest, p.ID+executionMark+h.newID("run")); err != nil {
			return err
		}
	case p.Window != nil:
		p.move(Submitted, "")
		p.Window.Stage = StageWaiting
	case digest != p.Digest:
		return &Problem{Code: CodeInvalidPlan, ID: "digest"}
	default:
		p.move(Running, p.Reason)
	}
	p.Token.Used = true
	if h.renew(p); p.OnServer {
		p.Lease = atOnce
	}
	reason := "confirmed by a person"
	if p.PartOf != "" {
		reason = "its timed plan was confirmed, and the time has come"
	}
	_, err := h.attest(ctx, tx, p, actor, "confirm", reason, evidence{})
	return err
}
