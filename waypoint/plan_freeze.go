package waypoint

import (
	"slices"

	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

// freeze turns every step into its exact request, if all their rows are known.
func (h *Host) freeze(p *plan) bool {
	if slices.ContainsFunc(p.Steps, func(s step) bool { return s.Found == nil }) {
		return false
	}
	for i := range p.Steps {
		p.Steps[i].freeze()
	}
	p.Digest = PlanDigest(p.ID, p.wireSteps())
	return true
}

func (s *step) freeze() {
	request := &CanonicalRequest{Method: s.Method, Path: s.Path, Headers: map[string]string{}}
	switch s.Kind {
	case KindBulk:
		s.Before, s.After = byField(s.Found.Values, s.Fields), byField(s.Values, s.Fields)
		request.Body = string(Value(Rows{Values: s.Values, Versions: s.Found.Versions}))
	case KindCreate:
		s.Before, s.After = Values{}, s.Values[""]
		request.Body = string(Value(s.After))
	default:
		row := s.Rows[0]
		s.Before, s.After = s.Found.Values[row], s.Values[row]
		request.Body, request.Headers["If-Match"] = string(Value(s.After)), s.Found.Versions[row]
	}
	request.Digest = RequestDigest(*request)
	s.Request, s.PlanningRead = request, nil
}

func byField(rows map[string]Values, fields []string) Values {
	columns := Values{}
	for _, field := range fields {
		column := Values{}
		for row, values := range rows {
			column[row] = values[field]
		}
		columns[field] = Value(column)
	}
	return columns
}

func (h *Host) review(p *plan) recovery.Review {
	review := recovery.Review{ID: h.newID("rev"), Digest: p.Digest}
	for i := range p.Steps {
		review.Steps = append(review.Steps, p.Steps[i].ID)
	}
	return review
}

// finalise puts a stored plan to the user, with a new token, once all its rows are known.
func (h *Host) finalise(p *plan) error {
	if !h.freeze(p) {
		return nil
	}
	if p.Recovery == nil {
		p.move(AwaitingConfirmation, p.Reason)
	} else if err := p.Recovery.Review(h.review(p)); err != nil {
		return err
	}
	h.issue(p)
	return nil
}
