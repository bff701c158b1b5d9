package waypoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

// FlowSummary is a flow as one user has it.
type FlowSummary struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Favourite bool   `json:"favourite,omitzero"`
	RunCount  int    `json:"runCount,omitzero"`
	LastRunAt int64  `json:"lastRunAt,omitzero"` // Unix milliseconds
}

// FlowRun is the conversation that a flow started and, for a structured flow, its plan.
type FlowRun struct {
	ConversationID string      `json:"conversationId"`
	Plan           *PlanRecord `json:"plan,omitzero"`
}

// flowUse is one user's marks and counts, by flow id. A Title is set only by the user.
type flowUse map[string]FlowSummary

func flowUseKey(principal string) string { return "waypoint/flows/" + storage.Digest(principal) }

func (u flowUse) of(f flow.Flow) FlowSummary {
	summary := u[f.ID]
	summary.ID, summary.Title = f.ID, cmp.Or(summary.Title, f.Title)
	return summary
}

func (h *Host) checkFlows() (err error) {
	seen := map[string]bool{}
	for _, f := range h.config.Flows {
		problem := errors.Join(f.Validate(func(id string) bool { return h.operations[id].Writes() }), need(!seen[f.ID], "another flow has its id"))
		if seen[f.ID] = true; problem != nil {
			err = errors.Join(err, fmt.Errorf("flow %q: %w", f.ID, problem))
		}
	}
	return err
}

// Flows lists a tab: favourites, most-used, recent, presets (or "", which is all of
// them), or any tag.
func (s Session) Flows(ctx context.Context, tab string) ([]FlowSummary, error) {
	use, err := storage.Read(ctx, s.host.config.Store, s.flowUse)
	var listed []FlowSummary
	for _, f := range s.host.flows() {
		summary := use.of(f)
		include := slices.Contains(f.Tags, tab)
		switch tab {
		case "", "presets":
			include = true
		case "favourites":
			include = summary.Favourite
		case "most-used", "recent":
			include = summary.RunCount > 0
		}
		if include {
			listed = append(listed, summary)
		}
	}
	switch tab {
	case "most-used":
		slices.SortStableFunc(listed, func(a, b FlowSummary) int { return cmp.Compare(b.RunCount, a.RunCount) })
	case "recent":
		slices.SortStableFunc(listed, func(a, b FlowSummary) int { return cmp.Compare(b.LastRunAt, a.LastRunAt) })
	}
	return listed, err
}

func (h *Host) flows() []flow.Flow {
	if !h.has(CapFlows) {
		return nil
	}
	return h.config.Flows
}

func (s Session) flowUse(r storage.Reader) (flowUse, error) {
	use, found, err := storage.Load[flowUse](r, flowUseKey(s.principal))
	if !found {
		use = flowUse{}
	}
	return use, err
}

func (s Session) changeFlowUse(tx storage.Tx, f flow.Flow, change func(*FlowSummary)) (FlowSummary, error) {
	use, err := s.flowUse(tx)
	if err != nil {
		return FlowSummary{}, err
	}
	own := use[f.ID]
	change(&own)
	use[f.ID] = own
	return use.of(f), storage.Save(tx, flowUseKey(s.principal), use)
}

// Flow returns a flow's document.
func (s Session) Flow(id string) (flow.Flow, error) {
	for _, f := range s.host.flows() {
		if f.ID == id {
			return f, nil
		}
	}
	return flow.Flow{}, ErrNotFound
}

// PatchFlow sets the user's own favourite mark and title for a flow.
func (s Session) PatchFlow(ctx context.Context, id string, patch PatchFlow) (FlowSummary, error) {
	f, err := s.Flow(id)
	if err != nil {
		return FlowSummary{}, err
	}
	if patch.FlowID != id || patch.Favourite == nil || patch.Title == "" || utf8.RuneCountInString(patch.Title) > maxTitle {
		return FlowSummary{}, invalidRequest("a patch needs the route's flowId, favourite, and a title of 1 to %d characters", maxTitle)
	}
	return storage.Write(ctx, s.host.config.Store, []string{flowUseKey(s.principal)}, func(tx storage.Tx) (FlowSummary, error) {
		return s.changeFlowUse(tx, f, func(own *FlowSummary) { own.Favourite, own.Title = *patch.Favourite, patch.Title })
	})
}

