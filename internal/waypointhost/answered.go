package main

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/waypoint"
)

// patience bounds the wait for a reply that is queued behind a held one.
const patience = 3 * time.Second

type cueKey struct{}

// answeredFirst holds a POST's answer back until the scripted reply is stored,
// because the runner reads once, at once.
func (d *deployment) answeredFirst(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conversationID, body := r.PathValue("id"), peek(r)
		var taken *cue
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r.WithContext(context.WithValue(r.Context(), cueKey{}, &taken)))

		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		session := d.host.Session(d.signedIn(r).principal)
		reply := readReply(body)
		switch {
		case answer.Code != http.StatusOK:
		case reply.Kind == "form-fill":
			await(ctx, session, conversationID, func(messages []waypoint.Message) bool {
				return slices.ContainsFunc(messages, func(m waypoint.Message) bool { return answers(m, reply.Request) })
			})
		case taken != nil:
			select {
			case <-taken.shown:
			case <-ctx.Done():
			}
			await(ctx, session, conversationID, func(messages []waypoint.Message) bool {
				streams := taken.turn.Ending == "held" || taken.turn.Interval > 0
				return streams || !slices.ContainsFunc(messages, func(m waypoint.Message) bool { return m.Status == waypoint.StatusWriting })
			})
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
}

func answers(m waypoint.Message, request waypoint.FormFillRequest) bool {
	return m.Status == waypoint.StatusCompleted && slices.ContainsFunc(m.Blocks, func(block waypoint.Block) bool {
		fill, ok := block.Body.(waypoint.FormFill)
		return ok && fill.RequestID == request.RequestID
	})
}

func await(ctx context.Context, session waypoint.Session, conversationID string, done func([]waypoint.Message) bool) {
	for {
		if conversation, err := session.Conversation(ctx, conversationID); err != nil || done(conversation.Messages) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// peek returns as much of a body as the host would accept, and leaves it to be read again.
func peek(r *http.Request) []byte {
	start, _ := io.ReadAll(io.LimitReader(r.Body, waypointhttp.MaxBodySize+1)) // the host meets the same error
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(start), r.Body))
	return start
}

// reply is as much of a client's reply as the script looks at.
type reply struct {
	Kind    string                   `json:"kind"`
	PlanID  string                   `json:"planId"`
	Request waypoint.FormFillRequest `json:"request"`
}

func readReply(body []byte) (r reply) {
	_ = json.Unmarshal(body, &r) // the host refuses a bad one
	return r
}
