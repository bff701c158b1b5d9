package waypointhttp_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/waypointhttp"
	"github.com/frontdesk/frontdesk/internal/waypointhost/hosttest"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/waypoint"
)

// The ways in which middleware wraps a response: one hides the server's own methods, and one does not.
type (
	opaque      struct{ http.ResponseWriter }
	transparent struct{ opaque }
)

func (w transparent) Unwrap() http.ResponseWriter { return w.opaque }

// pipes is a listener in memory, so that a server's timeouts run on synctest's clock.
type pipes struct {
	accepted chan net.Conn
	closing  sync.Once
}

func (p *pipes) Accept() (net.Conn, error) {
	if conn, open := <-p.accepted; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p *pipes) Close() error   { p.closing.Do(func() { close(p.accepted) }); return nil }
func (p *pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	p.accepted <- server
	return client, nil
}

// overEachProtocol runs test against a server with short timeouts and wrapping middleware.
func overEachProtocol(t *testing.T, limits waypoint.Limits, test func(t *testing.T, client hosttest.Client, signedOut *atomic.Bool)) {
	for _, protocol := range []string{"HTTP/1.1", "HTTP/2.0"} {
		t.Run(protocol, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				host, err := waypoint.New(waypoint.Config{Store: memory.New(), Assistant: assistant{}, Limits: limits})
				require.NoError(t, err)
				hosttest.Run(t, host)
				var signedOut atomic.Bool
				handler, err := waypointhttp.New(waypointhttp.Config{Host: host, User: func(r *http.Request) (string, bool) {
					return "ann", r.Proto == protocol && !signedOut.Load()
				}})
				require.NoError(t, err)

				var protocols http.Protocols
				protocols.SetHTTP1(protocol == "HTTP/1.1")
				protocols.SetUnencryptedHTTP2(protocol == "HTTP/2.0")
				server := &http.Server{
					Protocols: &protocols, ReadTimeout: 5 * time.Second, WriteTimeout: 5 * time.Second, IdleTimeout: time.Hour,
					Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(&opaque{transparent{opaque{w}}}, r) }),
				}
				listener := &pipes{accepted: make(chan net.Conn)}
				go func() { _ = server.Serve(listener) }()
				defer server.Close()
				transport := &http.Transport{Protocols: &protocols, DialContext: listener.dial, HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 64 << 10}}
				test(t, hosttest.Client{T: t, URL: "http://host.test", Transport: transport}, &signedOut)
			})
		})
	}
}

func TestStreamsOutliveTheServersTimeoutsAndEndAtSignOut(t *testing.T) {
	overEachProtocol(t, waypoint.Limits{}, func(t *testing.T, client hosttest.Client, signedOut *atomic.Bool) {
		chat := client.Start()
		events, lines, signal := client.Follow(chat), client.Open(chat, "application/x-ndjson"), client.Open(chat, "text/plain")
		time.Sleep(10*waypointhttp.DefaultKeepAlive + time.Second)
		next := func(stream *hosttest.Stream, count int) (got string) {
			for range count {
				line, _ := stream.Line()
				got += line + "\n"
			}
			return got
		}
		events.Frame()
		require.Equal(t, "\n"+strings.Repeat(":\n\n", 10), next(events, 21))

		client.Say(chat, "still there?").OK()
		require.Equal(t, "changed\n"+strings.Repeat("\n", 10)+"changed\n", next(signal, 12))
		for _, stream := range []*hosttest.Stream{events, lines} {
			text, _ := stream.Text()
			require.Equal(t, "re: still there?", text)
		}
		signedOut.Store(true)
		events.Ends()
	})
}

func TestLimitOfTenSecondsOnAReaderThatStopsReading(t *testing.T) {
	overEachProtocol(t, waypoint.Limits{Streams: 1}, func(t *testing.T, client hosttest.Client, _ *atomic.Bool) {
		chat := client.Start()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, client.URL+chat+"/stream", nil)
		require.NoError(t, err)
		request.Header.Set("Accept", "text/event-stream")
		stalled, err := client.Transport.RoundTrip(request)
		require.NoError(t, err)
		defer stalled.Body.Close()

		client.Say(chat, strings.Repeat("x", 200<<10)).OK()
		time.Sleep(9 * time.Second)
		client.Get(chat+"/stream").Refused(429, "rate-limited/streams")
		time.Sleep(2 * time.Second)
		client.Get(chat + "/stream").OK()
		_, err = io.Copy(io.Discard, stalled.Body)
		require.Error(t, err)
	})
}

func TestLimitOfAMinuteOnAStreamAfterSignOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host, err := waypoint.New(waypoint.Config{Store: memory.New()})
		require.NoError(t, err)
		began, session := time.Now(), host.Session("ann")
		handler, err := waypointhttp.New(waypointhttp.Config{Host: host, KeepAlive: time.Hour, User: func(*http.Request) (string, bool) {
			return "ann", time.Since(began) == 0
		}})
		require.NoError(t, err)
		chat, _, err := session.Create(t.Context(), waypoint.CreateConversation{Title: "T"})
		require.NoError(t, err)
		go func() {
			for ticks := time.Tick(7 * time.Second); ; {
				select {
				case now := <-ticks:
					_, _ = session.Post(t.Context(), chat.ID, waypoint.ReplyMessage{ClientMessageID: now.String(), Content: "more"})
				case <-t.Context().Done():
					return
				}
			}
		}()

		request := httptest.NewRequest(http.MethodGet, "/conversations/"+chat.ID+"/stream", nil)
		request.Header.Set("Accept", "text/event-stream")
		handler.ServeHTTP(httptest.NewRecorder(), request)
		require.Equal(t, time.Minute, time.Since(began))
	})
}
