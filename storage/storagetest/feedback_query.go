package storagetest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func (r feedbackRig) stats(query storage.FeedbackStatsQuery) storage.FeedbackStats {
	r.Helper()
	stats, err := r.table.Stats(r.Context(), query)
	require.NoError(r, err)
	stats.Groups, stats.Recurring, stats.Days = nilIfEmpty(stats.Groups), nilIfEmpty(stats.Recurring), nilIfEmpty(stats.Days)
	return stats
}

func (r feedbackRig) clusters(query storage.FeedbackClusterQuery) []storage.FeedbackCluster {
	r.Helper()
	clusters, err := r.table.Clusters(r.Context(), query)
	require.NoError(r, err)
	return nilIfEmpty(clusters)
}

func nilIfEmpty[T any](items []T) []T { return append([]T(nil), items...) }

func (r feedbackRig) abridgesKinds() {
	longest := strings.Repeat("k", 64<<10)
	rows := []storage.FeedbackRow{feedbackRow(1), feedbackRow(2), feedbackRow(3)}
	rows[0].Kind, rows[1].Kind = longest, longest[1:]+"é"
	rows[2].Kind, rows[2].ContentHash = rows[1].Kind, rows[1].ContentHash
	r.insert(rows...)
	stats, err := r.table.Stats(r.Context(), storage.FeedbackStatsQuery{By: []storage.FeedbackDimension{storage.ByKind}, MaxGroups: 2, MaxRecurring: 1})
	require.NoError(r, err)
	require.Len(r, stats.Groups, 2)
	require.Len(r, stats.Recurring, 1)
	abridged := fmt.Sprintf("%s…%x", longest[1:], sha256.Sum256([]byte(rows[1].Kind)))
	assert.Equal(r, []string{abridged, longest, abridged}, []string{stats.Groups[0].Keys[0], stats.Groups[1].Keys[0], stats.Recurring[0].Kind})
}

func (r feedbackRig) aggregates() {
	noon, day := feedbackNoon(), storage.InstantsPerDay
	rows := []storage.FeedbackRow{feedbackRow(1), feedbackRow(2), feedbackRow(3), feedbackRow(4), feedbackRow(5)}
	rows[0].Project, rows[0].SchemaVersion, rows[0].Fingerprint = "a", 10, 7
	rows[0].FeedbackMark = storage.FeedbackMark{ProcessedAt: noon + 1, Verdict: storage.VerdictFixed}
	rows[1].Project, rows[1].SchemaVersion, rows[1].Fingerprint = "a", 9, 8
	rows[2].Project, rows[2].Summary, rows[2].Fingerprint = "Z", "again", 7
	rows[2].ContentHash, rows[2].CreatedAt = rows[0].ContentHash, noon+2*day
	rows[3].Project = "é"
	rows[4] = rows[4].Tombstone(noon)
	r.insert(rows...)

	type count = storage.FeedbackCount
	open := count{Total: 1, Open: 1}
	assert.Equal(r, storage.FeedbackStats{
		FeedbackCount: count{Total: 5, Open: 4}, Redacted: 1,
		Groups: []storage.FeedbackGroup{
			{Keys: []string{"Z", "1"}, FeedbackCount: open},
			{Keys: []string{"a", "9"}, FeedbackCount: open},
			{Keys: []string{"a", "10"}, FeedbackCount: count{Total: 1}},
			{Keys: []string{"é", "1"}, FeedbackCount: open},
		},
		Recurring: []storage.FeedbackRecurrence{
			{ContentHash: rows[0].ContentHash, Count: 2, FirstID: 1, LastID: 3, Summary: "again", Kind: "friction", Project: "Z"},
		},
		Days: []storage.FeedbackDay{
			{Midnight: noon.Midnight(), FeedbackCount: count{Total: 4, Open: 3}},
			{Midnight: noon.Midnight() + 2*day, FeedbackCount: open},
		},
	}, r.stats(storage.FeedbackStatsQuery{
		By: []storage.FeedbackDimension{storage.ByProject, storage.BySchemaVersion}, MaxGroups: 100, MaxRecurring: 10, Days: true,
	}))
	assert.Equal(r, []storage.FeedbackCluster{
		{Fingerprint: 7, FeedbackCount: count{Total: 2, Open: 1}, LastID: 3, LastOpenAt: noon + 2*day, FixedAt: noon + 1},
		{Fingerprint: 8, FeedbackCount: open, LastID: 2, LastOpenAt: noon},
	}, r.clusters(storage.FeedbackClusterQuery{}))
}

