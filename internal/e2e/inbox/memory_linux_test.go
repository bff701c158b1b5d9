package inbox

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const (
	largeBody   = 10 << 20
	largeImport = 32 << 20
)

// shape is a unit that is repeated to a size, and what stands around it.
type shape struct {
	name, before, unit, after string
	routine                   bool // FRONTDESK_TEST_ALL_SHAPES=1 adds the others
}

func (s shape) text(size int) string {
	return s.before + strings.Repeat(s.unit, (size-len(s.before)-len(s.after))/len(s.unit)) + s.after
}

func (s shape) wanted() bool { return s.routine || os.Getenv("FRONTDESK_TEST_ALL_SHAPES") != "" }

var costlyBodies = []shape{
	{"repaired category", `{"kind":"friction","category":"Ⱥ`, "\xff", `","z":1}`, false},
	{"items", `{"kind":"friction","category":[`, "0,", "\"\xff\"]}", true},
	{"escaped key", `{"key":["`, `\b`, `"]}`, true},
	{"repaired key", `{"key":["`, "\xff", `"]}`, false},
	{"items as a key", `{"key":[`, "0,", `0]}`, false},
	{"repaired kind", `{"kind":"`, "\xff", `"}`, false},
	{"escaped kind", `{"kind":"`, `\b`, `"}`, false},
	{"repaired name", `{"context":{"`, "\xff", `":1}}`, false},
	{"repaired harness", `{"harness":["Ⱥ`, "\xff", `"]}`, false},
	{"repaired summary", `{"summary":"a\r\n\r \n`, "\xff", `"}`, false},
	{"repaired time", `{"occurred_at":["`, "\xff", `"]}`, false},
	{"repaired string", `{"a":"`, "\xff", `"}`, true},
	{"repaired status", `{"kind":"friction","fix_status":["`, "\xff", `"]}`, false},
	{"commas in a string", `{"kind":"friction","category":"`, "\xff,", `"}`, false},
	{"widening category", `{"kind":"friction","category":"`, "Ⱥ", `"}`, false},
	{"one string", `{"a":"`, "word ", `"}`, false},
	{"repeats", `{`, `"":0,`, `"":0}`, false},
	{"nesting", `{"a":[`, strings.Repeat("[", 510) + strings.Repeat("]", 510) + ",", `0]}`, false},
	{"exponent", `{"kind":"review","reviewers":[{"score":1e`, "9", `}]}`, false},
}

// mostGrowth holds for any crowd.
const mostGrowth = 512 << 20

// crowd sends requests at once to a server whose address space is capped. It keeps no answer.
type crowd struct {
	sync.WaitGroup
	t      *testing.T
	server *harness.Server
	idle   int // the server's resident bytes at the start
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{t: t, server: harness.Start(t, harness.Options{Env: []string{"FRONTDESK_FEEDBACK_KEY=" + adminKey}})}
	require.NoError(t, unix.Prlimit(c.server.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: 1 << 30, Max: 1 << 30}, nil))
	c.idle = memoryOf(t, c.server, "VmRSS")
	return c
}

// send expects a success. The body is in parts, so that requests can share a long one.
func (c *crowd) send(line string, parts ...string) {
	c.Go(func() {
		var body []io.Reader
		for _, part := range parts {
			body = append(body, strings.NewReader(part))
		}
		method, path, _ := strings.Cut(line, " ")
		request, err := http.NewRequestWithContext(c.t.Context(), method, c.server.URL+path, io.MultiReader(body...))
		if !assert.NoError(c.t, err) {
			return
		}
		request.Header = http.Header{"X-Api-Key": {adminKey}, "Content-Type": {"application/json"}, "Accept": {"*/*"}}
		answer, err := http.DefaultClient.Do(request)
		if !assert.NoError(c.t, err) {
			return
		}
		defer answer.Body.Close()
		start, _ := io.ReadAll(io.LimitReader(answer.Body, 300))
		_, err = io.Copy(io.Discard, answer.Body)
		assert.True(c.t, err == nil && answer.StatusCode < 300 && !bytes.Contains(start, []byte(`"isError":true`)), "%s: %v %s", line, err, start)
	})
}

