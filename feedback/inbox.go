// Package feedback is an inbox where agents report what got in their way. It
// implements the rules of the AgentFeedback API 1.0; adapters/feedbackhttp puts
// them on the wire.
//
// Start with [New]. [Inbox.Submit] takes any JSON object, [Inbox.List] and
// [Inbox.Stats] read what came in, and [Inbox.Mark] records what was done about
// it. [Inbox.Authenticate] gives the same inbox as one key's holder may use it.
package feedback

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"time"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
)

// The contract's limits.
const (
	MaxBodyBytes         = 10 << 20
	MaxImportBytes       = 32 << 20
	MaxDepth             = 512 // of containers open at once in a body
	MaxSummaryBytes      = 2000
	MaxIdentifierBytes   = 200 // of machine, model, harness and project
	MaxContextEntries    = 32
	MaxContextValueBytes = 2000
	MaxWarnings          = 100
	MaxWarningBytes      = 64 << 10 // of a list's codes and pointers together
	MaxPage              = 500
	MaxPageWithPayload   = 100
	MaxMarkIDs           = 500

	// DedupeWindow is for how long a keyless repeat of an open report is that report.
	DedupeWindow = 24 * time.Hour
)

// MaxRecordBytes bounds an import of a single record. It is above [MaxImportBytes]
// because escaping can make a key three and a half times as long as it was sent.
const MaxRecordBytes = 36 << 20

// Config sets up an [Inbox].
type Config struct {
	Store storage.FeedbackStore

	// AdminKey is a secret with the [Admin] scope. Empty admits nobody, which
	// leaves the keys from [Inbox.CreateKey].
	AdminKey string

	Kinds []Kind // the host's own, beside friction and review

	// RetentionDays says after how many days [Inbox.Sweep] deletes a processed
	// submission. Nil, or zero days, keeps everything.
	RetentionDays func(context.Context) (int, error)

	Chain *receipts.Chain  // records the owner's changes to keys; nil records none
	Now   func() time.Time // nil is time.Now
	Rand  io.Reader        // nil is crypto/rand
}

// Inbox is the feedback of one line. It is safe for concurrent use, and any
// number of replicas may share its store.
type Inbox struct {
	*shared
	access Access
	admit  func(bytes int) error // nil admits everything; see [Inbox.Paced]
}

// shared is what an inbox has in common with its restricted views.
type shared struct {
	config   Config
	table    storage.FeedbackTable
	kinds    kindSet
	adminKey [sha256.Size]byte
	sizes    *sizes
}

// New returns an inbox that may do everything.
func New(config Config) (*Inbox, error) {
	if config.Store == nil {
		return nil, errors.New("feedback: a Store is required")
	}
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Rand == nil {
		config.Rand = rand.Reader
	}
	kinds, err := newKindSet(config.Kinds)
	if err != nil {
		return nil, err
	}
	return &Inbox{
		shared: &shared{config: config, table: config.Store.Feedback(), kinds: kinds, adminKey: sha256.Sum256([]byte(config.AdminKey)), sizes: newSizes()},
		access: Access{Scope: Admin},
	}, nil
}

func (in *Inbox) now() storage.Instant { return storage.InstantOf(in.config.Now()) }
