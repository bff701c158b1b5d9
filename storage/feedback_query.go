package storage

import (
	"crypto/sha256"
	"fmt"
	"unicode/utf8"
)

// FeedbackFilter selects the rows that meet all its conditions. A zero field is
// no condition. Strings are compared as bytes, and need not be valid UTF-8.
type FeedbackFilter struct {
	Kind          string
	ExcludeKinds  []string
	SchemaVersion int64
	Key           string
	Machine       string
	Model         string
	Harness       string
	Project       string
	Category      string
	FixStatus     string
	Origin        string
	Verdict       string
	Processed     *bool
	Redacted      *bool
	ContentHash   *[32]byte
	Fingerprint   int64

	// Since and Until are inclusive bounds on CreatedAt, or on OccurredAt if
	// OnOccurredAt is set. A row without that time is within no bound.
	Since, Until Instant
	OnOccurredAt bool

	// Text is a substring of Search, in exact case and without wildcards. Like
	// Search it is valid UTF-8 without NUL.
	Text string
}

// FeedbackQuery selects rows in the order of their ids.
type FeedbackQuery struct {
	Filter    FeedbackFilter
	Ascending bool
	After     int64 // an id to resume after, in the direction of the scan; zero starts at the edge
	Limit     int   // zero is no limit
	Detail    FeedbackDetail
	Total     bool // count the rows that match Filter
}

// FeedbackDimension is a column to group by.
type FeedbackDimension string

// The dimensions.
const (
	ByKind          FeedbackDimension = "kind"
	BySchemaVersion FeedbackDimension = "schema_version"
	ByMachine       FeedbackDimension = "machine"
	ByModel         FeedbackDimension = "model"
	ByHarness       FeedbackDimension = "harness"
	ByProject       FeedbackDimension = "project"
	ByCategory      FeedbackDimension = "category"
	ByFixStatus     FeedbackDimension = "fix_status"
	ByOrigin        FeedbackDimension = "origin"
	ByVerdict       FeedbackDimension = "verdict"
)

// FeedbackStatsQuery asks for aggregates over the rows that match Filter.
type FeedbackStatsQuery struct {
	Filter       FeedbackFilter
	By           []FeedbackDimension // up to three different ones; none gives no Groups
	MaxGroups    int
	MaxRecurring int  // zero gives no Recurring
	Days         bool // give Days
}

// FeedbackStats answers a [FeedbackStatsQuery].
type FeedbackStats struct {
	FeedbackCount
	Redacted int64

	// Groups run by Total descending, then by Keys ascending: bytewise, but
	// numerically for the schema version. A row that has no value for one of the
	// dimensions is in no group.
	Groups []FeedbackGroup

	// Recurring lists the hashes of two or more matching rows, by Count
	// descending and then by LastID descending.
	Recurring []FeedbackRecurrence

	// Days ascend, by the time that the filter's bounds apply to. Rows without
	// that time, and days without rows, are left out.
	Days []FeedbackDay
}

// FeedbackCount counts rows, and the unprocessed ones among them.
type FeedbackCount struct {
	Total, Open int64
}

// FeedbackGroup counts the rows that share a value for each dimension.
type FeedbackGroup struct {
	Keys []string // in the order of By; a schema version is in decimal, and a kind abridged
	FeedbackCount
}

// FeedbackRecurrence sums up the matching rows that share a hash.
type FeedbackRecurrence struct {
	ContentHash            [32]byte
	Count, FirstID, LastID int64
	Summary, Kind, Project string // of the row LastID, with the kind abridged
}

// Abridge names a text in stats. One of over 64 KiB ends in a digest instead of
// its rest, so that memory stays bounded and different texts keep different names.
func Abridge(text string) string {
	end := 64 << 10
	if len(text) <= end {
		return text
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s…%x", text[:end], sha256.Sum256([]byte(text)))
}

// FeedbackDay counts the rows of one day in UTC.
type FeedbackDay struct {
	Midnight Instant
	FeedbackCount
}

// FeedbackClusterQuery selects clusters.
type FeedbackClusterQuery struct {
	Fingerprints []int64 // only these, at most MaxPageSize; none selects every cluster with an open row
	Offset       int
	Limit        int // zero is no limit
}

// VerdictFixed is the verdict that [FeedbackCluster.FixedAt] looks for.
const VerdictFixed = "fixed"

// FeedbackCluster sums up all the rows that share a fingerprint.
type FeedbackCluster struct {
	Fingerprint int64
	FeedbackCount
	LastID     int64
	LastOpenAt Instant // the latest CreatedAt of an open row
	FixedAt    Instant // the latest ProcessedAt of a row with VerdictFixed
}
