package waypoint

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/frontdesk/frontdesk/storage"
)

const (
	modeFormFill = "form-fill"
	listBatch    = 500
	maxTitle     = 2000
)

// Create starts a conversation, or returns the one that the request's creation id
// made before.
func (s Session) Create(ctx context.Context, request CreateConversation) (_ Conversation, created bool, err error) {
	if request.Title == "" || utf8.RuneCountInString(request.Title) > maxTitle {
		return Conversation{}, false, invalidRequest("a title has 1 to %d characters", maxTitle)
	}
	c := s.newConversation(request.Title, request.Protocol)
	if c.FormContext, err = s.formContext(ctx, request); err != nil {
		return Conversation{}, false, err
	}
	creation := "waypoint/creation/" + storage.Digest(s.principal, request.ClientCreationID)
	id, err := storage.Write(ctx, s.host.config.Store, []string{conversationCountKey(s.principal)}, func(tx storage.Tx) (string, error) {
		c := new(*c) // a transaction may run again
		if request.ClientCreationID == "" {
			return c.ID, s.host.addConversation(tx, c)
		}
		earlier, found, err := tx.Get(creation)
		if err != nil || found {
			return string(earlier), err
		}
		c.Creation = creation
		tx.Put(creation, []byte(c.ID))
		return c.ID, s.host.addConversation(tx, c)
	})
	if err != nil || id == c.ID {
		return Conversation{Protocol: s.protocol(c), Summary: c.Summary}, err == nil, err
	}
	first, err := s.Conversation(ctx, id)
	if err == nil && first.identity() != c.identity() {
		err = refused("creation").because("the clientCreationId belongs to another kind of conversation")
	}
	return first, false, err
}

func (s Session) newConversation(title, protocol string) *conversation {
	return &conversation{
		Summary:   Summary{ID: s.host.newID("conv"), Title: title},
		Principal: s.principal, Protocol: cmp.Or(protocol, s.agreement.Protocol, version10), CreatedAt: s.host.now(),
	}
}

func (f FormContext) subjectKey() string {
	if f.Subject == nil {
		return ""
	}
	return f.Subject.Key
}

func (f FormContext) identity() [4]string {
	return [4]string{f.Mode, f.subjectKey(), f.ParentConversationID, f.Field}
}

// Conversations lists the user's conversations, newest first; with a subject key,
// only that form's.
func (s Session) Conversations(ctx context.Context, subjectKey string) ([]Summary, error) {
	all, err := s.conversations(ctx, subjectKey)
	slices.SortStableFunc(all, func(a, b conversation) int { return cmp.Compare(b.CreatedAt, a.CreatedAt) })
	summaries := make([]Summary, len(all))
	for i := range all {
		summaries[i] = all[i].Summary
	}
	return summaries, err
}

func (s Session) conversations(ctx context.Context, subjectKey string) ([]conversation, error) {
	return storage.Read(ctx, s.host.config.Store, func(r storage.Reader) (all []conversation, err error) {
		err = scanInBatches(r, storage.Range{Prefix: conversationsKey(s.principal), Limit: listBatch}, func(record storage.Record) error {
			c, err := storage.Decode[conversation](record)
			if subjectKey == "" || c.subjectKey() == subjectKey {
				all = append(all, c)
			}
			return err
		})
		return all, err
	})
}

// Summary returns a conversation without reading its messages.
func (s Session) Summary(ctx context.Context, id string) (summary Summary, err error) {
	err = s.host.readConversation(ctx, s.principal, id, func(_ storage.Reader, c *conversation) error {
		summary = c.Summary
		return nil
	})
	return summary, err
}

// Conversation returns a conversation, with a reply's text so far.
func (s Session) Conversation(ctx context.Context, id string) (Conversation, error) {
	c, nodes, err := s.host.readTree(ctx, s.principal, id)
	if err != nil {
		return Conversation{}, err
	}
	if c.Writing != nil && c.Writing.Node != 0 {
		live, err := s.host.liveReply(ctx, s.principal, id)
		if err != nil {
			return Conversation{}, err
		}
		if live != nil && live.Number == c.Writing.Node {
			nodes[live.Number-1] = *live
		}
	}
	versions := map[string]int{}
	for i := range nodes {
		if m := &nodes[i].Message; m.VersionIndex > 1 {
			versions[m.ID] = m.VersionIndex
		}
	}
	branch := nodes.branch(c.Tip)
	view := Conversation{Protocol: s.protocol(c), Summary: c.Summary, ReplyStatus: c.ReplyStatus, Messages: make([]Message, len(branch))}
	for i, n := range branch {
		m := &n.Message
		m.Status = s.status(m.Status)
		if m.VersionCount = versions[m.ID]; m.VersionCount > 0 {
			m.VersionIndex = max(m.VersionIndex, 1)
		}
		for _, block := range m.Blocks {
			if block.Answer != nil {
				block.Answer.Values = nil
			}
		}
		view.Messages[i] = *m
	}
	return view, nil
}
