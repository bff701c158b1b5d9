package feedback

import (
	"cmp"
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/frontdesk/frontdesk/storage"
)

// How many recurring hashes the contract gives unasked, and at most.
const (
	DefaultTop = 10
	MaxTop     = 50
)

const (
	maxGroupKeys = 3
	maxGroups    = 100
)

// Bucket is the step of a time series.
type Bucket string

// The buckets, in UTC. A week is named by its Monday.
const (
	Daily  Bucket = "day"
	Weekly Bucket = "week"
)

// StatsQuery asks for aggregates over the submissions that match its filter.
type StatsQuery struct {
	Filter
	// By has up to three of kind, project, category, fix_status, machine, model,
	// harness, verdict, schema_version and origin. None gives no groups.
	By     []string
	Top    int    // how many recurring hashes to list, up to 50
	Bucket Bucket // empty gives no series
}

// Stats answers a [StatsQuery], from one snapshot.
type Stats struct {
	Counts
	Redacted  int64        `json:"redacted"`
	Groups    []Group      `json:"groups,omitzero"` // the 100 largest
	Recurring []Recurrence `json:"recurring"`
	Series    []Period     `json:"series,omitzero"` // ascending, without empty periods
}

// Counts splits a number of submissions by whether they were processed.
type Counts struct {
	Total     int64 `json:"total"`
	Open      int64 `json:"open"`
	Processed int64 `json:"processed"`
}

func countsOf(count storage.FeedbackCount) Counts {
	return Counts{Total: count.Total, Open: count.Open, Processed: count.Total - count.Open}
}

// Group counts the submissions that share a value for each of the query's keys.
type Group struct {
	Keys GroupKeys `json:"keys"`
	Counts
}

// GroupKeys are in the order of the query's By.
type GroupKeys []GroupKey

// GroupKey is the value that a group has for one key.
type GroupKey struct{ Name, Value string }

// MarshalJSON writes an object, with schema_version as a number.
func (keys GroupKeys) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, key := range keys {
		if i > 0 {
			out = append(out, ',')
		}
		if out = append(appendQuoted(out, key.Name), ':'); key.Name == string(storage.BySchemaVersion) {
			out = append(out, key.Value...)
		} else {
			out = appendQuoted(out, key.Value)
		}
	}
	return append(out, '}'), nil
}

// Recurrence is content that was stored more than once. Its texts are the last one's.
type Recurrence struct {
	ContentHash string `json:"content_hash"`
	Count       int64  `json:"count"`
	FirstID     int64  `json:"first_id"`
	LastID      int64  `json:"last_id"`
	Summary     string `json:"summary,omitzero"`
	Kind        string `json:"kind,omitzero"`
	Project     string `json:"project,omitzero"`
}

// Period is one step of a time series.
type Period struct {
	Bucket string `json:"bucket"` // its first day, as 2027-03-01
	Total  int64  `json:"total"`
	Open   int64  `json:"open"`
}

// Stats counts submissions.
func (in *Inbox) Stats(ctx context.Context, query StatsQuery) (Stats, error) {
	filter, err := in.resolve(query.Filter, Triage)
	by, invalid := query.dimensions()
	if err = cmp.Or(err, invalid, query.validate()); err != nil {
		return Stats{}, err
	}
	if err := in.admitRecord(ctx); err != nil {
		return Stats{}, err
	}
	found, err := in.table.Stats(ctx, storage.FeedbackStatsQuery{
		Filter: filter, By: by, MaxGroups: maxGroups, MaxRecurring: query.Top, Days: query.Bucket != "",
	})
	if err != nil {
		return Stats{}, err
	}
	stats := Stats{Counts: countsOf(found.FeedbackCount), Redacted: found.Redacted}
	if len(by) > 0 {
		stats.Groups = groupsOf(found.Groups, query.By)
	}
	for _, same := range found.Recurring {
		stats.Recurring = append(stats.Recurring, Recurrence{
			ContentHash: hex.EncodeToString(same.ContentHash[:]), Count: same.Count, FirstID: same.FirstID, LastID: same.LastID,
			Summary: same.Summary, Kind: unpack(same.Kind), Project: same.Project,
		})
	}
	if query.Bucket != "" {
		stats.Series = seriesOf(found.Days, query.Bucket)
	}
	return stats, nil
}

func (q StatsQuery) dimensions() (by []storage.FeedbackDimension, err error) {
	known := []storage.FeedbackDimension{
		storage.ByKind, storage.ByProject, storage.ByCategory, storage.ByFixStatus, storage.ByMachine,
		storage.ByModel, storage.ByHarness, storage.ByVerdict, storage.BySchemaVersion, storage.ByOrigin,
	}
	if len(q.By) > maxGroupKeys {
		return nil, Invalidf("out_of_range", "?by", "by takes at most %d keys, not %d", maxGroupKeys, len(q.By))
	}
	for _, name := range q.By {
		switch dimension := storage.FeedbackDimension(name); {
		case !slices.Contains(known, dimension):
			return nil, Invalidf("out_of_range", "?by", "by takes keys from %v, not %s", known, quoted(name))
		case slices.Contains(by, dimension):
			return nil, Invalidf("invalid_value", "?by", "by names %s twice", name)
		default:
			by = append(by, dimension)
		}
	}
	return by, nil
}

func (q StatsQuery) validate() error {
	switch {
	case q.Top < 0 || q.Top > MaxTop:
		return Invalidf("out_of_range", "?top", "top must be from 0 to %d, not %d", MaxTop, q.Top)
	case q.Bucket != "" && q.Bucket != Daily && q.Bucket != Weekly:
		return Invalidf("out_of_range", "?bucket", "bucket must be day or week, not %s", quoted(string(q.Bucket)))
	default:
		return nil
	}
}

func groupsOf(found []storage.FeedbackGroup, names []string) []Group {
	groups := make([]Group, len(found))
	for i, group := range found {
		groups[i].Counts = countsOf(group.FeedbackCount)
		for k, value := range group.Keys {
			groups[i].Keys = append(groups[i].Keys, GroupKey{names[k], unpack(value)})
		}
	}
	return groups
}

func seriesOf(days []storage.FeedbackDay, bucket Bucket) []Period {
	series := []Period{}
	for _, day := range days {
		start := day.Midnight.Time()
		if bucket == Weekly {
			start = start.AddDate(0, 0, -(int(start.Weekday())+6)%7)
		}
		if label := start.Format(time.DateOnly); len(series) == 0 || series[len(series)-1].Bucket != label {
			series = append(series, Period{Bucket: label})
		}
		period := &series[len(series)-1]
		period.Total, period.Open = period.Total+day.Total, period.Open+day.Open
	}
	return series
}