// agreesWithMemory makes the same random changes to both tables, in steps small
// and large enough to fall on either side of a batched index, and compares answers.
func (r feedbackRig) agreesWithMemory() {
	model := feedbackRig{r.T, memory.New().Feedback()}
	dice := feedbackDice{rand.New(rand.NewPCG(4, 2027))}
	size := 0
	for _, added := range []int{0, 30, 600, 3, 0} {
		var changes []func(storage.FeedbackTx) error
		for range added {
			size++
			row := dice.row(size)
			changes = append(changes, func(tx storage.FeedbackTx) error {
				_, err := tx.Insert(row)
				return err
			})
		}
		for range size / 5 {
			changes = append(changes, dice.change(1+dice.Int64N(int64(size))))
		}
		for _, rig := range []feedbackRig{model, r} {
			rig.update(func(tx storage.FeedbackTx) (err error) {
				for _, change := range changes {
					err = errors.Join(err, change(tx))
				}
				return err
			})
		}
		for range 60 {
			r.compare(model, dice, int64(size))
		}
	}
}

func (r feedbackRig) compare(model feedbackRig, dice feedbackDice, size int64) {
	query := storage.FeedbackQuery{
		Filter: dice.filter(), Ascending: dice.chance(2), After: oneOf(dice, 0, dice.Int64N(size+2)),
		Limit: oneOf(dice, 0, 1, 20), Detail: storage.FeedbackDetail(dice.IntN(3)), Total: dice.IntN(3) > 0,
	}
	wantRows, wantTotal := model.scan(query)
	rows, total := r.scan(query)
	require.Equal(r, wantTotal, total, "%+v", query)
	require.Equal(r, wantRows, rows, "%+v", query)

	dimensions := []storage.FeedbackDimension{
		storage.ByKind, storage.BySchemaVersion, storage.ByMachine, storage.ByModel, storage.ByHarness,
		storage.ByProject, storage.ByCategory, storage.ByFixStatus, storage.ByOrigin, storage.ByVerdict,
	}
	dice.Shuffle(len(dimensions), func(i, j int) { dimensions[i], dimensions[j] = dimensions[j], dimensions[i] })
	stats := storage.FeedbackStatsQuery{
		Filter: query.Filter, By: dimensions[:dice.IntN(4)], MaxGroups: oneOf(dice, 3, 100), MaxRecurring: oneOf(dice, 0, 2, 50), Days: dice.chance(2),
	}
	require.Equal(r, model.stats(stats), r.stats(stats), "%+v", stats)

	clusters := storage.FeedbackClusterQuery{
		Fingerprints: oneOf(dice, nil, []int64{dice.Int64N(60), dice.Int64N(60), 3}), Offset: oneOf(dice, 0, 0, 2), Limit: oneOf(dice, 0, 5),
	}
	require.Equal(r, model.clusters(clusters), r.clusters(clusters), "%+v", clusters)
}

// feedbackDice draws from few values, so that filters match, and from awkward ones.
type feedbackDice struct{ *rand.Rand }

func oneOf[T any](dice feedbackDice, values ...T) T { return values[dice.IntN(len(values))] }

func (d feedbackDice) chance(oneIn int) bool { return d.IntN(oneIn) == 0 }

