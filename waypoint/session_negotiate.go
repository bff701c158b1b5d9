package waypoint

import (
	"context"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	version10 = "1.0"
	version11 = "1.1"
)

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
