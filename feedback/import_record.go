package feedback

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/frontdesk/frontdesk/storage"
)

var (
	markMembers   = []string{"verdict", "resolution", "ref", "processed_by"}
	serverMembers = slices.Concat([]string{"id", "uid", "content_hash", "created_at", "processed_at", "redacted_at"}, markMembers)
)

// record is a line of an export, with the members that a server adds.
type record struct {
	*document
	root ref
}

// decodeRecord checks a line of an export, in the contract's order.
func decodeRecord(line []byte, kinds kindSet) (*storage.FeedbackRow, *warningList, error) {
	d := newDocument()
	defer d.release()
	root, err := d.load(line, maxRecordDepth)
	if err != nil {
		return nil, nil, Invalidf("invalid_format", "", "the record %v", err)
	}
	r := record{d, root}
	if err := r.checkMembers(); err != nil {
		return nil, nil, err
	}
	exported, err := r.serverFields()
	if err = cmp.Or(err, r.checkState()); err != nil {
		return nil, nil, err
	}
	r.link(root, slices.DeleteFunc(slices.Collect(r.children(root)), func(member ref) bool {
		name := string(r.name(member))
		return slices.Contains(serverMembers, name) || name == "kind" && string(r.value(member)) == unknownKind
	}))
	e := infer(d, root, kinds, "")
	row := e.row
	row.UID, row.CreatedAt, row.FeedbackMark = exported.UID, exported.CreatedAt, exported.FeedbackMark
	switch err := e.checkExportable(&row); {
	case err != nil:
		return nil, nil, Invalidf("invalid_format", "", "the record %v", err)
	case exported.RedactedAt != 0:
		row.ContentHash = exported.ContentHash
		return new(row.Tombstone(exported.RedactedAt)), &warningList{}, nil
	case row.ContentHash == exported.ContentHash:
		return &row, new(e.warnings.warningList), nil
	case kinds[row.Kind][row.SchemaVersion].isHosts():
		// It may have been stored before the host had a schema that rewrites it.
		stored, _, err := decodeRecord(line, nil)
		return stored, &warningList{}, err
	default:
		return nil, nil, Invalidf("invalid_value", "/content_hash", "content_hash should be %x for this content", row.ContentHash)
	}
}

// checkExportable refuses a record that inference has taken past what a later
// import would accept. No submission can come to that.
func (e *inference) checkExportable(row *storage.FeedbackRow) error {
	switch nodes, depth := e.extent(e.payload); {
	case 1+depth > maxRecordDepth:
		return fmt.Errorf("would be nested more than %d levels deep", maxRecordDepth)
	case overRecordLimit(exportedSize(row), nodes):
		return errOverRecordLimit
	default:
		return nil
	}
}

func (r record) has(name string) bool     { return r.member(r.root, name) != 0 }
func (r record) field(name string) []byte { return r.value(r.member(r.root, name)) }

func (r record) checkMembers() error {
	if repeated := r.settleAndFindRepeat(r.root); repeated != 0 {
		name := string(r.name(repeated))
		return Invalidf("duplicate_key", pointerTo(name), "the record repeats %s", quoted(name))
	}
	for member := range r.children(r.root) {
		if name := string(r.name(member)); envelopeIndex(name) < 0 && !slices.Contains(serverMembers, name) {
			return Invalidf("unknown_field", pointerTo(name), "a record has no member %s", quoted(name))
		}
	}
	for _, name := range []string{"id", "uid", "kind", "schema_version", "payload", "content_hash", "created_at"} {
		if !r.has(name) {
			return Invalidf("required", "/"+name, "the record lacks %s", name)
		}
	}
	if _, plain := r.positive(r.member(r.root, "id")); !plain {
		return Invalidf("type_mismatch", "/id", "id must be a positive integer in plain digits")
	}
	for _, name := range slices.Concat(serverMembers[1:], []string{"kind", "occurred_at"}) {
		if member := r.member(r.root, name); member != 0 && r.kind(member) != jsonString {
			return requireKind(name, r.kind(member), jsonString)
		}
	}
	return nil
}

func (r record) serverFields() (row storage.FeedbackRow, err error) {
	uid, err := uuid.ParseBytes(r.field("uid"))
	if err != nil || len(r.field("uid")) != len(uid.String()) || uid.Version() < 1 || uid.Version() > 8 || uid.Variant() != uuid.RFC4122 {
		return row, Invalidf("invalid_format", "/uid", "uid must be a UUID of version 1 to 8, not %s", quoted(string(r.field("uid"))))
	}
	hash, ok := parseHash(string(r.field("content_hash")))
	if !ok {
		return row, Invalidf("invalid_format", "/content_hash", "content_hash must be 64 lower-case hex digits")
	}
	instant := func(name string) storage.Instant {
		at, ok := ParseTime(string(r.field(name)))
		if ok {
			return storage.InstantOf(at)
		}
		if r.has(name) && err == nil {
			err = Invalidf("invalid_format", "/"+name, "%s must be an RFC 3339 date-time, not %s", name, quoted(string(r.field(name))))
		}
		return 0
	}
	row = storage.FeedbackRow{
		UID: uid, ContentHash: hash, CreatedAt: instant("created_at"), OccurredAt: instant("occurred_at"),
		FeedbackMark: storage.FeedbackMark{
			ProcessedAt: instant("processed_at"), Verdict: string(r.field("verdict")), Resolution: string(r.field("resolution")),
			Ref: string(r.field("ref")), ProcessedBy: string(r.field("processed_by")),
		},
		RedactedAt: instant("redacted_at"),
	}
	return row, err
}

// checkState refuses a mark or a redaction that is only half there.
func (r record) checkState() error {
	if at := slices.IndexFunc(markMembers, r.has); at >= 0 && !r.has("processed_at") {
		return Invalidf("invalid_value", "/"+markMembers[at], "%s needs processed_at", markMembers[at])
	}
	if !r.has("redacted_at") {
		return nil
	}
	if string(r.canonical(r.member(r.root, "payload"))) != storage.RedactedPayload {
		return Invalidf("invalid_value", "/payload", "the payload of a redacted record must be %s", storage.RedactedPayload)
	}
	for _, name := range []string{"summary", "context"} {
		if r.has(name) {
			return Invalidf("invalid_value", "/"+name, "a redacted record has no %s", name)
		}
	}
	return nil
}
