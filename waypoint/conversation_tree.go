package waypoint

import (
	"context"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// node is one version of a message.
type node struct {
	Number  int     `json:"number"`
	Parent  int     `json:"parent,omitzero"`
	Tip     int     `json:"tip,omitzero"`    // where this version's branch ended when it was last left
	Prompt  int     `json:"prompt,omitzero"` // what a reply answers
	Bytes   int     `json:"bytes,omitzero"`  // its share of the conversation's
	Message Message `json:"message"`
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

func (h *Host) readTree(ctx context.Context, principal, id string) (c *conversation, nodes tree, err error) {
	err = h.readConversation(ctx, principal, id, func(r storage.Reader, loaded *conversation) (err error) {
		c = loaded
		nodes, err = c.tree(r)
		return err
	})
	return c, nodes, err
}
