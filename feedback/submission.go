package feedback

import (
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/frontdesk/frontdesk/storage"
)

// Submission is a stored report. Its texts are an agent's words, and are unset
// when empty. Context and Payload must not be modified.
type Submission struct {
	ID            int64          `json:"id"`
	UID           string         `json:"uid"`
	Kind          string         `json:"kind"`
	SchemaVersion int64          `json:"schema_version"`
	Key           string         `json:"key"`
	Summary       string         `json:"summary"`
	Machine       string         `json:"machine"`
	Model         string         `json:"model"`
	Harness       string         `json:"harness"`
	Project       string         `json:"project"`
	OccurredAt    *time.Time     `json:"occurred_at"`
	Context       jsontext.Value `json:"context"` // an object of strings
	Payload       jsontext.Value `json:"payload"` // an object; nil in a list that did not ask for it
	ContentHash   string         `json:"content_hash"`
	CreatedAt     time.Time      `json:"created_at"`
	ProcessedAt   *time.Time     `json:"processed_at"` // nil while it is open
	RedactedAt    *time.Time     `json:"redacted_at"`
	Verdict       string         `json:"verdict"`
	Resolution    string         `json:"resolution"`
	Ref           string         `json:"ref"`
	ProcessedBy   string         `json:"processed_by"`

	// These two are not part of the record on the wire.
	Category string    `json:"-"` // of a friction report's payload
	Cluster  ClusterID `json:"-"`
}

func submissionOf(row *storage.FeedbackRow) Submission {
	s := Submission{
		ID: row.ID, UID: uuid.UUID(row.UID).String(), Kind: unpack(row.Kind), SchemaVersion: row.SchemaVersion, Key: unpack(row.Key),
		Summary: row.Summary, Machine: row.Machine, Model: row.Model, Harness: row.Harness, Project: row.Project,
		OccurredAt: timeOf(row.OccurredAt), Context: onBytes(unpack, row.Context), Payload: onBytes(unpack, row.Payload),
		ContentHash: hex.EncodeToString(row.ContentHash[:]), CreatedAt: row.CreatedAt.Time(),
		ProcessedAt: timeOf(row.ProcessedAt), RedactedAt: timeOf(row.RedactedAt),
		Verdict: row.Verdict, Resolution: row.Resolution, Ref: row.Ref, ProcessedBy: row.ProcessedBy,
		Cluster: ClusterID(row.Fingerprint),
	}
	if row.Category != nil {
		s.Category = *row.Category
	}
	return s
}

func timeOf(at storage.Instant) *time.Time {
	if at == 0 {
		return nil
	}
	return new(at.Time())
}

// MarshalJSON returns what [Submission.AppendJSON] writes.
func (s Submission) MarshalJSON() ([]byte, error) { return s.AppendJSON(nil), nil }

// AppendJSON writes the record byte for byte as the contract has it, which an
// export's digest depends on.
func (s Submission) AppendJSON(out []byte) []byte {
	return s.appendTail(append(s.appendHead(slices.Grow(out, s.Size())), s.Payload...))
}

// appendHead writes all that comes before the payload's value.
func (s *Submission) appendHead(out []byte) []byte {
	out = strconv.AppendInt(append(out, `{"id":`...), s.ID, 10)
	out = appendMember(out, `,"uid":`, s.UID)
	out = appendMember(out, `,"kind":`, s.Kind)
	out = strconv.AppendInt(append(out, `,"schema_version":`...), s.SchemaVersion, 10)
	out = appendMember(out, `,"key":`, s.Key)
	out = appendMember(out, `,"summary":`, s.Summary)
	out = appendMember(out, `,"machine":`, s.Machine)
	out = appendMember(out, `,"model":`, s.Model)
	out = appendMember(out, `,"harness":`, s.Harness)
	out = appendMember(out, `,"project":`, s.Project)
	out = appendTime(out, `,"occurred_at":`, s.OccurredAt)
	if s.Context != nil {
		out = append(append(out, `,"context":`...), s.Context...)
	}
	if s.Payload != nil {
		out = append(out, `,"payload":`...)
	}
	return out
}

func (s *Submission) appendTail(out []byte) []byte {
	out = appendMember(out, `,"content_hash":`, s.ContentHash)
	out = appendTime(out, `,"created_at":`, &s.CreatedAt)
	out = appendTime(out, `,"processed_at":`, s.ProcessedAt)
	out = appendTime(out, `,"redacted_at":`, s.RedactedAt)
	out = appendMember(out, `,"verdict":`, s.Verdict)
	out = appendMember(out, `,"resolution":`, s.Resolution)
	out = appendMember(out, `,"ref":`, s.Ref)
	out = appendMember(out, `,"processed_by":`, s.ProcessedBy)
	return append(out, '}')
}

// Size is roughly the length of the record as JSON.
func (s Submission) Size() int {
	const namesAndShortMembers = 640
	return namesAndShortMembers + quotedSize(s.Kind) + quotedSize(s.Key) + len(s.Summary) + len(s.Context) + len(s.Payload) +
		len(s.Verdict) + len(s.Resolution) + len(s.Ref) + len(s.ProcessedBy)
}

// exportedSize is at least the length of the row's line in an export, whatever
// marks it is given later.
func exportedSize(row *storage.FeedbackRow) int {
	const roomForShortTexts = 32 << 10 // the longest mark, or the other members, all in escapes
	size := roomForShortTexts + quotedSize(row.Kind) + quotedSize(row.Key) + len(row.Context) + len(row.Payload)
	for _, text := range [...]string{row.Verdict, row.Resolution, row.Ref, row.ProcessedBy} {
		size += max(quotedSize(text), roomForShortTexts)
	}
	return size
}

// quotedSize is at least the length of text once it is escaped.
func quotedSize(text string) int {
	size := len(text)
	for i := range len(text) {
		if c := text[i]; c < ' ' {
			size += len(`\u0000`) - 1
		} else if c == '"' || c == '\\' {
			size++
		}
	}
	return size
}

// appendTime writes [timeLayout] by way of RFC 3339, which package time has a
// fast path for.
func appendTime(out []byte, leadIn string, at *time.Time) []byte {
	if at == nil {
		return out
	}
	out = at.UTC().AppendFormat(append(append(out, leadIn...), '"'), time.RFC3339)
	zone := len(out) - 1
	out = strconv.AppendInt(out[:zone], int64(1e6+at.Nanosecond()/1e3), 10)
	out[zone] = '.' // over the 1 that kept the leading zeros
	return append(out, `Z"`...)
}
