// Command bench runs frontdesk and a stock stack as separate processes on
// loopback, checks every reply, and prints how they compare, as Markdown.
//
//	go run ./bench                            # from internal/e2e
//	go run ./bench -only reads -rows 1000000
//	go run ./bench -only postgres -postgres postgres://…
//
// Each figure is the median of interleaved rounds, and each ratio the median of
// the rounds' ratios.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

type bench struct {
	workshop
	rounds   int
	length   time.Duration
	rows     int
	seed     uint64
	postgres string
}

func main() {
	var b bench
	flag.IntVar(&b.rounds, "rounds", 3, "rounds of each measurement")
	flag.DurationVar(&b.length, "length", 3*time.Second, "length of a timed round")
	flag.IntVar(&b.rows, "rows", 100_000, "feedback rows to submit or load, and receipts for the memory figure")
	flag.Uint64Var(&b.seed, "seed", uint64(time.Now().Unix()), "seed of the generated text")
	flag.StringVar(&b.postgres, "postgres", "", "URL of a PostgreSQL server in which scratch databases may be made")
	only := flag.String("only", "calls,submissions,reads,discovery", "parts to run; there are also memory, postgres and wide")
	flag.Parse()

	if err := b.run(strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(only []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "frontdesk-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.build(); err != nil {
		return err
	}
	fmt.Printf("%s, %d cores, %d rounds, seed %d\n\n| Work | frontdesk | Stock | Ratio |\n|---|---|---|---|\n", runtime.Version(), runtime.NumCPU(), b.rounds, b.seed)
	parts := map[string]func() error{
		"calls": b.calls, "submissions": b.submissions, "reads": b.reads,
		"discovery": b.discovery, "memory": b.memory, "postgres": b.onPostgres, "wide": b.wide,
	}
	for _, name := range only {
		if parts[name] == nil {
			return fmt.Errorf("there is no part called %q", name)
		}
		err := parts[name]()
		b.stopAll()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func medianRatio(above, below []float64) float64 {
	ratios := make([]float64, len(above))
	for i := range above {
		ratios[i] = above[i] / below[i]
	}
	return median(ratios)
}
