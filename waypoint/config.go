package waypoint

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/waypoint/flow"
)

// What an unset field of [Config] means.
const (
	DefaultStepTimeout  = 30 * time.Second
	DefaultReplyTimeout = 10 * time.Minute
)

// Config sets up a [Host]. A principal is the application's own id for a user.
//
// The functions are called concurrently and never inside a transaction. Each may
// refuse with a [*Problem]; any other error reaches the user only as "unavailable".
type Config struct {
	Store storage.Store

	// Assistant answers messages. If it is also a [FormFiller], the host offers form
	// fill. With none, messages are stored and get no reply.
	Assistant Assistant

	// Manifest is everything that may be read or proposed.
	Manifest []Operation

	// Permit says whether a user holds an operation's Permission. It is asked at
	// each read, proposal, confirmation and step, and is required with a Manifest.
	Permit func(ctx context.Context, principal, permission string) (bool, error)

	// VerifyStepUp checks a one-time code, and must bound the guesses at it. It
	// is required if an operation has StepUp.
	VerifyStepUp func(ctx context.Context, principal, code string) (bool, error)

	// Rows reads rows of a resource as the user, leaving out any that do not exist.
	// With none, the client reads them for each plan and the host takes its word.
	// A proposal may name a row's version only if the row also has it in a low field
	// that a read returns.
	Rows func(ctx context.Context, principal, resource string, ids []string) (Rows, error)

	// Send makes a request of the business API as the user. With none, the client
	// makes every read and sends every step. Timed plans and [Host.Propose] need both
	// Send and Rows.
	Send func(ctx context.Context, principal string, request Request) (Response, error)

	// ReadBack finds out what became of a step that was sent and never answered.
	// With none, such a step stays unknown until [Host.Prove] is called.
	ReadBack func(ctx context.Context, principal string, request Request) (Proof, error)

	// RunOnServer has the host send a confirmed protected plan's steps, so that the
	// user may close the tab. A plan with a step-up is still run by the client.
	RunOnServer bool

	// Flows are the saved requests. In a structured flow's arguments, "id" or "ids"
	// names the rows, and the rest are the values.
	Flows []flow.Flow

	// Screen may refuse a user's message before it is stored. Nil accepts all.
	Screen func(ctx context.Context, message Incoming) error

	// Feedback receives a rating of a reply. Nil discards it.
	Feedback func(ctx context.Context, rating Rating) error

	// Chain takes a receipt for each confirmation, step outcome and applied intent,
	// and must be on Store. With none, there are no receipts.
	Chain *receipts.Chain

	// RetentionDays says after how many days without a change a conversation, or a plan
	// outside any, is deleted. One with a plan that has work left or needs attention
	// stays. Nil or zero keeps everything.
	RetentionDays func(ctx context.Context) (int, error)

	// Disable takes capabilities out of those that this Config makes possible.
	Disable []Capability

	Limits Limits

	// StepTimeout bounds a request to the business API. Half as long again after its
	// last sign of life, a run on the server is taken over by another replica.
	StepTimeout time.Duration

	// ReplyTimeout bounds one call of the Assistant.
	ReplyTimeout time.Duration

	Now    func() time.Time // nil is time.Now
	Rand   io.Reader        // nil is crypto/rand
	Logger *slog.Logger     // nil discards
}

// Request is a request of the business API.
type Request struct {
	Method  string
	Path    string            // escaped, with the query if there is one
	Headers map[string]string // on a step, also [HeaderIdempotencyKey]
	Body    []byte
}

// HeaderIdempotencyKey names each step to the business API, as "<plan id>.<position>".
// An API that stores it with the change can answer [Config.ReadBack] exactly.
const HeaderIdempotencyKey = "Idempotency-Key"

// Response is the business API's answer. To a step, 2xx means that it was applied,
// 4xx that nothing changed, and anything else that it may or may not have acted.
type Response struct {
	Status int                 `json:"status"`
	Header map[string][]string `json:"header,omitempty"` // by canonical name, like an http.Header
	Body   []byte              `json:"body,omitempty"`
}

// Proof is what became of a step. The zero value is "cannot tell".
type Proof struct {
	Applied  bool
	NoEffect bool
	Version  string // the row's, after the step; optional
	Row      string // the id of the row that the step created; optional
}

// Incoming is a user's message that has yet to be stored.
type Incoming struct {
	Principal       string
	ConversationID  string // empty for a flow's, whose conversation does not exist yet
	ClientMessageID string
	Content         string
	Extensions      jsontext.Value // the application's own data, if its client sent any
}

// Rating is a user's opinion of a reply.
type Rating struct {
	// ID is unique in the conversation. After a crash, or with twin requests at once, a
	// rating may arrive twice, under the same ID.
	ID             string
	Principal      string
	ConversationID string
	Message        Message
	Positive       bool
}
