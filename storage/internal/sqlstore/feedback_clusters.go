package sqlstore

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/frontdesk/frontdesk/storage"
)

// rowsPerPass bounds the clusters that are held at once. A larger inbox is read
// several times, for a share of the fingerprints each time.
const rowsPerPass = 1 << 17

var selectFixes = NewList(`SELECT fingerprint, max(fixed_at) FROM frontdesk_feedback
	WHERE fixed_at > 0 AND namespace = ? AND fingerprint IN (`, `?`, `) GROUP BY fingerprint`)

func (t feedbackTable) Clusters(ctx context.Context, query storage.FeedbackClusterQuery) (page []storage.FeedbackCluster, err error) {
	wanted := math.MaxInt
	if query.Limit > 0 {
		wanted = query.Offset + query.Limit
	}
	err = t.query(ctx, storage.FeedbackFilter{}, func(in inbox, all selection) error {
		for _, share := range shares(query.Fingerprints, all.count()) {
			clusters, err := in.clusters(all, share)
			if err != nil {
				return err
			}
			if len(query.Fingerprints) == 0 {
				clusters = slices.DeleteFunc(clusters, func(c storage.FeedbackCluster) bool { return c.Open == 0 })
			}
			page = slices.Clone(best(append(clusters, page...), wanted, func(a, b storage.FeedbackCluster) int {
				return cmp.Or(cmp.Compare(b.Open, a.Open), cmp.Compare(b.LastID, a.LastID))
			}))
		}
		page = page[min(query.Offset, len(page)):]
		return in.addFixes(page)
	})
	return page, err
}

// shares divides the fingerprints to look at among passes.
func shares(listed []int64, rows int64) (passes []func(fingerprint int64) bool) {
	if len(listed) > 0 {
		set := map[int64]bool{}
		for _, fingerprint := range listed {
			set[fingerprint] = true
		}
		return append(passes, func(fingerprint int64) bool { return set[fingerprint] })
	}
	count := uint64(1 + rows/rowsPerPass)
	for pass := range count {
		passes = append(passes, func(fingerprint int64) bool { return uint64(fingerprint)>>1%count == pass })
	}
	return passes
}

func (in inbox) clusters(all selection, share func(int64) bool) (clusters []storage.FeedbackCluster, err error) {
	positions := map[int64]int32{}
	err = in.walk(all, []column{fingerprintColumn, openColumn, createdColumn}, func(b *block, chunks []chunk) {
		for offset := range b.offsets {
			fingerprint := chunks[0].at(offset)
			if fingerprint == 0 || !share(fingerprint) {
				continue
			}
			position, known := positions[fingerprint]
			if !known {
				position = int32(len(clusters))
				positions[fingerprint], clusters = position, append(clusters, storage.FeedbackCluster{Fingerprint: fingerprint})
			}
			c := &clusters[position]
			c.Total, c.LastID = c.Total+1, b.id(offset)
			if chunks[1].at(offset) == 1 {
				c.Open, c.LastOpenAt = c.Open+1, max(c.LastOpenAt, storage.Instant(chunks[2].at(offset)))
			}
		}
	})
	return clusters, err
}

func (in inbox) addFixes(clusters []storage.FeedbackCluster) error {
	positions := map[int64]int{}
	for i, c := range clusters {
		positions[c.Fingerprint] = i
	}
	return selectFixes.Query(in.db, []any{in.namespace}, slices.Collect(maps.Keys(positions)), func(row Row) error {
		clusters[positions[row.Int(0)]].FixedAt = storage.Instant(row.Int(1))
		return nil
	})
}
