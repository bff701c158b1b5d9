package frontdesk_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/contracttest"
)

type taskList struct {
	Tasks []agentline.Task `json:"tasks"`
	Next  string           `json:"nextCursor"`
}

func TestTheOwnerDecidesOverHTTP(t *testing.T) {
	s := newSite(t, frontdesk.Config{})
	s.callTool("leave_message", `{"text":"hello"}`)
	first, second := s.callTool("propose_meeting", meeting), s.callTool("propose_meeting", meeting)

	_, body := s.asOwner("GET", "/tasks?state=working&limit=1", "")
	page := decode[taskList](t, body)
	require.Len(t, page.Tasks, 1)
	assert.Equal(t, second.TaskID, page.Tasks[0].ID)
	_, body = s.asOwner("GET", "/tasks?state=working&cursor="+page.Next, "")
	assert.Equal(t, first.TaskID, decode[taskList](t, body).Tasks[0].ID)

	status, body := s.asOwner("POST", "/tasks/"+first.TaskID+"/approve", "")
	require.Equal(t, 200, status)
	approved := decode[agentline.Task](t, body)
	assert.Equal(t, agentline.Completed, approved.State)
	status, _ = s.asOwner("POST", "/tasks/"+first.TaskID+"/deny", "")
	assert.Equal(t, 409, status)
	_, body = s.asOwner("POST", "/tasks/"+second.TaskID+"/deny", `{"reason":"once is enough"}`)
	assert.Contains(t, body, `"reason":"denied by the owner: once is enough"`)

	for path, want := range map[string]string{"/messages": `"text":"hello"`, "/meetings": `"topic":"Plans"`, "/tasks?state=working": `{"tasks":[]}`} {
		_, body = s.asOwner("GET", path, "")
		assert.Contains(t, body, want)
	}
	for _, id := range approved.Receipts {
		_, body = s.send("GET", "/receipts/"+id, "")
		contracttest.CheckLine(t, "/components/schemas/ReceiptVerification", []byte(body))
		assert.Contains(t, body, `"verified":true`)
	}
}

func TestEveryChangeByTheOwnerLeavesAReceipt(t *testing.T) {
	s := newSite(t, frontdesk.Config{})
	for i, c := range []struct{ method, path, body, answer string }{
		{"PUT", "/mandate", `{"leave_message":{"default":"DENY"}}`, `"request_callback":{"default":"ALLOW","rules":[]}`},
		{"PUT", "/presence", `{"published":true,"quiet":{"start":"22:00","end":"07:30"}}`, `"end":"07:30"`},
		{"PUT", "/hours", `{"days":[6],"start":"10:00","end":"24:00","timeZone":"Asia/Tokyo"}`, `"Asia/Tokyo"`},
		{"PUT", "/retention", `{"taskDays":30}`, `"taskDays":30`},
		{"POST", "/upgrade-codes", `{"callId":"call-7"}`, `"expiresAt":"2027-03-01T08:05:00Z"`},
	} {
		status, body := s.asOwner(c.method, c.path, c.body)
		assert.Equal(t, 200, status)
		assert.Contains(t, body, c.answer)

		_, export := s.asOwner("GET", "/receipts", "")
		lines := strings.Split(strings.TrimSpace(export), "\n")
		require.Len(t, lines, i+1)
		assert.Contains(t, lines[i], `"actor":{"id":"admin","kind":"owner"}`)
		contracttest.CheckLine(t, "/components/schemas/SignedReceipt", []byte(lines[i]))
	}
	assert.Equal(t, "rejected", s.callTool("leave_message", `{"text":"hello"}`).State)
}

func TestBadOwnerRequestsNameTheirCause(t *testing.T) {
	s := newSite(t, frontdesk.Config{})
	for _, c := range []struct {
		method, path, body string
		status             int
		cause              string
	}{
		{"PUT", "/mandate", `{"leave_message":{"default":"DENY","rule":[]}}`, 400, "leave_message/rule"},
		{"PUT", "/mandate", `{"leave_message":{"default":"DENY","rules":[{"effect":"ALLOW","when":{"tier":["verified"]}}]}}`, 400, "when/tier"},
		{"PUT", "/mandate", `{"leave_mesage":{"default":"DENY"}}`, 400, "unknown skill"},
		{"PUT", "/mandate", `{"leave_message":{}}`, 400, "default is"},
		{"PUT", "/mandate", ``, 400, "must be a JSON object"},
		{"PUT", "/mandate", strings.Repeat(" ", 256<<10+1), 413, "limit"},
		{"PUT", "/hours", `{"start":"9am"}`, 400, "such as 09:30"},
		{"POST", "/upgrade-codes", `{}`, 400, "callId"},
		{"POST", "/tasks/task_x/approve", ``, 404, "task not found"},
		{"DELETE", "/meetings/mtg_x", ``, 404, "meeting not found"},
		{"GET", "/tasks?limit=0", ``, 400, "limit"},
		{"GET", "/tasks?state=pending", ``, 400, "pending"},
	} {
		status, body := s.asOwner(c.method, c.path, c.body)
		assert.Equal(t, c.status, status, c.cause)
		assert.Contains(t, body, c.cause)
	}
	_, export := s.asOwner("GET", "/receipts", "")
	assert.Empty(t, export)
}

func TestNoOwnerRouteAnswersAnyoneElse(t *testing.T) {
	s := newSite(t, frontdesk.Config{})
	guarded := 0
	for _, route := range s.Routes() {
		for _, method := range []string{"GET", "POST", "PUT", "DELETE"} {
			path := strings.NewReplacer("{", "", "}", "").Replace(route)
			if !strings.HasPrefix(path, "/api/owner/") {
				continue
			}
			status, _ := s.send(method, path, "{}")
			if status == http.StatusMethodNotAllowed {
				continue
			}
			guarded++
			assert.Equal(t, 401, status, "%s %s", method, path)
			if method != "GET" {
				status, _ = s.send(method, path, "{}", "Authorization", "Bearer "+ownerToken, "Sec-Fetch-Site", "cross-site")
				assert.Equal(t, 403, status, "%s %s from another site", method, path)
			}
		}
	}
	assert.Greater(t, guarded, 15)

	s.config.Owner = nil
	ownerless, err := frontdesk.New(s.config)
	require.NoError(t, err)
	assert.NotContains(t, strings.Join(ownerless.Routes(), " "), "/api/owner")
}
