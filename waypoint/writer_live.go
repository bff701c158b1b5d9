package waypoint

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/storage"
)

// writerPatience is how long a reader waits for a writer that may have died.
const writerPatience = time.Second

func writerTopic(conversationID string) string { return "waypoint/writer/" + conversationID }
func textTopic(conversationID string) string   { return "waypoint/text/" + conversationID }

// writerRequest asks a reply's writer for its text. The zero value has it look at
// the conversation again.
type writerRequest struct {
	Text bool `json:"text,omitzero"`
	From int  `json:"from,omitzero"`
}

// liveText is a reply's text from a byte offset on.
type liveText struct {
	Node  int    `json:"node"`
	From  int    `json:"from,omitzero"`
	Text  string `json:"text,omitzero"`
	Ended bool   `json:"ended,omitzero"`
}

func (w *writer) shareText(from int) {
	number, text := w.written()
	from = min(from, len(text))
	w.host.config.Store.Publish(w.ctx, textTopic(w.conversationID), Value(liveText{Node: number, From: from, Text: text[from:]}))
}

// liveReply returns the message that is being written, or nil. The store has its
// text up to the last checkpoint; the rest comes from the writer, on whichever replica.
func (h *Host) liveReply(ctx context.Context, principal, conversationID string) (n *node, err error) {
	waiting, cancel := context.WithTimeout(ctx, writerPatience)
	defer cancel()
	answers := h.config.Store.Subscribe(waiting, textTopic(conversationID))

	var hasWriter bool
	err = h.readConversation(ctx, principal, conversationID, func(r storage.Reader, c *conversation) (err error) {
		if c.Writing != nil && c.Writing.Node != 0 {
			hasWriter = c.Writing.Lease > h.now()
			n, err = c.node(r, c.Writing.Node)
		}
		return err
	})
	if err != nil || !hasWriter {
		return n, err
	}
	stored := n.Message.Content
	h.config.Store.Publish(ctx, writerTopic(conversationID), Value(writerRequest{Text: true, From: len(stored)}))
	for message := range answers {
		var live liveText
		switch {
		case json.Unmarshal(message, &live) != nil, live.Node == 0, live.Node == n.Number && live.Ended:
			return n, nil
		case live.Node == n.Number && live.From <= len(stored) && live.From+len(live.Text) >= len(stored):
			n.Message.Content = stored[:live.From] + live.Text
			return n, nil
		}
	}
	return n, nil
}