// RunFlow starts a conversation with a flow's proposal, or with its text as the
// first message. Each call is a new run.
func (s Session) RunFlow(ctx context.Context, id string, run RunFlow) (FlowRun, error) {
	h := s.host
	f, err := s.Flow(id)
	if err != nil {
		return FlowRun{}, err
	}
	if run.FlowID != id || run.Values == nil {
		return FlowRun{}, invalidRequest("a run needs the route's flowId, and values")
	}
	bound, err := f.Bind(run.Values)
	if err != nil {
		return FlowRun{}, invalidRequest("%v", err)
	}
	var p *plan
	message := ReplyMessage{ClientMessageID: h.newID("flow"), Content: bound.Body}
	switch {
	case f.Kind == flow.Structured:
		var proposal Proposal
		if proposal, err = FlowProposal(bound); err == nil {
			p, err = h.newPlan(ctx, s.principal, proposal, s.protects())
		}
	case message.Content == "" || len(message.Content) > MaxMessageSize:
		err = invalidRequest("the flow's text is empty or too long")
	default:
		err = s.screen(ctx, "", message)
	}
	if err != nil {
		return FlowRun{}, err
	}
	return storage.Write(ctx, h.config.Store, []string{flowUseKey(s.principal), conversationCountKey(s.principal)}, func(tx storage.Tx) (FlowRun, error) {
		summary, err := s.changeFlowUse(tx, f, func(own *FlowSummary) { own.RunCount, own.LastRunAt = own.RunCount+1, h.now() })
		if err != nil {
			return FlowRun{}, err
		}
		c := s.newConversation(summary.Title, "")
		if p == nil {
			_, err := s.addUserMessage(tx, c, message)
			return FlowRun{ConversationID: c.ID}, errors.Join(err, h.addConversation(tx, c))
		}
		if err := errors.Join(h.postPlan(tx, c, p), h.addConversation(tx, c)); err != nil {
			return FlowRun{}, err
		}
		record, err := recordOf(loadPlan(tx, p.ID, allSteps))
		return FlowRun{ConversationID: c.ID, Plan: &record}, err
	})
}

// FlowProposal turns a bound structured flow into a proposal. In each step's
// arguments, "id" or "ids" names the rows, and the rest are the values.
func FlowProposal(bound flow.Flow) (Proposal, error) {
	var proposal Proposal
	for i, s := range bound.Steps {
		change := Change{Operation: s.Operation}
		var rows []jsontext.Value
		err := json.Unmarshal(s.Arguments, &change.Values)
		if many, given := change.Values["ids"]; given {
			err = json.Unmarshal(many, &rows)
		}
		if one, given := change.Values["id"]; given {
			rows = append(rows, one)
		}
		delete(change.Values, "id")
		delete(change.Values, "ids")
		for _, row := range rows {
			change.Rows = append(change.Rows, rowID(row))
		}
		if err != nil || !filled(change.Rows...) {
			return Proposal{}, invalidProposal("step %d: id must be a text or a number, and ids a list of them", i+1)
		}
		proposal.Changes = append(proposal.Changes, change)
	}
	return proposal, nil
}

// RunFlow asks for a saved request to be proposed with these values.
type RunFlow struct {
	FlowID string                    `json:"flowId"`
	Values map[string]jsontext.Value `json:"values"`
}

// PatchFlow sets one user's favourite mark and title for a flow.
type PatchFlow struct {
	FlowID    string `json:"flowId"`
	Favourite *bool  `json:"favourite"`
	Title     string `json:"title"`
}
