package waypoint

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/storage"
)

// event is a frame on its way to every replica. A reply's start, text and end come
// with their place, so that a stream can tell a repeat or a gap.
type event struct {
	Node   int            `json:"node,omitzero"`
	Offset int            `json:"offset,omitzero"`
	Type   string         `json:"type"`
	Body   jsontext.Value `json:"body"`
}

func newEvent(node, offset int, body frameBody) []byte {
	return Value(event{node, offset, body.frameType(), Value(body)})
}

func announce(tx storage.Tx, conversationID string, body frameBody) {
	tx.Publish(conversationTopic(conversationID), newEvent(0, 0, body))
}

// Stream is one connection's frames. It is not safe for concurrent use.
type Stream struct {
	session        Session
	ctx            context.Context
	close          func()
	conversationID string
	protocol       string
	events         <-chan []byte
	revocations    <-chan []byte // nil with no agreement

	sequence int64
	ready    []frameBody
	node     int  // the reply whose text is being followed
	sent     int  // how many bytes of it
	ended    bool // its writer may go on for a moment after a stop
}

// Stream follows a conversation until ctx ends or the stream is closed. Its first
// frames catch the client up.
func (s Session) Stream(ctx context.Context, conversationID string) (*Stream, error) {
	h := s.host
	if _, err := s.Summary(ctx, conversationID); err != nil {
		return nil, err
	}
	if !h.countStream(s.principal, +1) {
		problem := &Problem{Code: CodeRateLimited, ID: "streams", RetryAfter: 5}
		return nil, problem.because("a user may have %d streams open", h.config.Limits.Streams)
	}
	ctx, cancel := context.WithCancel(ctx)
	stream := &Stream{session: s, ctx: ctx, conversationID: conversationID, close: func() {
		cancel()
		h.countStream(s.principal, -1)
	}}
	stream.events = h.config.Store.Subscribe(ctx, conversationTopic(conversationID))
	if s.agreement.AgreementID != "" {
		stream.revocations = h.config.Store.Subscribe(ctx, agreementCountKey(s.principal))
	}
	if err := stream.catchUp(); err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

func (h *Host) countStream(principal string, change int) bool {
	h.streamsMu.Lock()
	defer h.streamsMu.Unlock()
	open := h.streams[principal] + change
	switch {
	case open > h.config.Limits.Streams:
		return false
	case open == 0:
		delete(h.streams, principal)
	default:
		h.streams[principal] = open
	}
	return true
}

// Close ends the stream. It must be called.
func (s *Stream) Close() {
	s.close()
	s.close = func() {}
}

// Next waits for frames and returns all that are ready, each as one line of JSON, or
// none if idle fires first. After an error the stream is over.
func (s *Stream) Next(idle <-chan time.Time) (frames []jsontext.Value, err error) {
	for len(s.ready) == 0 || len(s.events) > 0 && len(s.ready) < cap(s.events) {
		select {
		case <-s.ctx.Done():
			err = s.ctx.Err()
		case <-s.revocations:
			err = s.CheckAgreement()
		case message := <-s.events:
			err = s.take(message)
		case <-idle:
			if len(s.ready) == 0 {
				return nil, nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	for _, body := range s.ready {
		s.sequence++
		frame, err := joinObjects(frameHead{body.frameType(), s.protocol, s.sequence}, body)
		if err != nil {
			return nil, err
		}
		frames = append(frames, frame)
	}
	s.ready = nil
	return frames, nil
}

// CheckAgreement counts the open stream as a use of its agreement, and fails if
// that has ended.
func (s *Stream) CheckAgreement() (err error) {
	if id := s.session.agreement.AgreementID; id != "" {
		_, err = s.session.Under(s.ctx, id)
	}
	return err
}

func (s *Stream) emit(body frameBody) { s.ready = append(s.ready, body) }

func (s *Stream) take(message []byte) error {
	var e event
	if json.Unmarshal(message, &e) != nil || e.Body.Kind() != '{' {
		return s.catchUp() // some events were lost
	}
	if e.Node == 0 {
		s.emit(encodedFrame{e.Body, e.Type})
		return nil
	}

	var reply struct {
		frameTextDelta
		Status Status `json:"status"`
	}
	if err := json.Unmarshal(e.Body, &reply); err != nil {
		return err
	}
	switch e.Type {
	case frameMessageStart{}.frameType():
		s.follow(e.Node, reply.MessageID)
	case frameMessageEnd{}.frameType():
		if e.Node >= s.node {
			s.node, s.ended = e.Node, true
		}
		s.emit(frameMessageEnd{reply.MessageID, s.session.status(reply.Status)})
	default:
		if e.Node > s.node || s.follows(e.Node) && e.Offset > s.sent {
			return s.catchUpText()
		}
		s.extend(e.Node, reply.MessageID, e.Offset, reply.Text)
	}
	return nil
}

func (s *Stream) follows(node int) bool { return node == s.node && !s.ended }

func (s *Stream) follow(node int, messageID string) {
	if node > s.node {
		s.node, s.sent, s.ended = node, 0, false
		s.emit(frameMessageStart{MessageID: messageID, Role: RoleAssistant})
	}
}

// extend sends what the client lacks of text, which begins at offset.
func (s *Stream) extend(node int, messageID string, offset int, text string) {
	if s.follows(node) && offset+len(text) > s.sent {
		s.emit(frameTextDelta{MessageID: messageID, Text: text[s.sent-offset:]})
		s.sent = offset + len(text)
	}
}

func (s *Stream) catchUpText() error {
	live, err := s.session.host.liveReply(s.ctx, s.session.principal, s.conversationID)
	if err == nil && live != nil {
		s.follow(live.Number, live.Message.ID)
		s.extend(live.Number, live.Message.ID, 0, live.Message.Content)
	}
	return err
}

// catchUp sends whatever a client that saw no earlier frame needs.
func (s *Stream) catchUp() error {
	var c *conversation
	var newest *plan
	err := s.session.host.readConversation(s.ctx, s.session.principal, s.conversationID, func(r storage.Reader, loaded *conversation) (err error) {
		if c = loaded; c.NewestPlan != "" {
			newest, err = loadPlan(r, c.NewestPlan, allSteps)
		}
		return err
	})
	if err != nil {
		return err
	}
	s.protocol = s.session.protocol(c)
	s.emit(staleConversation)
	if c.Writing != nil {
		if err := s.catchUpText(); err != nil {
			return err
		}
		for _, call := range c.Writing.Calls {
			s.emit(frameToolCall{call})
		}
	}
	if newest != nil {
		s.emit(newest.frame())
		for _, read := range newest.planningReads() {
			s.emit(read)
		}
	}
	return nil
}
