package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/postgres"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

// opener opens one database, as often as it is called.
type opener func() (store storage.Store, shut func() error, err error)

// wide times each feature through each interface, one request at a time, with a
// fiftieth of -rows stored and then with ten times that. There is no stock stack
// for these: what matters is that nothing slows down as the store grows.
func (b *bench) wide() error {
	ctx, inMemory := context.Background(), memory.New()
	table := wideTable{cells: map[string][]string{}}
	err := errors.Join(
		b.measureWide(&table, "memory", func() (storage.Store, func() error, error) { return inMemory, func() error { return nil }, nil }),
		b.measureWide(&table, "SQLite", func() (storage.Store, func() error, error) {
			store, err := sqlite.Open(ctx, filepath.Join(b.dir, "wide.db"))
			return store, func() error { return store.Close() }, err
		}))
	if err == nil && b.postgres != "" {
		err = b.withDatabase(func(url string) error {
			return b.measureWide(&table, "PostgreSQL", func() (storage.Store, func() error, error) {
				store, err := postgres.Open(ctx, url)
				return store, func() error { return store.Close() }, err
			})
		})
	}
	table.print()
	return err
}

type wideTable struct {
	columns, rows []string
	cells         map[string][]string
}

func (t *wideTable) print() {
	fmt.Printf("\n| Median, ms | %s |\n|---%s|\n", strings.Join(t.columns, " | "), strings.Repeat("|--:", len(t.columns)))
	for _, row := range t.rows {
		fmt.Printf("| %s | %s |\n", row, strings.Join(t.cells[row], " | "))
	}
}

func (b *bench) measureWide(table *wideTable, backEnd string, open opener) error {
	dir, err := os.MkdirTemp(b.dir, "wide-")
	if err != nil {
		return err
	}
	s, err := newSite(open, newCorpus(b.seed), filepath.Join(b.dir, "frontdesk"), dir)
	if err != nil {
		return err
	}
	defer s.close()
	for _, stored := range []int{b.rows / 50, b.rows / 5} {
		if err := s.grow(stored); err != nil {
			return err
		}
		table.columns = append(table.columns, fmt.Sprint(backEnd, ", ", stored))
		for _, f := range s.features() {
			millis, err := f.time(b.sampleLength())
			if err != nil {
				return fmt.Errorf("%s on %s: %w", f.name, backEnd, err)
			}
			if table.cells[f.name] == nil {
				table.rows = append(table.rows, f.name)
			}
			table.cells[f.name] = append(table.cells[f.name], fmt.Sprintf("%.2f", millis))
		}
	}
	return nil
}

// feature is one thing that a user does. do says how many units of work it was.
type feature struct {
	name string
	do   func() (units float64, err error)
}

// time keeps its runs few, so that they add little to what is stored.
func (f feature) time(length time.Duration) (millis float64, err error) {
	const fewest, most = 3, 41
	var times []float64
	for began := time.Now(); len(times) < fewest || len(times) < most && time.Since(began) < length; {
		start := time.Now()
		units, err := f.do()
		if err != nil {
			return 0, err
		}
		times = append(times, time.Since(start).Seconds()*1000/units)
	}
	return median(times), nil
}
