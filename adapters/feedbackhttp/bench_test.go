package feedbackhttp_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

func onSQLite(b *testing.B) (*feedback.Inbox, http.Handler) {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "bench.db"))
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, store.Close()) })
	return newHandler(b, store, feedbackhttp.Config{})
}

func reportNumber(n int64) string {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	vocabulary := strings.Fields("the build cache test flag docs step missing stale wrong timeout install lint config token path retry proxy schema deploy")
	words := func(count int) string {
		picked := make([]string, count)
		for i := range picked {
			picked[i] = vocabulary[random.IntN(len(vocabulary))]
		}
		return strings.Join(picked, " ")
	}
	return fmt.Sprintf(`{"kind":"friction","key":"k%d","summary":"%s in run%06d","machine":"m%d","model":"model-%d","project":"p%d",`+
		`"context":{"origin":"agent","git_commit":"%x"},"payload":{"category":"%s","details":"%s"}}`,
		n, words(3), n, random.IntN(20), random.IntN(4), random.IntN(10), random.Uint32(), words(1), words(40))
}

func send(handler http.Handler, method, target, body string) error {
	request, answer := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("X-Api-Key", adminKey)
	answer.Body = nil // not kept
	if handler.ServeHTTP(answer, request); answer.Code > http.StatusCreated {
		return fmt.Errorf("%s %s: status %d", method, target, answer.Code)
	}
	return nil
}

func ingest(b *testing.B, handler http.Handler, reports int64, clients int) {
	var sent atomic.Int64
	var all errgroup.Group
	for range clients {
		all.Go(func() (err error) {
			for n := sent.Add(1); n <= reports && err == nil; n = sent.Add(1) {
				err = send(handler, http.MethodPost, "/api/v1/submissions", reportNumber(n))
			}
			return err
		})
	}
	require.NoError(b, all.Wait())
}

func BenchmarkIngest(b *testing.B) {
	for _, clients := range []int{1, 32} {
		b.Run(fmt.Sprint(clients, " clients"), func(b *testing.B) {
			_, handler := onSQLite(b)
			b.ReportAllocs()
			b.ResetTimer()
			ingest(b, handler, int64(b.N), clients)
		})
	}
}

func BenchmarkReadsOf100000Rows(b *testing.B) {
	inbox, handler := onSQLite(b)
	ingest(b, handler, 100_000, 256)
	measure := func(name string, read func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, read())
			}
		})
	}
	for _, read := range [][2]string{
		{"list", "submissions?processed=false"}, {"list by project", "submissions?project=p3&before_id=5000"},
		{"rare term", "submissions?q=run054321"}, {"common term", "submissions?q=stale+proxy"},
		{"stats", "stats?by=project,category&bucket=week"}, {"export", "export"},
	} {
		measure(read[0], func() error { return send(handler, http.MethodGet, "/api/v1/"+read[1], "") })
	}
	measure("clusters", func() error {
		_, err := inbox.Clusters(b.Context(), storage.PageRequest{})
		return err
	})
	page, err := inbox.List(b.Context(), feedback.Query{})
	require.NoError(b, err)
	measure("clusters of a page", func() error {
		_, err := inbox.ClustersOf(b.Context(), page.Submissions)
		return err
	})
}
