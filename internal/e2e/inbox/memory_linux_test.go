package inbox

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const largeBody = 10 << 20

// costlyShapes are a unit that is repeated to the limit, and what stands around it.
// Those that are routine cost most; FRONTDESK_TEST_ALL_SHAPES=1 adds the rest.
var costlyShapes = []struct {
	name, before, unit, after string
	routine                   bool
}{
	{"repaired category", `{"kind":"friction","category":"Ⱥ`, "\xff", `","z":1}`, true},
	{"items", `{"kind":"friction","category":[`, "0,", "\"\xff\"]}", true},
	{"escaped key", `{"key":["`, `\b`, `"]}`, false},
	{"repaired key", `{"key":["`, "\xff", `"]}`, true},
	{"items as a key", `{"key":[`, "0,", `0]}`, false},
	{"repaired kind", `{"kind":"`, "\xff", `"}`, false},
	{"escaped kind", `{"kind":"`, `\b`, `"}`, false},
	{"repaired name", `{"context":{"`, "\xff", `":1}}`, false},
	{"repaired harness", `{"harness":["Ⱥ`, "\xff", `"]}`, false},
	{"repaired summary", `{"summary":"a\r\n\r \n`, "\xff", `"}`, false},
	{"repaired time", `{"occurred_at":["`, "\xff", `"]}`, false},
	{"repaired string", `{"a":"`, "\xff", `"}`, false},
	{"repaired status", `{"kind":"friction","fix_status":["`, "\xff", `"]}`, false},
	{"commas in a string", `{"kind":"friction","category":"`, "\xff,", `"}`, false},
	{"widening category", `{"kind":"friction","category":"`, "Ⱥ", `"}`, false},
	{"one string", `{"a":"`, "word ", `"}`, false},
	{"repeats", `{`, `"":0,`, `"":0}`, false},
	{"nesting", `{"a":[`, strings.Repeat("[", 510) + strings.Repeat("]", 510) + ",", `0]}`, false},
	{"exponent", `{"kind":"review","reviewers":[{"score":1e`, "9", `}]}`, false},
}

func TestNoBodyRaisesTheServersPeakByThirtyTimesItsSize(t *testing.T) {
	for _, shape := range costlyShapes {
		if !shape.routine && os.Getenv("FRONTDESK_TEST_ALL_SHAPES") == "" {
			continue
		}
		body := shape.before + strings.Repeat(shape.unit, (largeBody-len(shape.before)-len(shape.after))/len(shape.unit)) + shape.after
		t.Run(shape.name+"/REST", func(t *testing.T) { checkPeak(t, submissions, body) })
		t.Run(shape.name+"/MCP", func(t *testing.T) {
			checkPeak(t, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"submit_feedback","arguments":`+body+`}}`)
		})
	}
}

func checkPeak(t *testing.T, path, body string) {
	s := harness.Start(t, harness.Options{Env: []string{"FRONTDESK_FEEDBACK_KEY=" + adminKey}})
	before := memoryOf(t, s, "VmRSS")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{"X-Api-Key": {adminKey}, "Content-Type": {"application/json"}, "Accept": {"*/*"}}
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer answer.Body.Close()
	record, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	require.True(t, strings.Contains(string(record), `{"submission":{"id":1,`), "%.300s", record)

	growth := memoryOf(t, s, "VmHWM") - before
	t.Logf("%d MiB", growth>>20)
	assert.LessOrEqual(t, growth, 30*largeBody)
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
