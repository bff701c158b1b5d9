package feedbackhttp

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/frontdesk/frontdesk/feedback"
)

const (
	smallBody = 64 << 10 // is read at once, and takes no turn

	silenceLimit  = 10 * time.Second // within a large body
	transferLimit = 2 * time.Minute  // to send one
)

var errCutShort = feedback.Errorf(feedback.BadRequest, "the body was cut short or came too slowly")

// readBody reads a body of at most limit bytes.
func (x *exchange) readBody(limit int) ([]byte, error) {
	size := x.r.ContentLength
	if size > int64(limit) {
		return nil, x.refuseBody(limit)
	}
	var start []byte
	if size <= smallBody {
		var err error
		if start, err = readAll(io.LimitReader(x.r.Body, smallBody+1), size); err != nil || len(start) <= smallBody {
			return start, err
		}
		size = int64(limit) // it came without a length
	}
	body, err := x.readLargeBody(start, size, limit)
	if len(body) > limit {
		return nil, x.refuseBody(limit)
	}
	return body, err
}

// readLargeBody reads at most a byte over the limit. It waits for its turn only once
// the body has arrived, so a slow sender holds up nobody.
func (x *exchange) readLargeBody(start []byte, size int64, limit int) ([]byte, error) {
	if err := x.join(); err != nil {
		return nil, err
	}
	x.extendTimeouts()
	sender := &upload{body: x.r.Body, connection: http.NewResponseController(x.w)}
	body := io.LimitReader(io.MultiReader(bytes.NewReader(start), sender), int64(limit)+1)
	if x.spool == nil {
		if err := x.awaitBody(size); err != nil {
			return nil, err
		}
		return readAll(body, size)
	}
	size, err := x.spool.fill(body)
	if err == nil {
		err = x.awaitBody(size)
	}
	if err != nil {
		return nil, err
	}
	return x.spool.body()
}

// awaitBody lets a long body go alone. The worst takes over ten times its size, and
// must not have to queue again, with all that memory, for a larger share.
func (x *exchange) awaitBody(size int64) error {
	if size > largeBudget/8 {
		return x.await(largeBudget)
	}
	return x.await(int(size))
}

// upload cuts off a sender who falls silent or never ends.
type upload struct {
	body       io.Reader
	connection *http.ResponseController
	deadline   time.Time
}

func (u *upload) Read(buffer []byte) (int, error) {
	if u.deadline.IsZero() {
		u.deadline = time.Now().Add(transferLimit)
	}
	_ = u.connection.SetReadDeadline(time.Now().Add(min(silenceLimit, time.Until(u.deadline)))) // see extendTimeouts
	n, err := u.body.Read(buffer)
	if err != nil && err != io.EOF {
		err = errCutShort
	}
	return n, err
}

func readAll(from io.Reader, expected int64) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, max(expected, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(from); err != nil {
		return nil, errCutShort
	}
	return body.Bytes(), nil
}

// refuseBody lets a client that is already sending finish, within reason, since
// many cannot read an answer before then.
func (x *exchange) refuseBody(limit int) error {
	x.endTurn()
	if patience := 2 * int64(limit); x.r.ContentLength <= patience && x.r.Header.Get("Expect") == "" {
		_, _ = io.CopyN(io.Discard, x.r.Body, patience) // however that ends, the answer is the same
	}
	return feedback.OverLimit(limit)
}

// extendTimeouts replaces the server's own with time to queue and to answer, unless
// middleware hides the connection.
func (x *exchange) extendTimeouts() {
	connection, deadline := http.NewResponseController(x.w), time.Now().Add(queueLimit+transferLimit)
	_ = connection.SetWriteDeadline(deadline)
	if x.r.ContentLength != 0 { // passing it ends the request's context, and an export may take longer
		_ = connection.SetReadDeadline(deadline)
	}
}
