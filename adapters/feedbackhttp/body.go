package feedbackhttp

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/adapters/internal/feedbackreply"
	"github.com/frontdesk/frontdesk/feedback"
)

const (
	// Bodies over smallBody share largeBodyBudget and wait their turn, so that a
	// crowd of them cannot exhaust memory, and never holds up a small one.
	smallBody       = 64 << 10
	largeBodyBudget = 16 << 20

	maxWaiting = 128

	silenceLimit = 10 * time.Second // of a sender whose turn it is
	queueLimit   = 2 * time.Minute
	turnLimit    = 2 * time.Minute // to send a large body and take the answer
)

// readBody reads a body of at most limit bytes.
func (x *exchange) readBody(limit int) ([]byte, error) {
	size := x.r.ContentLength
	if size > int64(limit) {
		return nil, x.refuseBody(limit)
	}
	var body bytes.Buffer
	if size <= smallBody {
		if whole, err := readUpTo(&body, x.r.Body, max(size, 0), smallBody); whole || err != nil {
			return body.Bytes(), err
		}
		size = int64(limit) // it came without a length
	}
	if err := x.awaitTurn(size); err != nil {
		return nil, err
	}
	sender := upload{x.r.Body, http.NewResponseController(x.w), time.Now().Add(turnLimit)}
	if whole, err := readUpTo(&body, sender, size, limit); whole || err != nil {
		return body.Bytes(), err
	}
	return nil, x.refuseBody(limit)
}

// upload cuts off a sender who falls silent, since others wait for the budget.
type upload struct {
	body       io.Reader
	connection *http.ResponseController
	turnEnds   time.Time
}

func (u upload) Read(buffer []byte) (int, error) {
	_ = u.connection.SetReadDeadline(time.Now().Add(min(silenceLimit, time.Until(u.turnEnds)))) // see allow
	return u.body.Read(buffer)
}

// readUpTo reads on until the body ends or is over limit.
func readUpTo(body *bytes.Buffer, from io.Reader, expected int64, limit int) (whole bool, err error) {
	body.Grow(int(expected) + bytes.MinRead)
	if _, err := body.ReadFrom(io.LimitReader(from, int64(limit+1-body.Len()))); err != nil {
		return false, feedback.Errorf(feedback.BadRequest, "the body was cut short or came too slowly")
	}
	return body.Len() <= limit, nil
}

// refuseBody lets a client that is already sending finish, within reason, since
// many cannot read an answer before then.
func (x *exchange) refuseBody(limit int) error {
	if patience := 2 * int64(limit); x.r.ContentLength <= patience && x.r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, x.r.Body, patience) // however that ends, the answer is the same
	}
	return feedback.OverLimit(limit)
}

func (x *exchange) awaitTurn(size int64) error {
	size = min(size, largeBodyBudget) // a larger one goes alone
	x.allow(queueLimit + turnLimit)
	turn, cancel := context.WithTimeout(x.r.Context(), queueLimit)
	defer cancel()
	defer x.waiting.Add(-1)
	if x.waiting.Add(1) > maxWaiting || x.bodies.Acquire(turn, size) != nil {
		return feedback.Errorf(feedbackreply.Unavailable, "too many large bodies are waiting; try again shortly")
	}
	x.held = size
	x.allow(turnLimit)
	return nil
}

// allow replaces the server's timeouts, unless middleware hides the connection.
func (x *exchange) allow(limit time.Duration) {
	connection, deadline := http.NewResponseController(x.w), time.Now().Add(limit)
	_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline)
}

func (x *exchange) releaseBody() {
	if x.held > 0 {
		x.bodies.Release(x.held)
	}
}
