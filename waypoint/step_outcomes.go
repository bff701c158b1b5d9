package waypoint

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/recovery"
)

const (
	maxStoredResponse = 1 << 20 // a retry of a step that answered more gets no body
	saveAttempts      = 4
	saveDelay         = 50 * time.Millisecond
)

// finding is proof of what a step did.
type finding struct {
	outcome  Outcome
	produced map[string]string
	response Response // for a retry
	source   string
}

func responseKey(p *plan, position int) string { return responsePrefix + p.stepKey(position) }

func (r Response) header(name string) string {
	for key, values := range r.Header {
		if strings.EqualFold(key, name) && len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

// storable leaves out the credential, and any header that JSON cannot hold, such as one in Latin-1.
func storable(header map[string][]string) map[string][]string {
	header = maps.Clone(header)
	maps.DeleteFunc(header, func(name string, values []string) bool {
		return strings.EqualFold(name, "Set-Cookie") || !utf8.ValidString(name+" "+strings.Join(values, " "))
	})
	return header
}

// findingIn reads a 2xx or 4xx answer to the step.
func (s *step) findingIn(response Response) *finding {
	var body Values
	_ = json.Unmarshal(response.Body, &body) // the body need not be an object, or JSON
	member := func(name string) string {
		content, _ := text(body[name])
		return content
	}
	f := &finding{outcome: Outcome{StepID: s.ID, Status: response.Status, Attributed: true}, response: response, source: "the business API answered"}
	f.response.Header = storable(response.Header)
	if len(response.Body) > maxStoredResponse {
		f.response.Body = nil
	}
	if response.Status/100 != 2 {
		usual := ""
		if response.Status == 412 {
			usual = "The row has changed since the plan was made."
		}
		f.outcome.Reason = clip(cmp.Or(member("reason"), member("detail"), member("message"), member("error"), usual), 500)
		f.outcome.Retryable = response.Status == 408 || response.Status == 429
		return f
	}

	created := rowID(body["id"])
	if location, err := url.Parse(response.header("Location")); created == "" && err == nil && location.Path != "" {
		created = path.Base(location.Path)
	}
	var versions map[string]string
	_ = json.Unmarshal(body["versions"], &versions) // without them, an undo compares values
	f.produce(s, created, response.header("ETag"), versions)
	return f
}

// produce notes the rows and versions that the step left behind.
func (f *finding) produce(s *step, created, version string, bulkVersions map[string]string) {
	rows := s.Rows
	if s.Kind == KindCreate && created != "" {
		rows = []string{strings.ToValidUTF8(created, "\uFFFD")}
	}
	f.produced = map[string]string{}
	for _, row := range rows {
		if s.Kind == KindBulk {
			version = bulkVersions[row]
		}
		if f.produced[row] = ""; usableVersion(version) {
			f.produced[row] = version
		}
		if s.Kind != KindBulk {
			f.outcome.Version = f.produced[row]
		}
	}
}

// findingFrom turns a proof into what an answer would have said, or nil.
func (s *step) findingFrom(proof Proof) *finding {
	f := &finding{outcome: Outcome{StepID: s.ID, Attributed: true}, source: "the application looked afterwards"}
	f.response.Header = map[string][]string{"Content-Type": {"application/json"}}
	switch {
	case proof.Applied == proof.NoEffect:
		return nil
	case proof.Applied:
		f.outcome.Status, f.response.Status, f.response.Body = 200, 200, []byte("{}")
		f.produce(s, proof.Row, proof.Version, nil)
	default:
		f.outcome.Reason = "The request never took effect."
		f.response.Status, f.response.Body = 409, Value(refused("no-effect"))
	}
	return f
}

// record stores what a sent step did; with no finding, that its sender does not know.
// Losing it would leave the step unknown, so a passing fault is tried again.
func (h *Host) record(ctx context.Context, planID string, position int, f *finding) (p *plan, err error) {
	ctx, cancel := detach(ctx)
	defer cancel()
	for attempt := 1; ; attempt++ {
		p, err = h.changePlanUnder(ctx, h.planLocks(planID), planID, position, func(tx storage.Tx, p *plan) error { return h.apply(ctx, tx, p, position, f) })
		if attempt == saveAttempts || !errors.Is(err, storage.ErrUnavailable) && !errors.Is(err, storage.ErrInDoubt) {
			return p, err
		}
		time.Sleep(saveDelay << attempt)
	}
}

func (h *Host) apply(ctx context.Context, tx storage.Tx, p *plan, position int, f *finding) (err error) {
	s := &p.Steps[position]
	if f == nil {
		s.Doubt = true
		return nil
	}
	applied := f.outcome.Status/100 == 2
	if s.Outcome != nil {
		if applied == (s.progress() == recovery.Succeeded) {
			return errNothingToDo
		}
		return h.contradict(ctx, tx, p, s)
	}
	s.Outcome, s.Produced = &f.outcome, f.produced
	if p.Recovery == nil {
		p.advance(applied)
	} else if _, err := p.Recovery.Report(p.attempt(position), applied); err != nil {
		return err
	}
	h.renew(p)
	if p.Message != "" {
		announce(tx, p.Conversation, framePlanStep{PlanID: p.ID, Outcome: f.outcome})
	}
	truth := recovery.NotDone
	if applied {
		truth = recovery.Done
	}
	s.Receipt, err = h.attest(ctx, tx, p, receipts.BySystem(), "step", f.source, evidence{StepID: s.ID, Operation: s.Operation, Status: f.outcome.Status, Truth: truth})
	return errors.Join(err, storage.Save(tx, responseKey(p, position), f.response))
}

func (h *Host) contradict(ctx context.Context, tx storage.Tx, p *plan, s *step) error {
	if p.Recovery == nil {
		p.move(NeedsAttention, "The reports about step "+s.ID+" disagree.")
	} else if !p.Recovery.Contradict(s.ID) {
		return errNothingToDo
	}
	_, err := h.attest(ctx, tx, p, receipts.BySystem(), "contradiction", "a report disagrees with the record", evidence{StepID: s.ID, Operation: s.Operation, Truth: recovery.Unknown})
	return err
}

// Prove records what the application has found out about a step that was sent.
// Proof that disagrees with the record makes the step unknown for good.
func (h *Host) Prove(ctx context.Context, planID, stepID string, proof Proof) error {
	p, err := h.currentPlan(ctx, planID, allSteps)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(p.Steps, func(s step) bool { return s.ID == stepID })
	if i < 0 || p.Steps[i].SentAt == 0 {
		return refused(string(recovery.ErrNotAdmitted)).because("the plan has sent no such step")
	}
	f := p.Steps[i].findingFrom(proof)
	if f == nil {
		return invalidRequest("a proof says either Applied or NoEffect")
	}
	_, err = h.record(ctx, planID, i, f)
	return err
}