func (c *crowd) call(tool, arguments string) {
	c.send("POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`","arguments":`, arguments, "}}")
}

func (c *crowd) read() {
	for _, path := range []string{submissions + "/1", submissions + "?include=payload", "/api/v1/stats?by=kind", "/api/v1/export"} {
		c.send("GET " + path)
	}
	c.call("list_submissions", `{"include":"payload"}`)
	c.send("PATCH "+submissions+"/1", "{}")
}

// finish requires that the server has never grown by more than most.
func (c *crowd) finish(most int) {
	c.Wait()
	require.False(c.t, c.t.Failed())
	c.t.Logf("%d MiB resident at most, %d MiB mapped", memoryOf(c.t, c.server, "VmHWM")>>20, memoryOf(c.t, c.server, "VmData")>>20)
	assert.LessOrEqual(c.t, memoryOf(c.t, c.server, "VmHWM")-c.idle, most)
}

func TestTheMemoryLimitHoldsForACrowdOfTheWorstBodies(t *testing.T) {
	c := newCrowd(t)
	c.send("POST "+submissions, shape{before: `{"b":"`, unit: "\xff", after: `"}`}.text(largeBody))
	c.finish(30 * largeBody)
	for _, body := range costlyBodies {
		if body.wanted() {
			text := body.text(largeBody)
			c.send("POST "+submissions, text)
			c.call("submit_feedback", text)
		}
	}
	c.read()
	c.finish(mostGrowth)
}

func TestNoBodyRaisesTheServersPeakByThirtyTimesItsSize(t *testing.T) {
	for _, body := range costlyBodies {
		if body.wanted() {
			t.Run(body.name, func(t *testing.T) {
				c := newCrowd(t)
				c.send("POST "+submissions, body.text(largeBody))
				c.finish(30 * largeBody)
			})
		}
	}
}

func TestTheMemoryLimitHoldsForACrowdOfSmallBodiesAndTheirPages(t *testing.T) {
	c, text := newCrowd(t), strings.Repeat("\xff", 64<<10-20)
	for n := range 400 {
		c.send("POST "+submissions, fmt.Sprintf(`{"n":%d,"a":"`, n), text, `"}`)
	}
	c.finish(mostGrowth)
	for range 40 {
		c.send("GET " + submissions + "?include=payload&limit=25")
	}
	c.finish(mostGrowth)
}

// exportOf frames records with these payloads, which are canonical but for ill-formed bytes.
func exportOf(payloads ...string) (parts []string) {
	digest := sha256.New()
	for i, payload := range payloads {
		content := sha256.Sum256([]byte(`{"kind":"k","payload":` + strings.ReplaceAll(payload, "\xff", "\uFFFD") + `,"schema_version":1}`))
		parts = append(parts, fmt.Sprintf(`{"id":1,"uid":"%x-0000-7000-8000-%012d","kind":"k","schema_version":1,"created_at":"2027-01-01T00:00:00Z","content_hash":"%x","payload":`,
			content[:4], i, content), payload, "}\n")
	}
	for _, part := range parts {
		_, _ = io.WriteString(digest, part)
	}
	return append(append([]string{`{"export_format":2}` + "\n"}, parts...), fmt.Sprintf(`{"export_complete":true,"count":%d,"sha256":"%x"}`, len(payloads), digest.Sum(nil)))
}

func TestTheMemoryLimitHoldsForACrowdOfTheWorstImports(t *testing.T) {
	const frame = 230 // of a record
	c := newCrowd(t)
	for _, payload := range []struct {
		shape
		records int
	}{
		{shape{"items", `{"c":[`, "0,", `0]}`, true}, 4},
		{shape{"long strings", `{"d":"`, "word ", `"}`, false}, 3},
		{shape{"repaired strings", `{"e":"`, "\xff", `"}`, false}, 3},
		{shape{"middling strings", `{"f":"`, "word ", `"}`, false}, 64},
		{shape{"short strings", `{"g":"`, "a", `"}`, false}, 130_000},
	} {
		if payload.wanted() {
			parts := exportOf(slices.Repeat([]string{payload.text((largeImport-frame)/payload.records - frame)}, payload.records)...)
			c.send("POST /api/v1/import", parts...)
			c.send("POST /api/v1/import", parts...)
		}
	}
	c.finish(mostGrowth)
	c.read()
	c.finish(mostGrowth)
}

func TestTheMemoryLimitHoldsForTheLongestRecord(t *testing.T) {
	c, parts := newCrowd(t), exportOf(shape{before: `{"a":"`, unit: "word ", after: `"}`}.text(largeImport-500))
	c.send("POST /api/v1/import", parts...)
	c.send("POST /api/v1/import", parts...)
	c.finish(mostGrowth)
	for _, name := range []string{"b", "c", "d"} {
		c.send("POST /api/v1/import", exportOf(slices.Repeat([]string{shape{before: `{"` + name + `":"`, unit: "word ", after: `"}`}.text(largeBody)}, 3)...)...)
	}
	c.read()
	c.finish(mostGrowth)
}

// memoryOf returns, in bytes, a figure that the kernel keeps about the server.
func memoryOf(t *testing.T, s *harness.Server, figure string) (size int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(status), figure+":")
	_, err = fmt.Sscan(rest, &size)
	require.NoError(t, err)
	return size << 10
}
