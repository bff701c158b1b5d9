package waypoint

import (
	"cmp"
	"context"
	"slices"
)

// Session is one signed-in user's client. It sees only that user's conversations
// and plans.
type Session struct {
	host      *Host
	principal string
	agreement Negotiated // zero with none
}

// Session returns a user's session, with no agreement.
func (h *Host) Session(principal string) Session { return Session{host: h, principal: principal} }

// Under returns the session under an agreement from [Host.Negotiate].
func (s Session) Under(ctx context.Context, agreementID string) (_ Session, err error) {
	s.agreement, err = s.host.useAgreement(ctx, s.principal, agreementID)
	return s, err
}

// status is how a message's status is shown to this client.
func (s Session) status(status Status) Status {
	if status == StatusStopped && s.agreement.AgreementID != "" && !slices.Contains(s.agreement.Capabilities, CapReplyStop) {
		return StatusFailed
	}
	return status
}

func (s Session) protects() bool { return slices.Contains(s.agreement.Capabilities, CapPlanRecovery) }

func (s Session) protocol(c *conversation) string { return cmp.Or(s.agreement.Protocol, c.Protocol) }
