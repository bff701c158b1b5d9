package waypoint

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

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

// node is one version of a message.
type node struct {
	Number  int     `json:"number"`
	Parent  int     `json:"parent,omitzero"`
	Tip     int     `json:"tip,omitzero"`    // where this version's branch ended when it was last left
	Prompt  int     `json:"prompt,omitzero"` // what a reply answers
	Bytes   int     `json:"bytes,omitzero"`  // its share of the conversation's
	Message Message `json:"message"`
}

// prompt is something that the assistant is to answer.
type prompt struct {
	Node       int              `json:"node,omitzero"` // the user's message
	Extensions jsontext.Value   `json:"extensions,omitzero"`
	Answer     *CardAnswer      `json:"answer,omitzero"`
	Form       *FormFillRequest `json:"form,omitzero"`
	Agreed     []Capability     `json:"agreed,omitempty"`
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

func (c *conversation) node(r storage.Reader, number int) (*node, error) {
	n, err := mustLoad[node](r, c.numbered("node", number))
	if err != nil {
		return nil, err
	}
	return n, c.gatherBlocks(r, n)
}

func (c *conversation) hasLooseBlocks(n *node) bool {
	return c.Writing != nil && c.Writing.Node == n.Number && c.Writing.Loose > 0
}

func (c *conversation) gatherBlocks(r storage.Reader, n *node) error {
	if !c.hasLooseBlocks(n) {
		return nil
	}
	loose, err := storage.LoadRange[Block](r, storage.Range{Prefix: c.key("loose")})
	n.Message.Blocks = append(n.Message.Blocks, loose...)
	return err
}

func (c *conversation) saveNode(tx storage.Tx, n *node) error {
	for ; c.hasLooseBlocks(n); c.Writing.Loose-- {
		tx.Delete(c.numbered("loose", c.Writing.Loose))
	}
	size := len(Value(n.Message.Content)) + len(Value(n.Message.ClientMessageID)) + len(Value(n.Message.Blocks)) + len(Value(n.Message.Sources))
	c.Bytes, n.Bytes = c.Bytes+size-n.Bytes, size
	return storage.Save(tx, c.numbered("node", n.Number), n)
}

// grow puts a message after the tip. The caller saves the node.
func (c *conversation) grow(message Message) *node {
	c.Size++
	n := &node{Number: c.Size, Parent: c.Tip, Message: message}
	c.Tip = c.Size
	return n
}

func (h *Host) newMessage(role Role, status Status) Message {
	return Message{ID: h.newID("msg"), Role: role, Status: status, CreatedAt: h.now()}
}

// ask queues a prompt for the assistant.
func (s Session) ask(tx storage.Tx, c *conversation, p prompt) error {
	if s.host.config.Assistant == nil {
		return nil
	}
	c.Prompts++
	c.ReplyStatus, p.Agreed = "", s.agreement.Capabilities
	c.Bytes += len(Value(p))
	return storage.Save(tx, c.numbered("prompt", c.Prompts), p)
}

// tree is all of a conversation's nodes; node n is at index n-1.
type tree []node

func (c *conversation) tree(r storage.Reader) (tree, error) {
	nodes, err := storage.LoadRange[node](r, storage.Range{Prefix: c.key("node")})
	if err != nil || c.Writing == nil || c.Writing.Node == 0 {
		return nodes, err
	}
	return nodes, c.gatherBlocks(r, &nodes[c.Writing.Node-1])
}

// branch returns the path from the first message to tip.
func (t tree) branch(tip int) []*node {
	var path []*node
	for ; tip > 0; tip = t[tip-1].Parent {
		path = append(path, &t[tip-1])
	}
	slices.Reverse(path)
	return path
}

// versions returns every version of a message, oldest first.
func (t tree) versions(messageID string) (versions []*node) {
	for i := range t {
		if t[i].Message.ID == messageID {
			versions = append(versions, &t[i])
		}
	}
	return versions
}

// announceBlock gives a message's new block ids that the conversation does not have
// yet. The caller stores the block that it returns.
func (h *Host) announceBlock(tx storage.Tx, c *conversation, number int, messageID string, block Block) (Block, error) {
	for b := range block.walk {
		_, taken, err := tx.Get(c.named("block", b.ID))
		if err != nil {
			return block, err
		}
		if taken || b.ID == "" {
			b.ID = h.newID("blk")
		}
		tx.Put(c.named("block", b.ID), Value(number))
	}
	announce(tx, c.ID, frameBlock{MessageID: messageID, Block: block})
	return block, nil
}

// endReply ends the reply in progress. written is its text, if the caller has more
// of it than the store does.
func (c *conversation) endReply(tx storage.Tx, status Status, written string) error {
	ended := c.Writing
	defer func() { c.Writing = nil }() // only once its loose blocks are in its node
	c.Served++
	tx.Publish(writerTopic(c.ID), Value(writerRequest{}))
	if ended.Node == 0 {
		if status == StatusFailed || status == StatusUnavailable {
			c.ReplyStatus = status
			announce(tx, c.ID, staleConversation)
		}
		return nil
	}
	n, err := c.node(tx, ended.Node)
	if err != nil {
		return err
	}
	n.Message.Status = status
	if len(written) > len(n.Message.Content) {
		n.Message.Content = written
	}
	tx.Publish(textTopic(c.ID), Value(liveText{Node: n.Number, Ended: true}))
	tx.Publish(conversationTopic(c.ID), newEvent(n.Number, 0, frameMessageEnd{n.Message.ID, status}))
	return c.saveNode(tx, n)
}
