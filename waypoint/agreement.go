package waypoint

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	version10 = "1.0"
	version11 = "1.1"

	agreementLifetime = 24 * time.Hour
	agreementRenewal  = time.Hour // a use is stored at most this often
)

var tokenPattern = regexp.MustCompile(`^[A-Za-z0-9._~-]{1,128}$`)

// Capability is a part of the protocol that host and client may agree on.
type Capability string

// The capabilities, in the order in which they are answered.
const (
	CapPlans        Capability = "plans"
	CapFlows        Capability = "flows"
	CapWidgets      Capability = "widgets"
	CapStepUp       Capability = "step-up"
	CapScheduled    Capability = "scheduled"
	CapFormFill     Capability = "form-fill"
	CapPlanRecovery Capability = "plan-recovery"
	CapPlanLeave    Capability = "plan-leave"
	CapPlanKeep     Capability = "plan-keep"
	CapReplyStop    Capability = "reply-stop"
)

// Negotiation is what a client can speak.
type Negotiation struct {
	Protocol  string   `json:"protocol"`
	Supported []string `json:"supported"`
	Offer     *Offer   `json:"offer,omitzero"`
}

// Offer lists a client's capabilities.
type Offer struct {
	Capabilities []Capability `json:"capabilities"`
}

// Negotiated is what host and client have in common.
type Negotiated struct {
	Protocol     string       `json:"protocol"`
	Capabilities []Capability `json:"capabilities"`
	AgreementID  string       `json:"agreementId,omitzero"`
}

type agreement struct {
	Negotiated
	Lapses int64 `json:"lapses"`
}

// agreementCount spares each negotiation a scan. It may be too high, so it is
// worked out again before a refusal.
type agreementCount struct {
	Count      int   `json:"count"`
	FirstLapse int64 `json:"firstLapse"`
}

var errAgreementExpired = &Problem{Code: CodeAgreementExpired, ID: "agreement"}

func agreementsKey(principal string) string {
	return "waypoint/agreement/" + storage.Digest(principal) + "/"
}

func agreementCountKey(principal string) string {
	return "waypoint/agreements/" + storage.Digest(principal)
}

func (h *Host) possibleCapabilities() []Capability {
	c := &h.config
	_, fills := c.Assistant.(FormFiller)
	lacking := map[Capability]bool{
		CapFlows:     len(c.Flows) == 0,
		CapStepUp:    c.VerifyStepUp == nil,
		CapScheduled: c.Send == nil || c.Rows == nil,
		CapFormFill:  !fills,
	}
	all := []Capability{CapPlans, CapFlows, CapWidgets, CapStepUp, CapScheduled, CapFormFill, CapPlanRecovery, CapPlanLeave, CapPlanKeep, CapReplyStop}
	return slices.DeleteFunc(all, func(name Capability) bool { return lacking[name] || slices.Contains(c.Disable, name) })
}

func (h *Host) has(capability Capability) bool { return slices.Contains(h.capabilities, capability) }

// CheckProtocol refuses a request body's protocol if the host does not speak it.
func CheckProtocol(version string) error {
	if version != version10 && version != version11 {
		return &Problem{Code: CodeUpdateRequired, ID: "version"}
	}
	return nil
}

// Negotiate picks a version and capabilities, and remembers them if there was an offer.
func (h *Host) Negotiate(ctx context.Context, principal string, request Negotiation) (Negotiated, error) {
	if request.Supported == nil || request.Offer != nil && request.Offer.Capabilities == nil {
		return Negotiated{}, invalidRequest("supported, and an offer's capabilities, must be arrays")
	}
	var answer Negotiated
	for _, version := range []string{version10, version11} {
		if slices.Contains(request.Supported, version) {
			answer.Protocol = version
		}
	}
	if err := CheckProtocol(answer.Protocol); err != nil {
		return Negotiated{}, err
	}
	for _, name := range h.capabilities {
		switch {
		case request.Offer != nil && !slices.Contains(request.Offer.Capabilities, name):
		case name == CapFormFill && answer.Protocol != version11:
		case (name == CapPlanLeave || name == CapPlanKeep) && !slices.Contains(answer.Capabilities, CapPlanRecovery):
		case name == CapReplyStop && request.Offer == nil:
		default:
			answer.Capabilities = append(answer.Capabilities, name)
		}
	}
	if request.Offer == nil {
		return answer, nil
	}
	answer.AgreementID = h.newID("agr")
	return storage.Write(ctx, h.config.Store, []string{agreementCountKey(principal)}, func(tx storage.Tx) (Negotiated, error) {
		if err := h.countAgreement(tx, principal); err != nil {
			return answer, err
		}
		return answer, h.saveAgreement(tx, principal, answer)
	})
}

func (h *Host) countAgreement(tx storage.Tx, principal string) error {
	held, _, err := storage.Load[agreementCount](tx, agreementCountKey(principal))
	if err != nil {
		return err
	}
	now, limit := h.now(), h.config.Limits.Agreements
	if held.Count >= limit && now >= held.FirstLapse {
		all, err := storage.LoadRange[agreement](tx, storage.Range{Prefix: agreementsKey(principal)})
		if err != nil {
			return err
		}
		held = agreementCount{FirstLapse: math.MaxInt64}
		for _, a := range all {
			if a.Lapses > now {
				held = agreementCount{held.Count + 1, min(held.FirstLapse, a.Lapses)}
			}
		}
	}
	if held.Count >= limit {
		problem := &Problem{Code: CodeRateLimited, ID: "agreements", RetryAfter: int((held.FirstLapse-now)/1000) + 1}
		return problem.because("a user may hold %d agreements", limit)
	}
	lapses := h.after(agreementLifetime)
	return storage.Save(tx, agreementCountKey(principal), agreementCount{held.Count + 1, min(cmp.Or(held.FirstLapse, lapses), lapses)})
}

func (h *Host) saveAgreement(tx storage.Tx, principal string, answer Negotiated) error {
	lapses := h.after(agreementLifetime)
	return storage.SaveUntil(tx, agreementsKey(principal)+answer.AgreementID, agreement{answer, lapses}, time.UnixMilli(lapses))
}

// useAgreement finds one of the user's agreements and keeps it from lapsing.
func (h *Host) useAgreement(ctx context.Context, principal, id string) (Negotiated, error) {
	if !tokenPattern.MatchString(id) {
		return Negotiated{}, malformed("agreement")
	}
	load := func(r storage.Reader) (agreement, error) {
		a, _, err := storage.Load[agreement](r, agreementsKey(principal)+id)
		if err == nil && a.Lapses <= h.now() {
			err = errAgreementExpired
		}
		return a, err
	}
	a, err := storage.Read(ctx, h.config.Store, load)
	if err != nil || a.Lapses > h.after(agreementLifetime-agreementRenewal) {
		return a.Negotiated, err
	}
	return a.Negotiated, h.config.Store.Update(ctx, []string{agreementCountKey(principal)}, func(tx storage.Tx) error {
		if _, err := load(tx); err != nil {
			return err
		}
		return h.saveAgreement(tx, principal, a.Negotiated)
	})
}

// RevokeAgreements ends a user's agreements and closes the streams opened under
// them, on every replica. Call it when the user signs out.
func (h *Host) RevokeAgreements(ctx context.Context, principal string) error {
	key := agreementCountKey(principal)
	return h.config.Store.Update(ctx, []string{key}, func(tx storage.Tx) error {
		tx.Delete(key)
		tx.Publish(key, []byte("revoked"))
		return deleteAll(tx, agreementsKey(principal))
	})
}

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
