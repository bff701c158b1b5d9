// Package storebench holds the benchmarks that every back end runs.
//
//	go test ./storage/sqlite -run '^$' -bench . -args -rows 1000000
package storebench

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk/storage"
)

var rows = flag.Int("rows", 100_000, "feedback rows that the read benchmarks load")

// Run measures a back end. open returns an empty store.
func Run(b *testing.B, open func(*testing.B) storage.FeedbackStore) {
	for _, clients := range []int{1, 32} {
		b.Run(fmt.Sprintf("call/clients=%d", clients), func(b *testing.B) { calls(b, open(b), clients) })
		b.Run(fmt.Sprintf("ingest/clients=%d", clients), func(b *testing.B) { ingest(b, open(b).Feedback(), clients) })
	}
	b.Run("loaded", func(b *testing.B) {
		table := open(b).Feedback()
		load(b, table)
		lists(b, table)
		aggregates(b, table)
		changes(b, table)
	})
}

func share(b *testing.B, clients int, do func(n int) error) {
	var next atomic.Int64
	var group errgroup.Group
	b.ReportAllocs()
	b.ResetTimer()
	for range clients {
		group.Go(func() (err error) {
			for n := int(next.Add(1)); err == nil && n <= b.N; n = int(next.Add(1)) {
				err = do(n)
			}
			return err
		})
	}
	require.NoError(b, group.Wait())
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "ops/s")
}

// calls writes what a skill call does: a receipt under a hot head, a task and a message.
func calls(b *testing.B, store storage.Store, clients int) {
	value := make([]byte, 400)
	share(b, clients, func(int) error {
		task, receipt := storage.Ordinal(rand.Int64()), storage.Ordinal(rand.Int64())
		return store.Update(b.Context(), []string{"chain"}, func(tx storage.Tx) error {
			size, _, err := storage.Load[int64](tx, "head")
			if err != nil {
				return err
			}
			position := storage.Ordinal(size)
			tx.Put("chain/"+position, value)
			tx.Put("receipt/"+receipt, []byte(position))
			tx.Put("task/"+task, value)
			tx.Put("message/"+position, value[:150])
			return storage.Save(tx, "head", size+1)
		})
	})
}

func ingest(b *testing.B, table storage.FeedbackTable, clients int) {
	share(b, clients, func(n int) error {
		row := report(n)
		return table.Update(b.Context(), func(tx storage.FeedbackTx) error {
			_, err := tx.OpenTwin(row.ContentHash, row.CreatedAt-storage.InstantsPerDay)
			if err == nil {
				_, err = tx.Insert(row)
			}
			return err
		})
	})
}

func load(b *testing.B, table storage.FeedbackTable) {
	const step = 5000
	for first := 0; first < *rows; first += step {
		require.NoError(b, table.Update(b.Context(), func(tx storage.FeedbackTx) (err error) {
			for n := first; err == nil && n < min(first+step, *rows); n++ {
				_, err = tx.Insert(report(n))
			}
			return err
		}))
	}
}

func lists(b *testing.B, table storage.FeedbackTable) {
	type filter = storage.FeedbackFilter
	middle := report(*rows / 2)
	for _, list := range []struct {
		name   string
		filter filter
		after  int
		limit  int
	}{
		{name: "search/rare", filter: filter{Text: ticket(*rows / 2)}},
		{name: "search/common", filter: filter{Text: vocabulary[0]}},
		{name: "search/two letters", filter: filter{Text: "ka"}},
		{name: "search/common in a project", filter: filter{Text: vocabulary[0], Project: middle.Project}},
		{name: "list/all"},
		{name: "list/500", limit: 501},
		{name: "list/deep cursor", after: 100},
		{name: "list/project", filter: filter{Project: middle.Project}},
		{name: "list/unknown project", filter: filter{Project: "none"}},
		{name: "list/combined", filter: filter{Kind: "friction", Model: middle.Model, Category: *middle.Category, Processed: new(false)}},
		{name: "list/one week", filter: filter{Since: middle.CreatedAt, Until: middle.CreatedAt + 7*storage.InstantsPerDay}},
		{name: "list/hash", filter: filter{ContentHash: &middle.ContentHash}},
	} {
		query := storage.FeedbackQuery{Filter: list.filter, After: int64(list.after), Limit: cmp.Or(list.limit, 51), Total: true}
		b.Run(list.name, func(b *testing.B) {
			for b.Loop() {
				total, err := table.Scan(b.Context(), query, func(storage.FeedbackRow) bool { return true })
				require.NoError(b, err)
				b.ReportMetric(float64(total), "matches")
			}
		})
	}
}

func aggregates(b *testing.B, table storage.FeedbackTable) {
	by := []storage.FeedbackDimension{storage.ByProject, storage.ByCategory, storage.ByMachine}
	for _, keys := range []int{1, 3} {
		b.Run(fmt.Sprintf("stats/keys=%d", keys), func(b *testing.B) {
			for b.Loop() {
				stats, err := table.Stats(b.Context(), storage.FeedbackStatsQuery{By: by[:keys], MaxGroups: 100, MaxRecurring: 10, Days: true})
				require.NoError(b, err)
				require.EqualValues(b, *rows, stats.Total)
			}
		})
	}
	b.Run("clusters", func(b *testing.B) {
		for b.Loop() {
			_, err := table.Clusters(b.Context(), storage.FeedbackClusterQuery{Limit: 50})
			require.NoError(b, err)
		}
	})
}

func changes(b *testing.B, table storage.FeedbackTable) {
	run := func(name string, size int, change func(tx storage.FeedbackTx, id int64) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, table.Update(b.Context(), func(tx storage.FeedbackTx) (err error) {
					for i := 0; err == nil && i < size; i++ {
						err = change(tx, 1+rand.Int64N(int64(*rows)))
					}
					return err
				}))
			}
		})
	}
	mark := func(tx storage.FeedbackTx, id int64) error {
		return tx.SetMark(id, storage.FeedbackMark{ProcessedAt: start, Verdict: fmt.Sprint("verdict-", rand.IntN(9))})
	}
	run("mark/one", 1, mark)
	run("mark/500", 500, mark)
	run("redact", 1, func(tx storage.FeedbackTx, id int64) error { return tx.Redact(id, start) })
}
