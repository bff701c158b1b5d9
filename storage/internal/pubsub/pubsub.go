// Package pubsub fans messages out to the subscribers in one process.
package pubsub

import (
	"context"
	"sync"
)

// backlog is how many messages a subscriber may fall behind before it loses some.
const backlog = 64

// Hub routes messages by topic. The zero value is ready to use.
type Hub struct {
	mu     sync.Mutex
	topics map[string]map[chan []byte]struct{}
}

// Subscribe implements storage.Store.Subscribe.
func (h *Hub) Subscribe(ctx context.Context, topic string) <-chan []byte {
	// The extra slot always leaves room to report a gap.
	inbox := make(chan []byte, backlog+1)

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.topics == nil {
		h.topics = map[string]map[chan []byte]struct{}{}
	}
	if h.topics[topic] == nil {
		h.topics[topic] = map[chan []byte]struct{}{}
	}
	h.topics[topic][inbox] = struct{}{}

	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.topics[topic], inbox)
		if len(h.topics[topic]) == 0 {
			delete(h.topics, topic)
		}
		close(inbox)
	})
	return inbox
}

// Publish hands message to the topic's subscribers without waiting for any.
func (h *Hub) Publish(topic string, message []byte) {
	if message == nil {
		message = []byte{} // nil is reserved for gaps
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for inbox := range h.topics[topic] {
		deliver(inbox, message)
	}
}

// Gap tells every subscriber that it may have missed messages.
func (h *Hub) Gap() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, inboxes := range h.topics {
		for inbox := range inboxes {
			deliver(inbox, nil)
		}
	}
}

func deliver(inbox chan []byte, message []byte) {
	switch queued := len(inbox); {
	case queued < backlog:
		inbox <- message
	case queued == backlog:
		inbox <- nil
	}
}
