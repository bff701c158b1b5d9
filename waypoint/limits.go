package waypoint

import (
	"cmp"

	"github.com/frontdesk/frontdesk/storage"
)

// Limits that are the same on every host.
const (
	MaxBlockDepth       = 8         // blocks inside blocks, counting the outermost
	MaxMessageSize      = 1 << 20   // bytes of an assistant's text and blocks in one message
	MaxConversationSize = 32 << 20  // bytes of JSON at which a conversation, which is read whole, is full
	MaxSteps            = 256       // in a plan
	MaxPlanSize         = 512 << 10 // bytes of new values in a plan, and of the present ones that a client reads for it
	MaxChanges          = 1000      // changed fields in a plan, over all its rows
	MaxFollowUps        = 64        // undos and continuations that stem from one plan; also resumptions of a legacy plan
)

const (
	maxFormContext    = 4 << 10 // bytes; every listing carries them
	repliesPerMessage = 10      // each reply is remembered, even one that changes nothing
)

// What an unset field of [Limits] means.
const (
	DefaultConversations = 10_000
	DefaultMessages      = 10_000
	DefaultPlans         = 1000
	DefaultStreams       = 32
	DefaultAgreements    = 1000
)

// Limits bound what one user can make the host hold. Zero is the default.
type Limits struct {
	Conversations int // kept, per user
	Messages      int // in a conversation, counting every version
	Plans         int // proposed in a conversation, not counting undos and continuations
	Streams       int // open at once, per user and replica
	Agreements    int // in force, per user
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Conversations: cmp.Or(l.Conversations, DefaultConversations),
		Messages:      cmp.Or(l.Messages, DefaultMessages),
		Plans:         cmp.Or(l.Plans, DefaultPlans),
		Streams:       cmp.Or(l.Streams, DefaultStreams),
		Agreements:    cmp.Or(l.Agreements, DefaultAgreements),
	}
}

func (l Limits) positive() bool {
	return min(l.Conversations, l.Messages, l.Plans, l.Streams, l.Agreements) > 0
}

func full(id string) *Problem { return &Problem{Code: CodeFull, ID: id} }

// conversationCountKey is also the lock for making or deleting one of a user's conversations.
func conversationCountKey(principal string) string {
	return "waypoint/conversations/" + storage.Digest(principal)
}

// countConversation notes that a user has one conversation more, or one fewer.
func (h *Host) countConversation(tx storage.Tx, principal string, change int) error {
	key := conversationCountKey(principal)
	count, _, err := storage.Load[int](tx, key)
	count += change
	switch limit := h.config.Limits.Conversations; {
	case err != nil:
		return err
	case change > 0 && count > limit:
		return full("conversations").because("a user may keep %d conversations", limit)
	case count <= 0:
		tx.Delete(key)
		return nil
	}
	return storage.Save(tx, key, count)
}

// checkRoom refuses another message.
func (h *Host) checkRoom(c *conversation) error {
	switch limit := h.config.Limits.Messages; {
	case c.Size+c.Prompts-c.Served >= limit:
		return full("messages").because("a conversation holds %d messages", limit)
	case c.Bytes >= MaxConversationSize:
		return full("messages").because("a conversation holds %d bytes", MaxConversationSize)
	}
	return nil
}

func (h *Host) checkRoomForReply(c *conversation) error {
	if c.Replies/repliesPerMessage >= h.config.Limits.Messages {
		return full("replies").because("a conversation takes %d replies", c.Replies)
	}
	return nil
}

// countPlan leaves out a plan made from another, so that a full conversation never stands in the way of an undo.
func (h *Host) countPlan(c *conversation, planID string) error {
	if planID != family(planID) {
		return nil
	}
	if c.Plans++; c.Plans > h.config.Limits.Plans {
		return full("plans").because("a conversation holds %d plans", h.config.Limits.Plans)
	}
	return nil
}

func checkRoomInFamily(r storage.Reader, planID string) error {
	followUps, err := r.Scan(storage.Range{Prefix: planKey(family(planID)) + derivedMark, Limit: MaxFollowUps})
	if err == nil && len(followUps) == MaxFollowUps {
		return full("follow-ups").because("%d undos and continuations may stem from one plan", MaxFollowUps)
	}
	return err
}
