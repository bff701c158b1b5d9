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
	if err := in.announce(ctx, exportedSize(row)); err != nil {
		return Submitted{}, err
	}
	var earlier *match
	packRow(row)
	in.pause(len(body))
	err = in.table.Update(ctx, func(tx storage.FeedbackTx) (err error) {
		if earlier, err = findEarlier(tx, row); earlier == nil && err == nil {
			row.ID, err = tx.Insert(*row)
		}
		return err
	})
	switch in.pause(len(body)); {
	case err != nil:
		return Submitted{}, err
	case earlier == nil:
		return Submitted{Submission: submissionOf(row), Warnings: warnings, Created: true}, nil
	case !earlier.sameContent:
		return Submitted{}, in.keyReused(unpack(row.Key), earlier)
	}
	stored, err := in.replayed(ctx, earlier, row)
	return Submitted{Submission: submissionOf(&stored), Warnings: warnings}, err
}

func (in *Inbox) decode(preset string, body []byte) (*storage.FeedbackRow, []Warning, error) {
	d := newDocument()
	defer d.release()
	root, err := d.loadBody(body)
	if err != nil {
		return nil, nil, err
	}
	if preset == "" {
		preset = in.access.Project
	} else if d.member(root, "project") != 0 {
		return nil, nil, Invalidf("unknown_field", "/project", "the project is set for this connection, so the report must not name one")
	}
	e := infer(d, root, in.kinds, preset)
	return new(e.row), e.warnings.finish(), nil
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
