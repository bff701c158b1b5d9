//go:build unix

package receipts_test

import (
	"context"
	stded25519 "crypto/ed25519"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cloudflare/circl/sign/ed25519"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

var benchSize = flag.Int("receipts", 20_000, "the length of the chain in benchmarks")

func BenchmarkPrepare(b *testing.B) {
	l, e := newLine(b, 0), entry(1)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := l.Prepare(e); err != nil {
			b.Fatal(err)
		}
	}
}

// headOnly keeps nothing but the chain's head, so that a store's cost is left out.
type headOnly struct {
	storage.Tx
	head []byte
}

func (tx *headOnly) Get(string) ([]byte, bool, error) { return tx.head, tx.head != nil, nil }
func (tx *headOnly) Put(_ string, value []byte)       { tx.head = value } // the head is written last

func BenchmarkAppend(b *testing.B) {
	l, tx := newLine(b, 0), &headOnly{}
	draft, err := l.Prepare(entry(1))
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := l.Append(context.Background(), tx, draft); err != nil {
			b.Fatal(err)
		}
	}
}

// cost is seconds for each signature or receipt. Processor time is the steadier
// of the two on a busy machine.
type cost struct{ wall, processor float64 }

func measure(count int, work func()) cost {
	used := func() time.Duration {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail for this process
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	began, before := time.Now(), used()
	work()
	return cost{time.Since(began).Seconds() / float64(count), (used() - before).Seconds() / float64(count)}
}

// bare checks one signature over and over on all cores, with the faster of two libraries.
func bare(message []byte) cost {
	private := stded25519.NewKeyFromSeed(make([]byte, stded25519.SeedSize))
	public, signature := []byte(private.Public().(stded25519.PublicKey)), stded25519.Sign(private, message)
	onAllCores := func(verify func()) cost {
		const each = 10_000
		return measure(each*runtime.GOMAXPROCS(0), func() {
			var cores sync.WaitGroup
			for range runtime.GOMAXPROCS(0) {
				cores.Go(func() {
					for range each {
						verify()
					}
				})
			}
			cores.Wait()
		})
	}
	circl := onAllCores(func() { ed25519.Verify(public, message, signature) })
	standard := onAllCores(func() { stded25519.Verify(public, message, signature) })
	return cost{min(circl.wall, standard.wall), min(circl.processor, standard.processor)}
}

// writeExport keeps the chain on disk, or what the runtime retains of it would count as the verifier's memory.
func writeExport(b *testing.B, path string) (receipts.ExportCheck, []byte) {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "line.db"))
	require.NoError(b, err)
	defer store.Close()
	l := openLine(b, receipts.Config{Store: store, Key: keyFrom(b, 1)})
	for len(l.ids) < *benchSize {
		l.add(min(10_000, *benchSize-len(l.ids)))
	}
	file, err := os.Create(path)
	require.NoError(b, err)
	defer file.Close()
	require.NoError(b, l.Export(b.Context(), file))
	return receipts.ExportCheck{Keys: l.keys(), Checkpoint: l.checkpoint().Note}, l.get(l.ids[1])
}

func BenchmarkVerifyExport(b *testing.B) {
	path := filepath.Join(b.TempDir(), "export.jsonl")
	check, sample := writeExport(b, path)
	debug.FreeOSMemory()
	memory, peak := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}, uint64(0)
	check.Progress = func(int64) {
		metrics.Read(memory)
		peak = max(peak, memory[0].Value.Uint64()-memory[1].Value.Uint64())
	}
	_, payload, _ := strings.Cut(string(sample), `"payload":`)
	payload, _, _ = strings.Cut(payload, `,"signature"`)

	before := bare([]byte(payload))
	ours := measure(*benchSize, func() {
		for b.Loop() {
			file, err := os.Open(path)
			require.NoError(b, err)
			report, err := receipts.VerifyExport(b.Context(), file, check)
			require.NoError(b, err)
			require.EqualValues(b, *benchSize, report.Size)
			require.NoError(b, file.Close())
		}
	})
	after, runs := bare([]byte(payload)), float64(b.N)
	b.ReportMetric(runs/ours.wall, "receipts/s")
	b.ReportMetric(100*runs*(before.wall+after.wall)/2/ours.wall, "%-of-bare")
	b.ReportMetric(100*runs*(before.processor+after.processor)/2/ours.processor, "%-of-bare-cpu")
	b.ReportMetric(float64(peak)/1e6, "peak-MB")
}
