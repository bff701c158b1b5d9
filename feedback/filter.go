package feedback

import (
	"cmp"
	"encoding/hex"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

const maxSearchBytes = 200

// Filter selects the submissions that meet all its conditions. A zero field is no
// condition. Kinds, Harness, Category, FixStatus and Verdict are normalised as
// tokens; the other texts match exactly.
type Filter struct {
	Kind          string
	ExcludeKinds  []string
	SchemaVersion int64
	Key           string
	Machine       string
	Model         string
	Project       string
	Harness       string
	Category      string // of a friction report's payload
	FixStatus     string // likewise
	Origin        string // of the context
	Verdict       string
	Processed     *bool // false is the queue
	Redacted      *bool
	ContentHash   string

	// Since and Until are inclusive, and apply to created_at unless OnOccurredAt is set.
	Since, Until *time.Time
	OnOccurredAt bool

	// Search is text to find, in any case, in the summary or a string of the payload.
	Search string

	Cluster ClusterID
}

// resolve checks a filter and confines it to what the caller may read.
func (in *Inbox) resolve(f Filter, needed Scope) (resolved storage.FeedbackFilter, err error) {
	f.Project = cmp.Or(f.Project, in.access.Project)
	if err := cmp.Or(in.Require(needed), in.requireProject(f.Project)); err != nil {
		return resolved, err
	}
	fail := func(failure error) { err = cmp.Or(err, failure) }
	asToken := func(name, text string) string {
		normal := token(text)
		if normal == "" && text != "" {
			fail(Invalidf("invalid_value", "?"+name, "%s must not be blank", name))
		}
		return normal
	}
	resolved = storage.FeedbackFilter{
		Kind: pack(asToken("kind", f.Kind)), SchemaVersion: f.SchemaVersion, Key: pack(f.Key), Machine: f.Machine, Model: f.Model,
		Project: f.Project, Harness: asToken("harness", f.Harness), Category: storage.Abridge(asToken("category", f.Category)),
		FixStatus: storage.Abridge(asToken("fix_status", f.FixStatus)), Origin: f.Origin, Verdict: asToken("verdict", f.Verdict),
		Processed: f.Processed, Redacted: f.Redacted, Fingerprint: int64(f.Cluster),
		Since: boundOf(f.Since), Until: boundOf(f.Until), OnOccurredAt: f.OnOccurredAt,
		Text: string(appendSearchable(nil, []byte(f.Search))),
	}
	excluded := map[string]bool{}
	for _, kind := range f.ExcludeKinds {
		if kind = asToken("exclude_kind", kind); !excluded[kind] {
			excluded[kind], resolved.ExcludeKinds = true, append(resolved.ExcludeKinds, pack(kind))
		}
	}
	if hash, ok := parseHash(f.ContentHash); ok {
		resolved.ContentHash = &hash
	} else if f.ContentHash != "" {
		fail(Invalidf("invalid_format", "?content_hash", "content_hash must be 64 lower-case hex digits, not %s", quoted(f.ContentHash)))
	}
	if resolved.Until != 0 && resolved.Since > resolved.Until {
		fail(Invalidf("out_of_range", "?since", "since must not be after until"))
	}
	if len(f.Search) > maxSearchBytes {
		fail(Invalidf("too_long", "?q", "q must be at most %d bytes, not %d", maxSearchBytes, len(f.Search)))
	}
	return resolved, err
}

func boundOf(at *time.Time) storage.Instant {
	if at == nil {
		return 0
	}
	return max(1, storage.InstantOf(*at))
}

func parseHash(text string) (hash [32]byte, ok bool) {
	if len(text) != hex.EncodedLen(len(hash)) || text != strings.ToLower(text) {
		return hash, false
	}
	_, err := hex.Decode(hash[:], []byte(text))
	return hash, err == nil
}
