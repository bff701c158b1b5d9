package soak

import (
	"context"
	"flag"
	"fmt"
	"io"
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

	polite = 8
)

// gauges are what the server holds at one moment.
type gauges struct{ goroutines, files, memory, log float64 }

// ceiling must hold however long the soak lasts. Sizes are in MB.
var ceiling = gauges{goroutines: 120, files: 200, memory: 200, log: 150}

type soak struct {
	*harness.Server
	t *testing.T

	requests, downloads atomic.Int64
}

func (s *soak) metric(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)$`).FindSubmatch(s.Do("GET", "/metrics", "").Body)
	require.NotNil(s.t, found, name)
	value, err := strconv.ParseFloat(string(found[1]), 64)
	require.NoError(s.t, err)
	return value
}

func (s *soak) gauges() gauges {
	wal, err := os.Stat(filepath.Join(s.Data, "frontdesk.db-wal"))
	require.NoError(s.t, err)
	return gauges{s.metric("go_goroutines"), s.metric("process_open_fds"), s.metric("process_resident_memory_bytes") / 1e6, float64(wal.Size()) / 1e6}
}

// checkFlat holds each gauge under its ceiling. A soak long enough for the caches
// to fill must also end, in its last quarter, about where its second quarter was.
func checkFlat(t *testing.T, readings []gauges) {
	for name, gauge := range map[string]func(gauges) float64{
		"goroutines": func(g gauges) float64 { return g.goroutines },
		"files":      func(g gauges) float64 { return g.files },
		"memory":     func(g gauges) float64 { return g.memory },
		"log":        func(g gauges) float64 { return g.log },
	} {
		var values []float64
		for _, reading := range readings {
			values = append(values, gauge(reading))
		}
		assert.Less(t, slices.Max(values), gauge(ceiling), name)
		if *length >= 5*time.Minute {
			assert.Less(t, slices.Min(values[samples*3/4:]), 1.1*slices.Max(values[samples/4:samples/2]), name)
		}
	}
}

func TestTheServerKeepsNothingAndDrains(t *testing.T) {
	s := &soak{Server: harness.Start(t, harness.Options{Env: []string{"FRONTDESK_FEEDBACK_KEY=" + feedbackKey}}), t: t}
	atRest := s.metric("go_goroutines")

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

	repeat(func() { s.download(ctx) })

	var readings []gauges
	for ticks := time.Tick(*length / samples); len(readings) < samples; {
		<-ticks
		now := s.gauges()
		readings = append(readings, now)
		t.Logf("%7d requests, %3.0f goroutines, %3.0f files, %3.0f MB resident, %3.0f MB of log", s.requests.Load(), now.goroutines, now.files, now.memory, now.log)
	}
	stop()
	clients.Wait()
	t.Logf("%d slow exports were read to their end", s.downloads.Load())
	checkFlat(t, readings)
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
