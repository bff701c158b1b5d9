package waypoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

const maxSources = 50

// Assistant answers a user. It can read low fields and propose plans; it has no way
// to write, or to learn a sensitive value.
type Assistant interface {
	// Reply writes one message through turn, or none if it calls nothing. ctx ends
	// when the user stops the reply. After an error the message keeps its text and
	// is marked failed; a [*Problem] is also shown to the user.
	Reply(ctx context.Context, turn *Turn) error
}

// AssistantFunc makes a function an [Assistant].
type AssistantFunc func(ctx context.Context, turn *Turn) error

// Reply calls f.
func (f AssistantFunc) Reply(ctx context.Context, turn *Turn) error { return f(ctx, turn) }

// Turn is what an [Assistant] is to answer, and its means of answering. The methods
// are safe for concurrent use, and fail once the reply has ended.
type Turn struct {
	Principal      string
	ConversationID string

	// Either the user wrote Text, or gave Answer to a card.
	Text            string
	ClientMessageID string
	Extensions      jsontext.Value
	Answer          *CardAnswer

	writer *writer
	prompt *prompt
}

// Supports reports whether the user's client agreed to a capability.
func (t *Turn) Supports(capability Capability) bool {
	return slices.Contains(t.prompt.Agreed, capability)
}

// Say appends to the message's text, and streams it at once. Saying "" shows the
// message as being written, which lets the user stop it.
func (t *Turn) Say(text string) error {
	err := t.writer.say(strings.ToValidUTF8(text, "\uFFFD"))
	if err != nil {
		t.writer.lostText.Store(true)
	}
	return err
}

// Show appends a block to the message.
func (t *Turn) Show(block Block) error {
	copied, size, err := checkedCopy(block)
	if err != nil {
		return fmt.Errorf("waypoint: %w", err)
	}
	return t.writer.addBlock(copied, size)
}

// Cite adds a source to the message. "[n]" in the text refers to the nth.
func (t *Turn) Cite(source Source) error {
	if !filled(source.ID, source.Title, source.URL) {
		return errors.New("waypoint: a source needs an ID, a Title and a URL")
	}
	source.Title = clip(source.Title, 300)
	return t.writer.amend(len(Value(source)), func(_ storage.Tx, _ *conversation, n *node) error {
		n.Message.Sources = append(n.Message.Sources, source)
		return need(len(n.Message.Sources) <= maxSources, "waypoint: a message has at most 50 sources")
	})
}

// History returns the conversation so far, without the message that is being
// answered or any that wait behind it.
func (t *Turn) History(ctx context.Context) ([]Message, error) {
	c, nodes, err := t.writer.host.readTree(ctx, t.Principal, t.ConversationID)
	if err != nil {
		return nil, err
	}
	var history []Message
	for _, n := range nodes.branch(c.Tip) {
		unanswered := n.Message.Role == RoleUser && t.prompt.Node != 0 && n.Number >= t.prompt.Node
		if !unanswered && n.Message.Status != StatusWriting {
			history = append(history, n.Message)
		}
	}
	return history, nil
}

// Operations returns the part of the manifest that this user may use.
func (t *Turn) Operations(ctx context.Context) ([]Operation, error) {
	return t.writer.host.Operations(ctx, t.Principal)
}

// Read makes one of the manifest's reads as the user, and returns the low fields.
func (t *Turn) Read(ctx context.Context, operation string, query map[string]string) (jsontext.Value, error) {
	h := t.writer.host
	if h.config.Send != nil {
		return h.Read(ctx, t.Principal, operation, query)
	}
	o, err := h.checkRead(ctx, t.Principal, operation, query)
	if err != nil {
		return nil, err
	}
	return t.writer.readThroughClient(ctx, o, query)
}

// Propose puts a plan to the user and adds a block that shows it. A proposal that
// breaks a rule gets a [*Problem] that says which, and nothing is stored.
func (t *Turn) Propose(ctx context.Context, proposal Proposal) (planID string, err error) {
	h := t.writer.host
	p, err := h.newPlan(ctx, t.Principal, proposal, t.Supports(CapPlanRecovery))
	if err != nil {
		return "", err
	}
	attach := func(tx storage.Tx, c *conversation, n *node) error { return h.attach(tx, c, n, *p) }
	if err := t.writer.amend(0, attach); err != nil {
		return "", err
	}
	return p.ID, nil
}
