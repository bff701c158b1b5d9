package limits

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const (
	memoryCap = 512 << 20
	crowd     = 64
)

func capped(t *testing.T) *harness.Server {
	s := harness.Start(t, harness.Options{})
	require.NoError(t, unix.Prlimit(s.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	return s
}

// padded is size bytes long.
func padded(before, filler, after string, size int) string {
	return before + strings.Repeat(filler, size-len(before)-len(after)) + after
}

func TestLimitsOnBodies(t *testing.T) {
	s := capped(t)
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"leave_message","arguments":{"text":"Hello"}}}`
	spaced := func(body string) func(int) string {
		return func(size int) string { return padded(body, " ", "", size) }
	}
	for name, limit := range map[string]struct {
		method, path      string
		body              func(size int) string
		size              int
		accepted, refused string
	}{
		"MCP": {"POST", "/agentline/mcp", spaced(call), 64 << 10, `"delivered":true`, "65536"},
		"A2A": {
			"POST", "/agentline/a2a", spaced(`{"jsonrpc":"2.0","id":1,"method":"tasks/get","params":{"id":"task_000000000000"}}`),
			64 << 10, "not found", "65536",
		},
		"registration": {
			"POST", "/oauth/register", spaced(`{"redirect_uris":["http://127.0.0.1/back"]}`), 64 << 10, `"client_id"`, "65536",
		},
		"the owner's API": {"PUT", "/api/owner/mandate", spaced(`{"leave_message":{"default":"ALLOW"}}`), 256 << 10, `"leave_message"`, "262144"},
		"nesting": {"POST", "/agentline/mcp", func(depth int) string {
			return `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":` + strings.Repeat("[", depth-2) + strings.Repeat("]", depth-2) + `}}`
		}, 64, `"result"`, "64"},
	} {
		t.Run(name, func(t *testing.T) {
			var headers []string
			if strings.HasPrefix(limit.path, "/api/owner") {
				headers = []string{"Authorization", "Bearer " + s.OwnerToken}
			}
			var clients sync.WaitGroup
			for range crowd {
				clients.Go(func() {
					for size, want := range map[int]string{limit.size: limit.accepted, limit.size + 1: limit.refused} {
						response, err := s.Try(limit.method, limit.path, limit.body(size), headers...)
						assert.NoError(t, err)
						assert.Contains(t, string(response.Body), want)
					}
				})
			}
			clients.Wait()
		})
	}
}

func TestLimitOnHeaders(t *testing.T) {
	s := capped(t)
	for size, status := range map[int]int{64 << 10: http.StatusOK, 64<<10 + 1: http.StatusRequestHeaderFieldsTooLarge} {
		request := padded("GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\nX-Filler: ", "x", "\r\n\r\n", size)
		var waiting []net.Conn // all are held in the server's memory at once
		for range 8 * crowd {
			conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
			require.NoError(t, err)
			defer conn.Close()
			_, err = io.WriteString(conn, request[:size-2])
			require.NoError(t, err)
			waiting = append(waiting, conn)
		}
		for _, conn := range waiting {
			_, err := io.WriteString(conn, request[size-2:])
			require.NoError(t, err)
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, status, response.StatusCode)
		}
	}
}
