package hosttest

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/waypoint"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 20 * time.Second

// Stream is an open stream, read line by line.
type Stream struct {
	t        testing.TB
	lines    chan string
	sequence int64
	Close    func()
}

// Open follows a conversation with the transport that accept names.
func (c Client) Open(conversation, accept string) *Stream {
	c.T.Helper()
	response, err := (&http.Client{Transport: c.Transport}).Do(c.With("Accept", accept).request(http.MethodGet, conversation+"/stream", nil)) //nolint:bodyclose // Close does
	require.NoError(c.T, err)
	require.Equal(c.T, http.StatusOK, response.StatusCode)
	require.Equal(c.T, accept, response.Header.Get("Content-Type"))
	s := &Stream{t: c.T, lines: make(chan string, 1<<15), Close: func() { _ = response.Body.Close() }}
	go func() {
		defer close(s.lines)
		scanner := bufio.NewScanner(response.Body)
		for scanner.Buffer(nil, 4<<20); scanner.Scan(); {
			s.lines <- scanner.Text()
		}
	}()
	return s
}

// Follow opens an SSE stream.
func (c Client) Follow(conversation string) *Stream {
	c.T.Helper()
	return c.Open(conversation, "text/event-stream")
}

// Line returns the next line, or false once the stream has ended.
func (s *Stream) Line() (string, bool) {
	s.t.Helper()
	select {
	case line, open := <-s.lines:
		return line, open
	case <-time.After(Patience):
		require.FailNow(s.t, "the stream went silent")
		return "", false
	}
}

// Frame has the members of every type of frame, as a client reads them.
type Frame struct {
	Type      string                `json:"type"`
	Protocol  string                `json:"protocol"`
	MessageID string                `json:"messageId"`
	Role      waypoint.Role         `json:"role"`
	Text      string                `json:"text"`
	Status    waypoint.Status       `json:"status"`
	Plan      waypoint.Plan         `json:"plan"`
	PlanID    string                `json:"planId"`
	StepID    string                `json:"stepId"`
	Outcome   waypoint.Outcome      `json:"outcome"`
	Template  waypoint.ReadTemplate `json:"template"`
	Call      ToolCall              `json:"call"`
	Reads     []string              `json:"reads"`
	Problem   waypoint.Problem      `json:"problem"`
}

// ToolCall is a read that the host asks of its client.
type ToolCall struct {
	ID        string            `json:"id"`
	Operation string            `json:"operation"`
	Method    string            `json:"method"`
	Path      string            `json:"path"`
	Query     map[string]string `json:"query"`
	Label     string            `json:"label"`
}

// Frame returns the next frame, and requires the sequence to count up from 1.
func (s *Stream) Frame() Frame {
	s.t.Helper()
	for {
		line, open := s.Line()
		require.True(s.t, open, "the stream ended")
		if line == "" || line[0] == ':' {
			continue
		}
		data := []byte(strings.TrimPrefix(line, "data: "))
		check(s.t, "Frame", data)
		var frame struct {
			Frame
			Sequence int64 `json:"sequence"`
		}
		require.NoError(s.t, json.Unmarshal(data, &frame))
		s.sequence++
		require.Equal(s.t, s.sequence, frame.Sequence)
		return frame.Frame
	}
}

// Await skips to the next frame of a type.
func (s *Stream) Await(frameType string) Frame {
	s.t.Helper()
	for {
		if frame := s.Frame(); frame.Type == frameType {
			return frame
		}
	}
}

// Text returns the deltas up to the end of a message, and how it ended.
func (s *Stream) Text() (string, waypoint.Status) {
	s.t.Helper()
	var text strings.Builder
	for {
		switch frame := s.Frame(); frame.Type {
		case "text.delta":
			text.WriteString(frame.Text)
		case "message.end":
			return text.String(), frame.Status
		}
	}
}

// Ends requires the host to close the stream.
func (s *Stream) Ends() {
	s.t.Helper()
	for open := true; open; {
		_, open = s.Line()
	}
}
