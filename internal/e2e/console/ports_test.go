package console

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const meetingRequest = `{"start":"2099-01-05T10:00:00Z","durationMin":30,"topic":"Spring range"}`

// neighbour is another program on the line's host. Its page at /console, a path
// that gets the session's cookie, links to the parameter "to".
func neighbour(t *testing.T) (url string, seen <-chan http.Header) {
	requests := make(chan http.Header, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/console" {
			requests <- r.Header
			fmt.Fprintf(w, `<a id="link" href="%s">Open</a>`, html.EscapeString(r.FormValue("to")))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/console", requests
}

func (b tab) signIn(line *harness.Server) {
	b.t.Helper()
	b.load(chromedp.SendKeys(chromedp.CSS("[name=token]"), line.OwnerToken+kb.Enter))
}

func TestAnotherPortOfTheHostGetsNoSession(t *testing.T) {
	line := harness.Start(t, harness.Options{})
	task := call(t, line, "propose_meeting", meetingRequest).TaskID
	elsewhere, seen := neighbour(t)
	b := openTab(t)
	b.visit(line.URL + "/console")
	b.signIn(line)
	b.read("#" + task)
	assert.Equal(t, line.URL+"/console", run(b, chromedp.Location()), "the key has left the address bar")
	key := run(b, chromedp.Evaluate[string](`localStorage.getItem("frontdesk-key")`))
	require.NotEmpty(t, key)

	t.Log("the owner follows a link from the console to the neighbour")
	run(b, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(".exits a").href = %q`, elsewhere+"?to="+line.URL+"/console/tasks/"+task)))
	b.press(".exits a")
	sent := <-seen
	require.NotEmpty(t, sent.Get("Cookie"), "browsers do share cookies between ports")
	assert.NotContains(t, fmt.Sprint(sent, run(b, chromedp.Evaluate[string](`JSON.stringify([localStorage, document.referrer, window.name])`))), key)

	t.Log("what the neighbour was sent neither reads nor changes anything")
	asBrowser := []string{"Cookie", sent.Get("Cookie"), "Sec-Fetch-Site", "same-origin", "Origin", line.URL, "Referer", line.URL + "/console"}
	for route, status := range map[string]int{
		"GET /console": http.StatusSeeOther, "GET /console/receipts/export": http.StatusSeeOther, "GET /consent?req=x": http.StatusSeeOther,
		"GET /api/owner/tasks": http.StatusUnauthorized, "POST /api/owner/tasks/" + task + "/approve": http.StatusUnauthorized,
		"POST /console/tasks/" + task + "/approve": http.StatusUnauthorized, "GET /signin?next=/console": http.StatusOK,
		"POST /signout": http.StatusSeeOther,
	} {
		method, path, _ := strings.Cut(route, " ")
		answer := line.Do(method, path, "", asBrowser...)
		assert.Equal(t, status, answer.Status, route)
		assert.NotContains(t, fmt.Sprint(answer.Header, string(answer.Body)), key, route)
		if status == http.StatusSeeOther {
			assert.Regexp(t, "^/signin", answer.Header.Get("Location"), route)
		}
	}
	assert.Equal(t, http.StatusOK, line.Do(http.MethodGet, "/api/owner/tasks?frontdesk-key="+key, "", asBrowser...).Status, "the key is all that was missing")

	t.Log("a link from outside, as in an alert, still opens the console, and so do a reload and Back")
	b.press("#link")
	b.read("#" + task)
	b.script("location.reload()")
	b.press("#nav [href$=inbox]")
	b.script("history.back()")
	assert.Equal(t, line.URL+"/console/tasks/"+task, run(b, chromedp.Evaluate[string](`location.href`)))
	b.script(`document.querySelector(".decide .primary").click()`) // chromedp finds no nodes in a page that Back restored
	assert.Contains(t, b.read("#flash"), "it is done")
}

func TestTheOwnerNeedsNoJavaScript(t *testing.T) {
	line := harness.Start(t, harness.Options{})
	task := call(t, line, "propose_meeting", meetingRequest).TaskID
	b := openTab(t)
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	require.NoError(t, err)

	b.visit(line.URL + "/console/tasks/" + task)
	b.signIn(line)
	assert.Contains(t, b.read("time"), "UTC")
	b.press("#" + task + " .danger")
	assert.Contains(t, b.read("#flash"), "You denied")
	b.press("#nav [href$=access]")
	b.click("#feedback-keys summary")
	b.press("#feedback-keys .primary")
	b.press("#nav [href$=feedback]") // from a page that answered a POST
	b.load(chromedp.SendKeys(chromedp.CSS("[name=q]"), "timeout"+kb.Enter))
	assert.Contains(t, b.read("main"), "No report matches")

	t.Log("consent from the console")
	authorizeURL, token := connect(t, line)
	line.Do(http.MethodGet, strings.TrimPrefix(authorizeURL, line.URL), "")
	b.press(".brand")
	b.press(".decide-elsewhere a")
	b.press("[value=approve]")
	token()

	t.Log("consent from outside, which asks for the token again")
	authorizeURL, token = connect(t, line)
	b.visit(authorizeURL)
	b.signIn(line)
	b.press("[value=approve]")
	token()
}
