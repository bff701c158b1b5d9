package feedback

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

// Submitted is the outcome of a submission.
type Submitted struct {
	Submission Submission `json:"submission"`
	Warnings   []Warning  `json:"warnings"` // about this request; they are not stored
	Created    bool       `json:"-"`        // false if Submission was there already
}

// Submit stores a report, unless it repeats one. Any JSON object will do: what
// does not fit the envelope is mended or moved, with a warning.
func (in *Inbox) Submit(ctx context.Context, body []byte) (Submitted, error) {
	return in.SubmitTo(ctx, "", body)
}

// SubmitTo is [Inbox.Submit] for a project that the body may not name itself.
// With an empty project, it may.
func (in *Inbox) SubmitTo(ctx context.Context, project string, body []byte) (Submitted, error) {
	if err := in.Require(Submit); err != nil {
		return Submitted{}, err
	}
	row, warnings, err := in.decode(NormalizeProject(project), body)
	if err != nil {
		return Submitted{}, err
	}
	if err := in.requireProject(row.Project); err != nil {
		return Submitted{}, err
	}
	now := in.config.Now()
	row.CreatedAt = storage.InstantOf(now)
	if row.UID, err = newUID(now, in.config.Rand); err != nil {
		return Submitted{}, err
	}
	var earlier *storage.FeedbackRow
	err = in.table.Update(ctx, func(tx storage.FeedbackTx) (err error) {
		if earlier, err = findEarlier(tx, row); earlier == nil && err == nil {
			row.ID, err = tx.Insert(*row)
		}
		return err
	})
	switch {
	case err != nil:
		return Submitted{}, err
	case earlier == nil:
		return Submitted{Submission: submissionOf(row), Warnings: warnings, Created: true}, nil
	case earlier.ContentHash != row.ContentHash:
		return Submitted{}, in.keyReused(earlier)
	default:
		return Submitted{Submission: submissionOf(in.replayed(earlier, row)), Warnings: warnings}, nil
	}
}

func (in *Inbox) decode(preset string, body []byte) (*storage.FeedbackRow, []Warning, error) {
	d, root, err := parseBody(body)
	if err != nil {
		return nil, nil, err
	}
	defer d.release()
	if preset == "" {
		preset = in.access.Project
	} else if d.member(root, "project") != 0 {
		return nil, nil, Invalidf("unknown_field", "/project", "the project is set for this connection, so the report must not name one")
	}
	e := infer(d, root, in.kinds, preset)
	return new(e.row), e.warnings.finish(), nil
}

// findEarlier returns the row that holds this one's key or, if it has none, its
// open twin.
func findEarlier(tx storage.FeedbackTx, row *storage.FeedbackRow) (*storage.FeedbackRow, error) {
	var id int64
	var err error
	if row.Key != "" {
		id, err = tx.ByKey(row.Kind, row.Key)
	} else {
		id, err = tx.OpenTwin(row.ContentHash, row.CreatedAt-storage.Instant(DedupeWindow.Microseconds()))
	}
	if id == 0 || err != nil {
		return nil, err
	}
	earlier, _, err := tx.Get(id, storage.WithPayload)
	return &earlier, err
}

// replayed is the stored row as the sender of its repeat may see it. One who may
// only submit learns nothing of another reporter's context or of the triage.
func (in *Inbox) replayed(stored, sent *storage.FeedbackRow) *storage.FeedbackRow {
	if in.access.Scope.covers(Triage) {
		return stored
	}
	own := *sent
	own.ID, own.UID, own.CreatedAt = stored.ID, stored.UID, stored.CreatedAt
	if stored.RedactedAt != 0 {
		own = own.Tombstone(stored.RedactedAt)
	}
	return &own
}

func (in *Inbox) keyReused(holder *storage.FeedbackRow) error {
	err := Errorf(ReplayMismatch, "the key %s was already used for different content; send a new key", quoted(holder.Key))
	err.Details = []Warning{{Code: "key_reused", Pointer: "/key", Message: err.Message}}
	if in.sees(holder.Project) {
		err.Details[0].ExistingID = holder.ID
	}
	return err
}

// newUID makes a version 7 UUID (RFC 9562 section 5.7). Package uuid would read
// the system's clock.
func newUID(now time.Time, random io.Reader) (uid [16]byte, err error) {
	binary.BigEndian.PutUint64(uid[:], uint64(now.UnixMilli())<<16)
	if _, err := io.ReadFull(random, uid[6:]); err != nil {
		return uid, fmt.Errorf("feedback: reading randomness: %w", err)
	}
	uid[6], uid[8] = 0x70|uid[6]&0x0f, 0x80|uid[8]&0x3f
	return uid, nil
}
