package memory

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/frontdesk/frontdesk/storage"
)

// matching yields the rows that pass the filter, by ascending id.
func (r *feedbackRows) matching(filter *storage.FeedbackFilter) iter.Seq[*storage.FeedbackRow] {
	return func(yield func(*storage.FeedbackRow) bool) {
		r.byID.Scan(func(_ int64, row *storage.FeedbackRow) bool {
			return !matches(filter, row) || yield(row)
		})
	}
}

func matches(f *storage.FeedbackFilter, row *storage.FeedbackRow) bool {
	at := timeOf(f, row)
	return admits(f.Kind, &row.Kind) && !slices.Contains(f.ExcludeKinds, row.Kind) &&
		admits(f.SchemaVersion, &row.SchemaVersion) && admits(f.Key, &row.Key) &&
		admits(f.Machine, &row.Machine) && admits(f.Model, &row.Model) &&
		admits(f.Harness, &row.Harness) && admits(f.Project, &row.Project) &&
		admits(f.Category, row.Category) && admits(f.FixStatus, row.FixStatus) && admits(f.Origin, row.Origin) &&
		admits(f.Verdict, &row.Verdict) && admits(f.Fingerprint, &row.Fingerprint) &&
		(f.Processed == nil || *f.Processed == (row.ProcessedAt != 0)) &&
		(f.Redacted == nil || *f.Redacted == (row.RedactedAt != 0)) &&
		(f.ContentHash == nil || *f.ContentHash == row.ContentHash) &&
		at >= f.Since && (f.Until == 0 || at != 0 && at <= f.Until) &&
		strings.Contains(row.Search, f.Text)
}

func admits[T comparable](wanted T, value *T) bool {
	var unset T
	return wanted == unset || value != nil && *value == wanted
}

func timeOf(f *storage.FeedbackFilter, row *storage.FeedbackRow) storage.Instant {
	if f.OnOccurredAt {
		return row.OccurredAt
	}
	return row.CreatedAt
}

func (t *feedbackTable) Stats(ctx context.Context, query storage.FeedbackStatsQuery) (storage.FeedbackStats, error) {
	var stats storage.FeedbackStats
	groups := map[[3]string]*storage.FeedbackGroup{}
	hashes := map[[32]byte]*storage.FeedbackRecurrence{}
	days := map[storage.Instant]*storage.FeedbackDay{}
	for row := range t.snapshot().matching(&query.Filter) {
		count(&stats.FeedbackCount, row)
		if row.RedactedAt != 0 {
			stats.Redacted++
		}
		if keys, grouped := groupKeys(query.By, row); grouped {
			group := entry(groups, keys)
			if group.Keys == nil {
				group.Keys = slices.Clone(keys[:len(query.By)])
			}
			count(&group.FeedbackCount, row)
		}
		if query.MaxRecurring > 0 {
			same := entry(hashes, row.ContentHash)
			*same = storage.FeedbackRecurrence{
				ContentHash: row.ContentHash, Count: same.Count + 1, FirstID: cmp.Or(same.FirstID, row.ID), LastID: row.ID,
				Summary: row.Summary, Kind: storage.Abridge(row.Kind), Project: row.Project,
			}
		}
		if at := timeOf(&query.Filter, row); query.Days && at != 0 {
			day := entry(days, at.Midnight())
			day.Midnight = at.Midnight()
			count(&day.FeedbackCount, row)
		}
	}
	for hash, same := range hashes {
		if same.Count < 2 {
			delete(hashes, hash)
		}
	}
	stats.Groups = ranked(groups, query.MaxGroups, func(a, b storage.FeedbackGroup) int {
		return cmp.Or(cmp.Compare(b.Total, a.Total), compareKeys(query.By, a.Keys, b.Keys))
	})
	stats.Recurring = ranked(hashes, query.MaxRecurring, func(a, b storage.FeedbackRecurrence) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(b.LastID, a.LastID))
	})
	stats.Days = ranked(days, len(days), func(a, b storage.FeedbackDay) int { return cmp.Compare(a.Midnight, b.Midnight) })
	return stats, ctx.Err()
}

func groupKeys(by []storage.FeedbackDimension, row *storage.FeedbackRow) (keys [3]string, grouped bool) {
	for i, dimension := range by {
		if keys[i], grouped = valueOf(dimension, row); !grouped {
			break
		}
	}
	return keys, grouped
}

func valueOf(dimension storage.FeedbackDimension, row *storage.FeedbackRow) (value string, present bool) {
	var derived *string
	switch dimension {
	case storage.ByKind:
		value = storage.Abridge(row.Kind)
	case storage.BySchemaVersion:
		value = strconv.FormatInt(row.SchemaVersion, 10)
	case storage.ByMachine:
		value = row.Machine
	case storage.ByModel:
		value = row.Model
	case storage.ByHarness:
		value = row.Harness
	case storage.ByProject:
		value = row.Project
	case storage.ByVerdict:
		value = row.Verdict
	case storage.ByCategory:
		derived = row.Category
	case storage.ByFixStatus:
		derived = row.FixStatus
	case storage.ByOrigin:
		derived = row.Origin
	}
	if derived != nil {
		return *derived, true
	}
	return value, value != ""
}

func compareKeys(by []storage.FeedbackDimension, a, b []string) (order int) {
	for i, dimension := range by {
		if dimension == storage.BySchemaVersion {
			order = cmp.Or(order, cmp.Compare(len(a[i]), len(b[i]))) // the shorter decimal is the lesser
		}
		order = cmp.Or(order, cmp.Compare(a[i], b[i]))
	}
	return order
}

func (t *feedbackTable) Clusters(ctx context.Context, query storage.FeedbackClusterQuery) ([]storage.FeedbackCluster, error) {
	clusters := map[int64]*storage.FeedbackCluster{}
	all := len(query.Fingerprints) == 0
	for row := range t.snapshot().matching(&storage.FeedbackFilter{}) {
		if row.Fingerprint == 0 || !all && !slices.Contains(query.Fingerprints, row.Fingerprint) {
			continue
		}
		cluster := entry(clusters, row.Fingerprint)
		cluster.Fingerprint, cluster.LastID = row.Fingerprint, row.ID
		count(&cluster.FeedbackCount, row)
		if row.ProcessedAt == 0 {
			cluster.LastOpenAt = max(cluster.LastOpenAt, row.CreatedAt)
		} else if row.Verdict == storage.VerdictFixed {
			cluster.FixedAt = max(cluster.FixedAt, row.ProcessedAt)
		}
	}
	for fingerprint, cluster := range clusters {
		if all && cluster.Open == 0 {
			delete(clusters, fingerprint)
		}
	}
	page := ranked(clusters, query.Offset+cmp.Or(query.Limit, len(clusters)), func(a, b storage.FeedbackCluster) int {
		return cmp.Or(cmp.Compare(b.Open, a.Open), cmp.Compare(b.LastID, a.LastID))
	})
	return page[min(query.Offset, len(page)):], ctx.Err()
}

func count(counts *storage.FeedbackCount, row *storage.FeedbackRow) {
	counts.Total++
	if row.ProcessedAt == 0 {
		counts.Open++
	}
}

// entry returns the value at key, which it adds if need be.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	value := m[key]
	if value == nil {
		value = new(V)
		m[key] = value
	}
	return value
}

// ranked returns the first values of m in the given order.
func ranked[K comparable, V any](m map[K]*V, limit int, order func(a, b V) int) []V {
	values := make([]V, 0, len(m))
	for _, value := range m {
		values = append(values, *value)
	}
	slices.SortFunc(values, order)
	return values[:min(limit, len(values))]
}
