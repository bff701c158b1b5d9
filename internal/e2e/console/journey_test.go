package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

type outcome struct {
	TaskID, State string
	Result        struct{ Slots []struct{ Start string } }
}

func call(t *testing.T, line *harness.Server, skill, args string, headers ...string) outcome {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, skill, args)
	type answer struct {
		Result struct{ StructuredContent outcome }
	}
	return harness.Decode[answer](t, line.Do(http.MethodPost, "/agentline/mcp", body, headers...)).Result.StructuredContent
}

// connect is an agent's side of OAuth, with its callback on another loopback port.
func connect(t *testing.T, line *harness.Server) (authorizeURL string, token func() string) {
	codes := make(chan string, 1)
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Cookies(), "the owner's session must not reach the agent")
		assert.NotContains(t, r.RequestURI+r.Referer(), "frontdesk-key")
		if r.URL.Path == "/callback" {
			codes <- r.FormValue("code")
			fmt.Fprint(w, "Connected")
		}
	}))
	t.Cleanup(agent.Close)
	config := oauth2.Config{RedirectURL: agent.URL + "/callback", Endpoint: oauth2.Endpoint{AuthURL: line.URL + "/oauth/authorize", TokenURL: line.URL + "/oauth/token"}}
	registration := fmt.Sprintf(`{"client_name":"Scheduler","redirect_uris":[%q]}`, config.RedirectURL)
	config.ClientID = harness.Decode[struct {
		ID string `json:"client_id"`
	}](t, line.Do(http.MethodPost, "/oauth/register", registration)).ID
	verifier := oauth2.GenerateVerifier()
	return config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), func() string {
		token, err := config.Exchange(t.Context(), <-codes, oauth2.VerifierOption(verifier))
		require.NoError(t, err)
		return "Bearer " + token.AccessToken
	}
}

func TestANewOwnersFirstDay(t *testing.T) {
	line := harness.Start(t, harness.Options{})
	b := openTab(t)
	meeting := func(day int) string {
		return fmt.Sprintf(`{"start":"2099-01-%02dT10:00:00Z","durationMin":30,"topic":"Spring range"}`, day)
	}

	t.Log("sign in")
	b.visit(line.URL + "/console")
	b.look("sign-in")
	b.signIn(line)
	assert.Contains(t, b.read("#nothing"), "Nothing is waiting")
	b.look("empty")

	t.Log("give consent")
	authorizeURL, token := connect(t, line)
	b.visit(authorizeURL)
	b.look("consent")
	b.write("[name=vendor]", "acme")
	b.press("[value=approve]")
	assert.Equal(t, "Connected", b.read("body"))
	agent := []string{"Authorization", token()}

	t.Log("see requests appear, and decide them")
	b.visit(line.URL + "/console")
	first := call(t, line, "propose_meeting", meeting(5), agent...)
	assert.Contains(t, b.read("#"+first.TaskID), "Scheduler")
	b.write("#"+first.TaskID+" [name=reason]", "half a thought")
	second, third := call(t, line, "propose_meeting", meeting(6)), call(t, line, "propose_meeting", meeting(7))
	assert.Contains(t, b.read("#"+third.TaskID), "it could be anyone")
	assert.Equal(t, "half a thought", run(b, chromedp.Value(chromedp.CSS("#"+first.TaskID+" [name=reason]"))), "an update keeps what was typed")
	line.Owner(http.MethodPost, "/tasks/"+second.TaskID+"/deny", "")
	b.read("#" + second.TaskID + ".over")
	b.press("#" + first.TaskID + " .primary")
	assert.Contains(t, b.read("#flash"), "it is done")
	b.load(chromedp.SendKeys(chromedp.CSS("#"+third.TaskID+" [name=reason]"), "Not in January"+kb.Enter))
	assert.Contains(t, string(line.Owner(http.MethodGet, "/tasks?state=rejected", "").Body), "Not in January")
	b.press(`#nav [href$=meetings]`)
	assert.Contains(t, b.read("main"), "Spring range")

	t.Log("edit the mandate")
	b.press(`#nav [href$=mandate]`)
	b.press(`[href$=propose_meeting]`)
	b.choose("[name=effect1]", "ALLOW")
	b.write("[name=vendors1]", "acme")
	b.write("[name=minutes1]", "30")
	b.press("#rules .primary")
	b.choose("[name=tier]", "verified")
	b.write("[name=vendor]", "acme")
	b.press("#what-if button")
	assert.Contains(t, b.read("#answer"), "It would be allowed")
	b.look("what-if")
	assert.Equal(t, "completed", call(t, line, "propose_meeting", meeting(8), agent...).State)

	t.Log("triage feedback")
	b.press(`#nav [href$=access]`)
	b.click("#feedback-keys summary")
	b.press("#feedback-keys .primary")
	b.look("new-key")
	key := strings.TrimSpace(b.read("#secret"))
	for _, summary := range []string{"Timeout on order 17", "Timeout on order 52", "No docs for refunds"} {
		filed := line.Do(http.MethodPost, "/api/v1/submissions", fmt.Sprintf(`{"kind":"friction","summary":%q}`, summary), "Authorization", "Bearer "+key)
		require.Equal(t, http.StatusCreated, filed.Status)
	}
	b.press(`#nav [href$=feedback]`)
	b.load(chromedp.SendKeys(chromedp.CSS("[name=q]"), "timeout"+kb.Enter))
	b.click("[data-all]")
	b.choose("#queue [name=verdict]", "fixed")
	b.press("#queue .primary")
	assert.Equal(t, "Marked 2 reports.", b.read("#flash"))
	b.press(`#nav [href$=feedback]`)
	b.press("#queue .subject")
	b.click("#redact summary")
	b.press("#redact button")
	assert.NotContains(t, b.read("main"), "refunds")

	t.Log("leave a message at the door")
	b.press(".exits a")
	b.write("[name=text]", "Is the shop open on Sunday?")
	b.write("[name=name]", "A customer")
	b.press("[value=leave_message]")
	assert.Contains(t, b.read("#sent"), "Delivered")
	b.look("door-sent")
	b.visit(line.URL + "/console/inbox")
	assert.Contains(t, b.read("article"), "Is the shop open on Sunday?")

	t.Log("sign out")
	b.press(".exits button")
	b.visit(line.URL + "/console/inbox")
	assert.Contains(t, b.read("h1"), "Sign in")
}
