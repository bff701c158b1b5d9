package frontdesk_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/frontdesk/frontdesk"
)

// BenchmarkToolsCall times a signed, durable call over HTTP on SQLite. The
// clients share the process; internal/e2e/bench compares whole servers.
func BenchmarkToolsCall(b *testing.B) {
	for _, clients := range []int{1, 32} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			s := newSite(b, frontdesk.Config{})
			var sent atomic.Int64
			b.ResetTimer()
			concurrently(clients, func(int) {
				for n := sent.Add(1); n <= int64(b.N); n = sent.Add(1) {
					if s.callTool("leave_message", fmt.Sprintf(`{"text":"Please call about order %d."}`, n)).State != "completed" {
						b.Error("the message was not delivered")
					}
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		})
	}
}
