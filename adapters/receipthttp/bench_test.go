package receipthttp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage/sqlite"
)

var size = flag.Int("receipts", 20_000, "the length of the chain in benchmarks")

func BenchmarkOnSQLite(b *testing.B) {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "line.db"))
	require.NoError(b, err)
	defer store.Close()
	l := newLine(store, *size+63) // a tail that the stored tree does not cover
	began := time.Now()
	require.NoError(b, l.chain.Sweep(b.Context()))
	sweep := time.Since(began)

	random := rand.New(rand.NewPCG(1, 2))
	for _, route := range []struct {
		name string
		path func(n int) string
	}{
		{"receipt", func(n int) string { return l.ids[n] }},
		{"checkpoint", func(int) string { return "checkpoint" }},
		{"inclusion", func(n int) string { return l.ids[n] + "/proof" }},
		{"consistency", func(n int) string { return fmt.Sprintf("consistency?from=%d&to=%d", n, len(l.ids)) }},
	} {
		b.Run(route.name, func(b *testing.B) {
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				require.Equal(b, http.StatusOK, l.get("/receipts/"+route.path(random.IntN(len(l.ids)))).Code)
				took = append(took, time.Since(began))
			}
			slices.Sort(took) // a busy machine moves the mean much more than these
			b.ReportMetric(float64(took[len(took)/2].Microseconds()), "p50-µs")
			b.ReportMetric(float64(took[len(took)*9/10].Microseconds()), "p90-µs")
			b.ReportMetric(float64(sweep.Nanoseconds())/float64(len(l.ids)), "sweep-ns/receipt")
		})
	}
}
