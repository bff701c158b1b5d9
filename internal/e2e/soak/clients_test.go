package soak

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"
)

func toolCall(name, args string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + args + `}}`
}

func (s *soak) expect(want, method, path, body string, headers ...string) string {
	response, err := s.Try(method, path, body, headers...)
	assert.NoError(s.t, err)
	assert.Contains(s.t, string(response.Body), want, path)
	return string(response.Body)
}

var (
	taskID   = regexp.MustCompile(`task_[\w-]{12}`)
	reportID = regexp.MustCompile(`"id":(\d+)`)
)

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
	case n%50 == 24:
		filed := s.expect(`"submission"`, "POST", "/api/v1/submissions", fmt.Sprintf(`{"summary":"number %d"}`, n), reporter...)
		newest, _ := strconv.ParseInt(reportID.FindStringSubmatch(filed + `"id":1`)[1], 10, 64)
		earlier := fmt.Sprint("/api/v1/submissions/", 1+rand.Int64N(newest)) // which an export may have yet to reach
		s.expect(`"processed_at"`, "PATCH", earlier, `{"verdict":"fixed"}`, reporter...)
		if n%1000 == 24 {
			s.expect(`"redacted_at"`, "DELETE", earlier, "", reporter...)
		}
	case n%20 == 1:
		waiting := s.expect("STEP_UP", "POST", "/agentline/mcp", toolCall("check_availability", `{"durationMin":240,"days":1}`))
		s.expect(`"completed"`, "POST", "/api/owner/tasks/"+taskID.FindString(waiting)+"/approve", "", owner...)
	case n%2 == 0:
		s.expect(`"submission"`, "POST", "/api/v1/submissions", fmt.Sprintf(`{"kind":"friction","summary":"step %d is slow","project":"p%d"}`, n, n%7), reporter...)
	default:
		s.expect(`"delivered":true`, "POST", "/agentline/mcp", toolCall("leave_message", fmt.Sprintf(`{"text":"message %d"}`, n)))
	}
}

// download reads an export at about 1 MB a second, and requires its trailer.
func (s *soak) download(ctx context.Context) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/api/v1/export", nil)
	require.NoError(s.t, err)
	request.Header.Set("X-Api-Key", feedbackKey)
	var last string
	response, err := http.DefaultClient.Do(request)
	if err == nil {
		defer response.Body.Close()
		lines, pace := bufio.NewScanner(response.Body), rate.NewLimiter(1e6, 64<<10)
		for lines.Scan() && pace.WaitN(ctx, len(lines.Bytes())) == nil {
			last = lines.Text()
		}
		err = lines.Err()
	}
	if ctx.Err() == nil && assert.NoError(s.t, err) && assert.Contains(s.t, last, `"export_complete":true`) {
		s.downloads.Add(1)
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
