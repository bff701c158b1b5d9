package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/sqlite"
)

const (
	benchDays, benchWriters, benchEach = 20, 100, 50 // 100,000 of each thing, all within the chart's month
	benchWaiting                       = 1000
)

// fillLarge stores tasks and open reports, the reports in about 5,000 groups and one large one.
func (d *desk) fillLarge() {
	words := strings.Fields("order stock refund search export login upload invoice timeout schema missing wrong slow stale empty broken denied")
	for day := range benchDays {
		d.clock.Advance(24 * time.Hour)
		var writers sync.WaitGroup
		for writer := range benchWriters {
			writers.Go(func() {
				for i := range benchEach {
					n, w := (day*benchWriters+writer)*benchEach+i, len(words)
					d.call(stranger, agentline.LeaveMessage, fmt.Sprintf(`{"text":"Message %d, about an order that has not arrived."}`, n))
					trouble := words[n%w] + " " + words[n/w%w] + " " + words[n/w/w%w]
					if n%10 == 0 {
						trouble = "the usual"
					}
					d.report(fmt.Sprintf("The tool reported %s after %d ms", trouble, n))
				}
			})
		}
		writers.Wait()
	}
	for i := range benchWaiting + storage.DefaultPageSize {
		start := d.clock.Now().Add(time.Duration(i+1) * time.Hour).Format(time.RFC3339)
		task := d.call(agentline.Caller{Address: fmt.Sprint(i)}, agentline.ProposeMeeting, `{"start":"`+start+`","durationMin":30,"topic":"Prices"}`)
		if i < storage.DefaultPageSize {
			must(d.Line.Approve(d.t.Context(), "admin", task.ID, ""))
		}
	}
}

// BenchmarkPages times every page on SQLite, with 100,000 tasks and 100,000 reports.
func BenchmarkPages(b *testing.B) {
	store := must(sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "frontdesk.db")))
	b.Cleanup(func() { require.NoError(b, store.Close()) })
	d := deskOn(b, store)
	for range storage.DefaultPageSize {
		d.stoppedPlan("11")
	}
	d.fillLarge()

	for _, page := range [][2]string{
		{"waiting", ""}, {"inbox", "/inbox"}, {"meetings", "/meetings"}, {"activity", "/tasks"},
		{"task", d.get("/tasks").find(`href="` + prefix + `(/tasks/[^"]*)"`)}, {"plans", "/plans"},
		{"mandate", "/mandate"}, {"skill", "/mandate/check_availability?args=%7B%22durationMin%22:30%7D"},
		{"access", "/access"}, {"receipts", "/receipts"}, {"settings", "/settings"},
		{"feedback", "/feedback"}, {"feedback-older", "/feedback?before=1000"}, {"feedback-project", "/feedback?project=shop&kind=friction"},
		{"feedback-search-rare", "/feedback?q=after+4242+ms"}, {"feedback-search-some", "/feedback?q=order+stock"},
		{"feedback-search-common", "/feedback?q=refund"}, {"feedback-search-all", "/feedback?q=tool"},
		{"feedback-group", "/feedback?state=all&group=" + d.get("/feedback/groups").find(`name="group" value="(\d+)"`)},
		{"groups", "/feedback/groups"}, {"report", "/feedback/reports/1"},
	} {
		b.Run(page[0], func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				w, start := httptest.NewRecorder(), time.Now()
				d.handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, prefix+page[1], nil))
				times = append(times, time.Since(start))
				require.Equal(b, http.StatusOK, w.Code)
			}
			slices.Sort(times)
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
		})
	}
}
