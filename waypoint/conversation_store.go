package waypoint

import (
	"context"

	"github.com/frontdesk/frontdesk/storage"
)

// conversation is a small record, so that appending costs the same at any length.
// Its messages form a tree, of which the path to Tip is shown.
type conversation struct {
	Summary
	Principal   string `json:"principal"`
	Protocol    string `json:"protocol"`
	CreatedAt   int64  `json:"createdAt"`
	ChangedAt   int64  `json:"changedAt"`
	Creation    string `json:"creation,omitzero"` // the key that its clientCreationId is under
	Size        int    `json:"size,omitzero"`     // nodes are numbered from 1 to Size
	Tip         int    `json:"tip,omitzero"`
	Branched    bool   `json:"branched,omitzero"`
	Prompts     int    `json:"prompts,omitzero"` // numbered likewise; those after Served wait for a reply
	Served      int    `json:"served,omitzero"`
	Writing     *reply `json:"writing,omitzero"` // answers prompt Served+1
	ReplyStatus Status `json:"replyStatus,omitzero"`
	NewestPlan  string `json:"newestPlan,omitzero"`
	Due         int64  `json:"due,omitzero"`

	// What counts towards its limits.
	Bytes   int `json:"bytes,omitzero"`
	Plans   int `json:"plans,omitzero"`
	Replies int `json:"replies,omitzero"`
}

type reply struct {
	Writer string     `json:"writer,omitzero"` // empty until a replica takes it
	Lease  int64      `json:"lease,omitzero"`
	Node   int        `json:"node,omitzero"` // zero until there is something to show
	Calls  []toolCall `json:"calls,omitempty"`

	// Loose counts the newest blocks, which are records of their own until the node is
	// next saved, so that adding one costs the same however many there are.
	Loose int `json:"loose,omitzero"`
}

// Conversations lie under their user's key, so nobody else can name one.
func conversationsKey(principal string) string {
	return "waypoint/conversation/" + storage.Digest(principal) + "/"
}

func conversationLock(id string) string  { return "waypoint/conversation/" + id }
func conversationTopic(id string) string { return "waypoint/frames/" + id }

func (c *conversation) contentKey() string { return "waypoint/content/" + c.ID + "/" }

func (c *conversation) key(part string) string { return c.contentKey() + part + "/" }

func (c *conversation) numbered(part string, n int) string {
	return c.key(part) + storage.Ordinal(int64(n))
}

func (c *conversation) named(part, name string) string { return c.key(part) + storage.Digest(name) }

func loadConversation(r storage.Reader, principal, id string) (*conversation, error) {
	if !tokenPattern.MatchString(id) {
		return nil, ErrNotFound
	}
	return mustLoad[conversation](r, conversationsKey(principal)+id)
}

func mustLoad[T any](r storage.Reader, key string) (*T, error) {
	value, found, err := storage.Load[T](r, key)
	if err == nil && !found {
		err = ErrNotFound
	}
	return &value, err
}

// scanInBatches visits all of a range, holding only keys.Limit records at a time.
func scanInBatches(r storage.Reader, keys storage.Range, visit func(storage.Record) error) error {
	for {
		records, err := r.Scan(keys)
		for i := 0; err == nil && i < len(records); i++ {
			keys.After, err = records[i].Key, visit(records[i])
		}
		if err != nil || len(records) < keys.Limit {
			return err
		}
	}
}

func (h *Host) readConversation(ctx context.Context, principal, id string, read func(storage.Reader, *conversation) error) error {
	return h.config.Store.View(ctx, func(r storage.Reader) error {
		c, err := loadConversation(r, principal, id)
		if err != nil {
			return err
		}
		return read(r, c)
	})
}

// changeConversation runs change and saves the conversation, in one transaction.
func (h *Host) changeConversation(ctx context.Context, principal, id string, change func(storage.Tx, *conversation) error, locks ...string) error {
	return h.config.Store.Update(ctx, append(locks, conversationLock(id)), func(tx storage.Tx) error {
		c, err := loadConversation(tx, principal, id)
		if err != nil {
			return err
		}
		if err := change(tx, c); err != nil {
			return err
		}
		return h.saveConversation(tx, c)
	})
}

func (c *conversation) job() job { return job{Principal: c.Principal, Conversation: c.ID} }

func (h *Host) saveConversation(tx storage.Tx, c *conversation) error {
	if c.Writing == nil && c.Served < c.Prompts {
		c.Writing = &reply{}
	}
	var due int64
	if c.Writing != nil {
		due = max(c.Writing.Lease, atOnce)
	}
	reschedule(tx, c.job(), &c.Due, due)
	h.markActive(tx, c.job(), &c.ChangedAt)
	return storage.Save(tx, conversationsKey(c.Principal)+c.ID, c)
}

// addConversation stores a new one. tx holds the lock of conversationCountKey.
func (h *Host) addConversation(tx storage.Tx, c *conversation) error {
	if err := h.countConversation(tx, c.Principal, +1); err != nil {
		return err
	}
	return h.saveConversation(tx, c)
}
