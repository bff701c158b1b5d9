package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/frontdesk/frontdesk/internal/waypointhost/items"
	"github.com/frontdesk/frontdesk/waypoint"
)

// turn is what the script does about one user message.
type turn struct {
	Problem  *waypoint.Problem `json:"problem"`
	Content  string            `json:"content"`
	Blocks   []waypoint.Block  `json:"blocks"`
	Chunks   []string          `json:"chunks"`
	Interval int               `json:"interval"` // milliseconds between chunks
	Ending   string            `json:"ending"`   // held, failed or unavailable; anything else completes
	Plan     *struct {
		Rows []string `json:"rows"`
	} `json:"plan"`
}

// cue is a turn that a message has taken and the assistant has yet to play.
type cue struct {
	waypoint.Incoming
	turn  *turn         // nil if the script had run out
	shown chan struct{} // closed once the POST may be answered
}

// script is the assistant.
type script struct {
	items *items.API
	mu    sync.Mutex
	turns []turn
	cues  []*cue
}

func (s *script) replace(turns []turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turns = turns
}

func (s *script) screen(ctx context.Context, message waypoint.Incoming) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	twin := func(c *cue) bool {
		return c.ConversationID == message.ConversationID && c.ClientMessageID == message.ClientMessageID
	}
	if slices.ContainsFunc(s.cues, twin) {
		return nil
	}
	c := &cue{Incoming: message, shown: make(chan struct{})}
	if len(s.turns) > 0 {
		c.turn, s.turns = &s.turns[0], s.turns[1:]
		if problem := c.turn.Problem; problem != nil {
			problem.Status = http.StatusConflict
			return problem
		}
		if taken, ok := ctx.Value(cueKey{}).(**cue); ok {
			*taken = c
		}
	}
	s.cues = append(s.cues, c)
	return nil
}

func (s *script) takeCue(t *waypoint.Turn) *cue {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, c := range s.cues {
		if c.ConversationID == t.ConversationID && c.Content == t.Text {
			s.cues = slices.Delete(s.cues, i, i+1)
			return c
		}
	}
	return nil
}

// Reply implements waypoint.Assistant.
func (s *script) Reply(ctx context.Context, t *waypoint.Turn) error {
	c := s.takeCue(t)
	if c == nil || c.turn == nil {
		return nil
	}
	shown := sync.OnceFunc(func() { close(c.shown) })
	defer shown()
	err := t.Say(c.turn.Content)
	for i, chunk := range c.turn.Chunks {
		if i > 0 && c.turn.Interval > 0 {
			shown()
			select {
			case <-ctx.Done():
			case <-time.After(time.Duration(c.turn.Interval) * time.Millisecond):
			}
		}
		err = errors.Join(err, t.Say(chunk))
	}
	for _, block := range c.turn.Blocks {
		err = errors.Join(err, t.Show(block))
	}
	if plan := c.turn.Plan; plan != nil {
		s.items.Reset(plan.Rows...)
		_, refusal := t.Propose(ctx, retitle(plan.Rows...))
		err = errors.Join(err, refusal)
	}
	switch c.turn.Ending {
	case "held":
		shown()
		<-ctx.Done()
		return ctx.Err()
	case "failed":
		return errors.New("the script ends this reply as failed")
	case "unavailable":
		return &waypoint.Problem{Code: waypoint.CodeUnavailable, ID: "script"}
	}
	return err
}

func retitle(rows ...string) (proposal waypoint.Proposal) {
	for _, row := range rows {
		change := waypoint.Change{Operation: "items.update", Rows: []string{row}, Values: waypoint.Values{"title": waypoint.Value("After")}}
		proposal.Changes = append(proposal.Changes, change)
	}
	return proposal
}

// FillForm implements waypoint.FormFiller.
func (s *script) FillForm(_ context.Context, form waypoint.FormTurn) (map[string]waypoint.FormFillValue, error) {
	drafted := map[string]waypoint.FormFillValue{}
	for _, field := range form.Fields {
		drafted[field.Name] = waypoint.FormFillValue{Value: waypoint.Value("Drafted " + field.Label)}
	}
	return drafted, nil
}