// rarely returns value one time in twelve, and otherwise the zero value.
func rarely[T any](dice feedbackDice, value T) (unset T) {
	if dice.chance(12) {
		return value
	}
	return unset
}

func (d feedbackDice) name() string { return oneOf(d, "a", "Z", "é", "a\x00b", "") }
func (d feedbackDice) kind() string { return oneOf(d, "friction", "friction", "review", "k\x00") }

func (d feedbackDice) instant() storage.Instant {
	return feedbackNoon().Midnight() + storage.Instant(d.Int64N(12))*storage.InstantsPerDay/2 - storage.Instant(d.Int64N(2))
}

func (d feedbackDice) text(words int) string {
	var text strings.Builder
	for range words {
		text.WriteString(oneOf(d, "disk", "s", "n", "S", "N", " ", "%", "_", `\`, `"`, "'", "*", "[", "é", "日本語", "ß", "ab", "\n"))
	}
	return text.String()
}

func (d feedbackDice) mark() storage.FeedbackMark {
	return oneOf(d, storage.FeedbackMark{}, storage.FeedbackMark{ProcessedAt: d.instant(), Verdict: oneOf(d, storage.VerdictFixed, d.name()), Ref: d.name()})
}

func (d feedbackDice) row(n int) storage.FeedbackRow {
	row := feedbackRow(n)
	row.Kind, row.SchemaVersion, row.Key = d.kind(), oneOf[int64](d, 1, 1, 9, 10), oneOf(d, "", storage.Ordinal(int64(n)))
	row.Summary, row.Machine, row.Model, row.Harness, row.Project = d.name(), d.name(), d.name(), d.name(), d.name()
	row.Category, row.FixStatus, row.Origin = oneOf(d, nil, new(d.name())), oneOf(d, nil, new(d.name())), oneOf(d, nil, new(d.name()))
	row.CreatedAt, row.OccurredAt, row.FeedbackMark = d.instant(), oneOf(d, 0, d.instant()), d.mark()
	row.ContentHash, row.Fingerprint, row.Search = feedbackRow(d.IntN(300)).ContentHash, d.Int64N(60), d.text(d.IntN(12))
	if d.chance(30) {
		return row.Tombstone(d.instant())
	}
	return row
}

func (d feedbackDice) change(id int64) func(storage.FeedbackTx) error {
	mark, at := d.mark(), d.instant()
	setMark := func(tx storage.FeedbackTx) error { return tx.SetMark(id, mark) }
	return oneOf(d, setMark, setMark, setMark,
		func(tx storage.FeedbackTx) error { return tx.Redact(id, at) },
		func(tx storage.FeedbackTx) error { return tx.Delete(id) })
}

func (d feedbackDice) filter() storage.FeedbackFilter {
	return storage.FeedbackFilter{
		Kind: rarely(d, d.kind()), ExcludeKinds: rarely(d, []string{d.kind(), d.kind()}),
		SchemaVersion: rarely(d, oneOf[int64](d, 1, 9)), Key: rarely(d, oneOf(d, storage.Ordinal(d.Int64N(30)), "\xff", "")),
		Machine: rarely(d, d.name()), Model: rarely(d, d.name()), Harness: rarely(d, d.name()), Project: rarely(d, d.name()),
		Category: rarely(d, d.name()), FixStatus: rarely(d, d.name()), Origin: rarely(d, d.name()), Verdict: rarely(d, d.name()),
		Processed: oneOf(d, nil, nil, nil, new(d.chance(2))), Redacted: rarely(d, new(d.chance(2))),
		ContentHash: rarely(d, new(feedbackRow(d.IntN(300)).ContentHash)), Fingerprint: rarely(d, d.Int64N(60)),
		Since: oneOf(d, 0, 0, 0, d.instant()), Until: oneOf(d, 0, 0, 0, d.instant()), OnOccurredAt: d.chance(4),
		Text: oneOf(d, "", "", d.text(1+d.IntN(3))),
	}
}
