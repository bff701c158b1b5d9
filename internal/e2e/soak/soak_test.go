package soak

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

var length = flag.Duration("soak", 4*time.Second, "how long to hold the load")

const (
	feedbackKey = "a-feedback-key-for-the-soak"
	samples     = 20

	// What must hold however long the soak lasts.
	mostMemory = 200e6
	mostLog    = 2e9 // what a saturated line can write while one export is stalled
)

type soak struct {
	*harness.Server
	t        *testing.T
	requests atomic.Int64
}

func toolCall(name, args string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + args + `}}`
}

func (s *soak) expect(want, method, path, body string, headers ...string) string {
	response, err := s.Try(method, path, body, headers...)
	assert.NoError(s.t, err)
	assert.Contains(s.t, string(response.Body), want, path)
	return string(response.Body)
}

var taskID = regexp.MustCompile(`task_[\w-]{12}`)

// behave is one ordinary piece of work.
func (s *soak) behave() {
	n := s.requests.Add(1)
	owner, reporter := []string{"Authorization", "Bearer " + s.OwnerToken}, []string{"X-Api-Key", feedbackKey}
	switch {
	case n%200 == 0:
		s.expect(`"total"`, "GET", "/api/v1/stats?by=project&bucket=day", "", reporter...)
		s.expect(`"total"`, "GET", fmt.Sprint("/api/v1/submissions?q=step+", n-98), "", reporter...)
		s.expect("</html>", "GET", "/console", "", owner...)
		s.expect("127.0.0.1", "GET", "/receipts/checkpoint", "")
	case n%20 == 1:
		waiting := s.expect("STEP_UP", "POST", "/agentline/mcp", toolCall("check_availability", `{"durationMin":240,"days":1}`))
		s.expect(`"completed"`, "POST", "/api/owner/tasks/"+taskID.FindString(waiting)+"/approve", "", owner...)
	case n%2 == 0:
		s.expect(`"submission"`, "POST", "/api/v1/submissions", fmt.Sprintf(`{"kind":"friction","summary":"step %d is slow","project":"p%d"}`, n, n%7), reporter...)
	default:
		s.expect(`"delivered":true`, "POST", "/agentline/mcp", toolCall("leave_message", fmt.Sprintf(`{"text":"message %d"}`, n)))
	}
}

// rudeRequests are never finished, or have answers that are never read.
func (s *soak) rudeRequests() []string {
	head := func(line string, length int) string {
		return fmt.Sprintf("%s HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\nX-Api-Key: %s\r\nContent-Length: %d\r\n\r\n", line, s.OwnerToken, feedbackKey, length)
	}
	call := toolCall("leave_message", `{"text":"goodbye"}`)
	return []string{
		head("GET /api/v1/export", 0),
		head("GET /api/owner/receipts", 0),
		"POST /agentline/mcp HTTP/1.1\r\nHost: 127.",
		head("POST /agentline/mcp", 1000) + `{"jsonrpc"`,
		head("POST /api/v1/submissions", 9<<20) + `{"summary":"` + strings.Repeat("x", 1<<16),
		fmt.Sprintf("POST /agentline/mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n\r\n%s", len(call), call),
	}
}

func (s *soak) open(request string) net.Conn {
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	require.NoError(s.t, err)
	_, err = conn.Write([]byte(request))
	require.NoError(s.t, err)
	return conn
}

// misbehave sends a request, lingers, and vanishes with a reset.
func (s *soak) misbehave(ctx context.Context, request string, linger time.Duration) {
	conn := s.open(request)
	select {
	case <-ctx.Done():
	case <-time.After(linger):
	}
	_ = conn.(*net.TCPConn).SetLinger(0)
	_ = conn.Close()
}

func (s *soak) metric(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(s.Do("GET", "/metrics", "").Body)
	require.NotNil(s.t, found, name)
	value, err := strconv.ParseFloat(string(found[1]), 64)
	require.NoError(s.t, err)
	return value
}

func TestTheServerKeepsNothingAndDrains(t *testing.T) {
	s := &soak{Server: harness.Start(t, harness.Options{Env: []string{"FRONTDESK_FEEDBACK_KEY=" + feedbackKey}}), t: t}
	atRest := s.metric("go_goroutines")

	const polite = 8
	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	repeat := func(work func()) {
		clients.Go(func() {
			for ctx.Err() == nil && !t.Failed() {
				work()
			}
		})
	}
	for range polite {
		repeat(s.behave)
	}
	for _, request := range s.rudeRequests() {
		for _, linger := range []time.Duration{200 * time.Millisecond, min(*length/8, 40*time.Second)} {
			repeat(func() { s.misbehave(ctx, request, linger) })
		}
	}

	var memory, log []float64
	for ticks := time.Tick(*length / samples); len(memory) < samples; {
		<-ticks
		wal, err := os.Stat(filepath.Join(s.Data, "frontdesk.db-wal"))
		require.NoError(t, err)
		memory, log = append(memory, s.metric("process_resident_memory_bytes")), append(log, float64(wal.Size()))
		t.Logf("%7d requests, %3.0f goroutines, %3.0f MB resident, %3d MB of log", s.requests.Load(), s.metric("go_goroutines"), memory[len(memory)-1]/1e6, wal.Size()/1e6)
	}
	stop()
	clients.Wait()
	assert.Less(t, slices.Max(memory), mostMemory)
	assert.Less(t, slices.Max(log), mostLog)
	// The polite clients' idle connections each keep a goroutine, and so does each reader of the database.
	assert.Eventually(t, func() bool { return s.metric("go_goroutines") <= atRest+2*polite }, time.Minute, 100*time.Millisecond)

	s.drain()
	assert.NotContains(t, s.Logs(), "level=ERROR")
}

// drain stops the server while a call is half sent, and requires that it is still answered.
func (s *soak) drain() {
	call := toolCall("leave_message", `{"text":"one last thing"}`)
	conn := s.open(fmt.Sprintf("POST /agentline/mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", len(call)))
	defer conn.Close()
	_, err := conn.Read(make([]byte, 100)) // the handler has begun
	require.NoError(s.t, err)

	var stopping sync.WaitGroup
	defer stopping.Wait()
	stopping.Go(s.Stop) // which requires a clean exit
	require.Eventually(s.t, func() bool { return strings.Contains(s.Logs(), "draining") }, time.Minute, 10*time.Millisecond)
	_, err = conn.Write([]byte(call))
	require.NoError(s.t, err)
	answer, err := io.ReadAll(conn)
	require.NoError(s.t, err)
	assert.Contains(s.t, string(answer), `"delivered":true`)
}
