package waypointhttp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/internal/waypointhost/items"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/waypoint"
)

// bench is a host with receipts, behind a real server.
type bench struct {
	*testing.B
	host      *waypoint.Host
	items     *items.API
	assistant assistant
	client    hosttest.Client
}

func onEachStore(b *testing.B, run func(b *testing.B, start func(*testing.B) bench)) {
	b.Setenv("FRONTDESK_CONTRACTS", "") // or the client's schema checks are measured
	for _, store := range []struct {
		name string
		open func(testing.TB) hosttest.Fresh
	}{{"memory", hosttest.Memory}, {"sqlite", hosttest.SQLite}, {"postgres", hosttest.Postgres}} {
		b.Run(store.name, func(b *testing.B) {
			fresh := store.open(b)
			run(b, func(b *testing.B) bench { return newBench(b, fresh) })
		})
	}
}

func newBench(b *testing.B, fresh hosttest.Fresh) bench {
	store, _ := fresh()
	key, err := receipts.GenerateKey(nil)
	require.NoError(b, err)
	chain, err := receipts.Open(b.Context(), receipts.Config{Store: store, Key: key})
	require.NoError(b, err)
	s := bench{B: b, items: items.New(), assistant: assistant{}}
	s.host, err = waypoint.New(waypoint.Config{
		Store: store, Chain: chain, Assistant: s.assistant, Manifest: items.Manifest(), Rows: s.items.Rows,
		Send:         waypointhttp.InProcess(s.items, func(r *http.Request, _ string) *http.Request { return r }),
		Permit:       func(context.Context, string, string) (bool, error) { return true, nil },
		VerifyStepUp: func(context.Context, string, string) (bool, error) { return false, nil },
		Limits:       waypoint.Limits{Streams: 1 << 20, Conversations: 1 << 30, Messages: 1 << 30, Plans: 1 << 30},
	})
	require.NoError(b, err)
	handler, err := waypointhttp.New(waypointhttp.Config{Host: s.host, User: user})
	require.NoError(b, err)
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.Handle("/items/", handler.Guard(s.items))
	server := httptest.NewServer(mux)
	b.Cleanup(server.Close)
	s.client = hosttest.Client{T: b, URL: server.URL}.With("User", "ann")
	return s
}

// conversation returns one that already has so many messages.
func (s bench) conversation(messages int) string {
	chat := s.client.Start()
	for i := range messages / 2 {
		s.client.Say(chat, fmt.Sprint("an earlier question about the price of tea, number ", i)).OK()
		require.NoError(s, s.host.Sweep(s.Context()))
	}
	return chat
}

// The figure includes the clients' bare sockets, which live in the same process.
func BenchmarkIdleStreams(b *testing.B) {
	const streams = 5000
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapInuse + stats.StackInuse)
	}
	onEachStore(b, func(b *testing.B, start func(*testing.B) bench) {
		s := start(b)
		request := "GET " + s.client.Start() + "/stream?waypointAgreement=" + s.client.Agree().Header["Waypoint-Agreement"] +
			" HTTP/1.1\r\nHost: bench\r\nUser: ann\r\nAccept: text/event-stream\r\n\r\n"
		before, most := inUse(), 0.0
		for b.Loop() {
			conns := make([]net.Conn, streams)
			for i := range conns {
				var err error
				conns[i], err = net.Dial("tcp", strings.TrimPrefix(s.client.URL, "http://"))
				require.NoError(b, err)
				_, err = io.WriteString(conns[i], request)
				require.NoError(b, err)
				status, err := bufio.NewReader(conns[i]).ReadString('\n')
				require.NoError(b, err)
				require.Contains(b, status, "200")
			}
			most = max(most, inUse())
			for _, conn := range conns {
				require.NoError(b, conn.Close())
			}
		}
		b.ReportMetric((most-before)/streams/1000, "KB/stream")
	})
}

// Each delta is timed from the assistant's Say to a client that has parsed it.
func BenchmarkTextDelta(b *testing.B) {
	onEachStore(b, func(b *testing.B, start func(*testing.B) bench) {
		s := start(b)
		turns := make(chan *waypoint.Turn)
		s.assistant["speak"] = func(ctx context.Context, turn *waypoint.Turn) error {
			turns <- turn
			<-ctx.Done()
			return nil
		}
		hosttest.Run(b, s.host)
		chat := s.client.Start()
		stream := s.client.Follow(chat)
		defer stream.Close()
		s.client.Say(chat, "speak").OK()
		turn := <-turns
		require.NoError(b, turn.Say(""))
		var latencies []time.Duration
		for b.Loop() {
			began := time.Now()
			require.NoError(b, turn.Say("tea "))
			stream.Await("text.delta")
			latencies = append(latencies, time.Since(began))
		}
		slices.Sort(latencies)
		b.ReportMetric(float64(latencies[len(latencies)*99/100].Microseconds()), "p99-µs")
	})
}

// One operation is a message posted over HTTP and its reply written.
func BenchmarkAppend(b *testing.B) {
	onEachStore(b, func(b *testing.B, start func(*testing.B) bench) {
		for _, size := range []int{0, 2000} {
			b.Run(fmt.Sprint("after-", size), func(b *testing.B) {
				s := start(b)
				chat := s.conversation(size)
				for i := 0; b.Loop(); i++ {
					if size == 0 && i%10 == 9 {
						b.StopTimer()
						chat = s.client.Start()
						b.StartTimer()
					}
					s.client.Say(chat, strconv.Itoa(i)).OK()
					require.NoError(b, s.host.Sweep(b.Context()))
				}
			})
		}
	})
}

func BenchmarkReadConversation(b *testing.B) {
	onEachStore(b, func(b *testing.B, start func(*testing.B) bench) {
		for _, size := range []int{20, 2000} {
			b.Run(fmt.Sprint("messages-", size), func(b *testing.B) {
				s := start(b)
				chat := s.conversation(size)
				for b.Loop() {
					s.client.Get(chat).OK()
				}
			})
		}
	})
}

// One operation is a plan proposed, confirmed and run, with its receipts.
func BenchmarkPlan(b *testing.B) {
	onEachStore(b, func(b *testing.B, start func(*testing.B) bench) {
		for _, runner := range []string{"browser", "server"} {
			for _, steps := range []int{3, waypoint.MaxSteps} {
				b.Run(fmt.Sprint(runner, "-", steps), func(b *testing.B) { start(b).runPlans(runner, steps) })
			}
		}
	})
}

func (s bench) runPlans(runner string, steps int) {
	rows := make([]string, steps)
	for i := range rows {
		rows[i] = fmt.Sprint("row", i)
	}
	s.items.Reset(rows...)
	chat := strings.TrimPrefix(s.client.Start(), "/conversations/")
	session, err := s.host.Session("ann").Under(s.Context(), s.client.Agree("plan-recovery").Header["Waypoint-Agreement"])
	require.NoError(s, err)
	for s.Loop() {
		id, err := session.Propose(s.Context(), chat, retitle(rows...))
		require.NoError(s, err)
		record := s.client.Plan(id)
		if runner == "browser" {
			s.client.Finish(s.client.Accept(record))
			continue
		}
		_, err = s.host.Confirm(s.Context(), "boss", id, record.Plan.Final.Digest)
		require.NoError(s, err)
		require.NoError(s, s.host.Sweep(s.Context()))
		require.Equal(s, waypoint.Completed, s.client.Plan(id).State)
	}
}
