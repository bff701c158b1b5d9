package console_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/console"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/alerts"
	"github.com/frontdesk/frontdesk/agentline/bridge"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// A console for a service that has only a feedback inbox.
func Example() {
	inbox, _ := feedback.New(feedback.Config{Store: memory.New()})
	handler, _ := console.New(console.Config{Feedback: inbox, Owner: func(*http.Request) (string, bool) { return "admin", true }})
	mux := http.NewServeMux()
	_ = adapters.Mount(mux, handler)

	w := httptest.NewRecorder()
	mux.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/console", nil))
	fmt.Println(w.Header().Get("Location"))
	// Output: /console/feedback
}

func TestEveryPageSaysWhatWillAppearOnIt(t *testing.T) {
	pages := newDesk(t).crawl()
	for path, want := range map[string]string{
		"": "Nothing is waiting", "/inbox": "No messages yet", "/meetings": "No meetings yet", "/tasks": "No requests yet", "/plans": "No plan needs attention",
		"/feedback": "No open reports", "/feedback/groups": "Nothing is open", "/access": "None yet", "/receipts": "No receipts yet", "/settings": "Receipts stay for ever",
	} {
		assert.Contains(t, pages[prefix+path].text(), want)
	}
}

func TestOnlyConfiguredPartsAppear(t *testing.T) {
	d := newDesk(t, func(d *desk) { d.Line, d.Waypoint, d.OAuth, d.Keys, d.Chain = nil, nil, nil, nil, nil })
	assert.Contains(t, d.crawl()[prefix].text(), "frontdesk Feedback Access Feedback")
	assert.Equal(t, http.StatusNotFound, d.do(http.MethodGet, "/mandate", "").status)
}

func TestTheOwnerSeesWhoAsksAndDecides(t *testing.T) {
	d := newDesk(t)
	first, second := d.call(stranger, agentline.ProposeMeeting, meeting), d.call(partner, agentline.ProposeMeeting, meeting)
	third := d.call(stranger, agentline.CheckAvailability, `{"durationMin":30}`)
	waiting := d.get("").text()
	assert.Contains(t, waiting, "Waiting 3")
	assert.Contains(t, waiting, "topic Spring range Proven Identity None: it could be anyone Address 192.0.2.1 Only claimed Name Helper")
	assert.Contains(t, waiting, "Proven Identity key-1 Vendor acme")

	assert.Contains(t, d.post("/tasks/"+first.ID+"/approve").text(), "You approved “Propose a meeting”, and it is done.")
	assert.NotContains(t, d.get("").text(), "You approved", "said once")
	assert.Equal(t, http.StatusConflict, d.post("/tasks/"+first.ID+"/deny").status)
	assert.Contains(t, d.post("/tasks/"+second.ID+"/approve").text(), "but it failed: the owner is not free at that time")
	d.post("/tasks/"+third.ID+"/deny", "reason", "Not this week")
	denied := must(d.Line.Task(t.Context(), third.ID))
	assert.Equal(t, "denied by the owner: Not this week", denied.Reason)
	assert.Equal(t, "admin", denied.DecidedBy)

	file := d.get("/meetings").find(`href="([^"]*\.ics)"`)
	assert.Contains(t, d.get(file).html, "DTSTART:20270302T100000Z")
	assert.Contains(t, d.post(strings.Replace(file, "meeting.ics", "cancel", 1)).text(), "No meetings yet")
}

func TestAFloodOfStrangersHidesNoVerifiedRequest(t *testing.T) {
	d := newDesk(t)
	early := d.call(partner, agentline.ProposeMeeting, meeting)
	for i := range 2 * storage.DefaultPageSize {
		d.call(agentline.Caller{Address: fmt.Sprint("192.0.2.", i)}, agentline.ProposeMeeting, meeting)
	}
	d.consent("Helper")
	late := d.call(partner, agentline.ProposeMeeting, strings.Replace(meeting, "Spring", "Autumn", 1))
	const card = `<article class="card" id="([^"]*)"`
	first := d.get("")
	assert.Equal(t, early.ID, first.find(card))
	assert.Equal(t, 1, strings.Count(first.html, `id="`+late.ID))
	assert.Equal(t, late.ID, d.post("/tasks/"+early.ID+"/deny").find(card))
	assert.Contains(t, d.post("/tasks/"+late.ID+"/deny").find(card), "consent-")
}

// stoppedPlan runs a plan whose second step is refused, and returns what the owner was asked.
func (d *desk) stoppedPlan(price string) (asked string) {
	task := d.call(partner, bridge.ProposePlan, fmt.Sprintf(`{"changes":[
		{"operation":"reprice","rows":["tea"],"values":{"price":%s}}, {"operation":"reprice","rows":["locked"],"values":{"price":12}}]}`, price))
	require.Equal(d.t, agentline.Waiting, task.State, task.Reason)
	asked = d.get("").text()
	d.post("/tasks/" + task.ID + "/approve")
	require.NoError(d.t, d.Waypoint.Sweep(d.t.Context()))
	return asked
}

func TestAPlanShowsBeforeAndAfterAndCanBeKeptWhenItStops(t *testing.T) {
	d := newDesk(t)
	assert.Contains(t, d.stoppedPlan("11"), "Change Before After Reprice tea price 10 11")
	plans := d.get("/plans")
	assert.Contains(t, plans.text(), "10 → 11 Done")
	assert.Contains(t, plans.text(), "Not done")

	action := plans.find(`action="([^"]*/plans/[^"]*)"`)
	assert.Contains(t, d.post(action, "decision", "keep", "revision", "0").text(), "changed since it was shown")
	assert.Contains(t, d.post(action, "decision", "keep", "revision", plans.find(`name="revision" value="(\d+)"`)).text(), "No plan needs attention")
}

func TestEditingTheMandate(t *testing.T) {
	d := newDesk(t)
	const path = "/mandate/propose_meeting"
	version := d.get(path).find(`name="version" value="([^"]*)"`)
	save := func(version string, rule ...string) shown {
		return d.post(path, append([]string{"version", version, "default", "DENY"}, rule...)...)
	}
	assert.Contains(t, save(version, "effect1", "", "vendors1", "acme").text(), "Choose what the new rule does")
	assert.Contains(t, save(version, "effect1", "ALLOW", "minutes1", "half").text(), "not a whole number")
	saved := save(version, "effect1", "remove", "effect2", "ALLOW", "tiers2", "verified", "vendors2", "acme\r\nB, Inc.\r\n", "minutes2", "30", "effect3", "")
	assert.Contains(t, saved.text(), "Saved. It applies")
	assert.Equal(t, agentline.Authority{Default: agentline.Deny, Rules: []agentline.Rule{{
		Effect: agentline.Allow, When: agentline.Condition{Tiers: []agentline.Tier{agentline.Verified}, Vendors: []string{"acme", "B, Inc."}, MaxMinutes: new(30)},
	}}}, must(d.Line.Settings(t.Context())).Mandate[agentline.ProposeMeeting])
	assert.Contains(t, save(version).text(), "changed while you were editing")

	try := func(query, args string) string {
		return d.get(path + "?" + query + "&args=" + url.QueryEscape(args)).text()
	}
	assert.Contains(t, try("tier=verified&vendor=acme", meeting), "It would be allowed, by rule 1")
	assert.Contains(t, try("tier=declared&vendor=acme", meeting), "It would be denied, by the mandate's default")
	assert.Contains(t, try("tier=declared", "{"), "refused before the mandate is asked")

	d.post(path + "/reset")
	assert.Empty(t, must(d.Line.Settings(t.Context())).Overridden)

	plan := "/mandate/" + bridge.ProposePlan
	assert.Contains(t, d.post(plan, "version", d.get(plan).find(`name="version" value="([^"]*)"`), "default", "ALLOW").text(), "more strictly than you asked")
}

func TestTheSuggestedWhatIfIsAValidRequest(t *testing.T) {
	d := newDesk(t)
	for _, skill := range d.Line.Skills()[:5] {
		path := "/mandate/" + skill.ID
		args := d.get(path).find(`(?s)name="args"[^>]*>(.*?)</textarea>`)
		assert.Regexp(t, "It would be allowed|You would be asked", d.get(path+"?tier=verified&args="+url.QueryEscape(args)).text(), skill.ID)
	}
}

type broken struct{}

func (broken) Notify(context.Context, agentline.Alert) error { return errors.New("no signal") }
func (broken) Busy(context.Context, agentline.Interval) ([]agentline.Interval, error) {
	return nil, errors.New("the feed is gone")
}

func TestSettings(t *testing.T) {
	d := newDesk(t, func(d *desk) {
		d.Alerts, d.Calendar = must(alerts.New(alerts.Config{Store: d.store, Receivers: map[string]agentline.Notifier{"phone": broken{}}})), broken{}
	})
	d.post("/settings/presence", "reachable", "on", "start", "22:00", "end", "07:15", "zone", "Asia/Tokyo")
	d.post("/settings/hours", "day", "Sunday", "day", "Tuesday", "start", "10:00", "end", "24:00", "zone", "Europe/Oslo")
	page := d.post("/settings/retention", "tasks", "30", "messages", "", "feedback", "90")
	assert.Contains(t, page.html, "<option selected>07:15")
	assert.Contains(t, d.post("/settings/hours", "start", "10:00", "end", "11:00", "zone", "Oslo").text(), "not a time zone")
	assert.Equal(t, http.StatusBadRequest, d.post("/settings/retention", "tasks", "-1").status)

	settings := must(d.Line.Settings(t.Context()))
	assert.Equal(t, agentline.Presence{Reachable: true, Quiet: agentline.QuietHours{Start: 22 * 60, End: 7*60 + 15, TimeZone: "Asia/Tokyo"}}, settings.Presence)
	assert.Equal(t, agentline.WorkingHours{Days: []time.Weekday{time.Sunday, time.Tuesday}, Start: 600, End: 1440, TimeZone: "Europe/Oslo"}, settings.Hours)
	assert.Equal(t, agentline.Retention{TaskDays: 30, FeedbackDays: 90}, settings.Retention)

	assert.Contains(t, d.post("/settings/try-alerts").text(), "phone: no signal")
	assert.Contains(t, d.post("/settings/try-calendar").text(), "the feed is gone")
}

func publicKey() []byte {
	public, _, _ := ed25519.GenerateKey(nil)
	return public
}

func TestAccessIsGivenAndRevoked(t *testing.T) {
	d := newDesk(t)
	consent := d.consent("Assistant")
	assert.Contains(t, d.get("").html, "/consent?req="+consent.ID)
	must(d.OAuth.Approve(t.Context(), "admin", consent.ID, ""))
	assert.Contains(t, d.post("/access/keys", "jwk", "ssh-ed25519 AAAA").text(), "must be a JSON object")
	d.post("/access/keys", "id", "https://operator.example/keys/a+b", "jwk", string(must(json.Marshal(receipts.NewJWK(publicKey())))))
	secret := d.post("/access/feedback-keys", "scope", "submit").find(`id="secret">([^<]*)`)
	must(d.Feedback.Authenticate(t.Context(), secret))

	page := d.get("/access")
	assert.NotContains(t, page.html, secret)
	for _, kind := range []string{"grants", "keys", "feedback-keys"} {
		action := "/access/" + kind + "/revoke"
		assert.Contains(t, d.post(action, "id", page.find(action+`".*name="id" value="([^"]*)"`)).text(), "Revoked.")
	}
	assert.Equal(t, 3, strings.Count(d.get("/access").text(), "None yet"))
	_, err := d.Feedback.Authenticate(t.Context(), secret)
	assert.ErrorIs(t, err, feedback.Unauthorized)
}

func TestTheChainIsPagedAndChecked(t *testing.T) {
	d := newDesk(t)
	for range storage.DefaultPageSize + 2 {
		d.call(stranger, agentline.LeaveMessage, `{"text":"hello"}`)
	}
	older := d.get(d.get("/receipts").find(`href="([^"]*)" rel="next"`))
	assert.Equal(t, 2, strings.Count(older.text(), "Leave a message"))
	assert.Equal(t, 52, strings.Count(d.get("/receipts/export").html, "\n"))
	assert.Contains(t, d.post("/receipts/check").text(), "Checked 52 receipts: every signature and link holds.")

	require.NoError(t, d.store.Update(t.Context(), nil, func(tx storage.Tx) error {
		records, err := tx.Scan(storage.Range{})
		for _, record := range records {
			tx.Put(record.Key, []byte(strings.ReplaceAll(string(record.Value), "hello", "jello")))
		}
		return err
	}))
	assert.Contains(t, d.post("/receipts/check").text(), "The chain does not hold at receipt 1")
}

func TestTriagingFeedback(t *testing.T) {
	d := newDesk(t)
	d.report("Timeout after 30s on /orders/17")
	d.report("Timeout after 45s on /orders/52")
	other := fmt.Sprint(d.report("The docs omit the token sk-secret"))
	assert.Contains(t, d.get("/feedback").text(), "3 reports in 30 days")
	found := d.get("/feedback?q=TIMEOUT").text()
	assert.Contains(t, found, "2 similar reports")
	assert.NotContains(t, found, "docs")
	assert.Contains(t, d.get("/feedback?project=other").text(), "No report matches")

	group := d.get("/feedback/groups").find(`name="group" value="(\d+)"`)
	assert.Contains(t, d.post("/feedback/mark", "group", group, "verdict", "fixed").text(), "Marked 2 reports.")
	assert.NotContains(t, d.get("/feedback?state=all").text(), "Back after a fix")
	d.clock.Advance(time.Hour)
	d.report("Timeout after 31s on /orders/99")
	assert.Contains(t, d.get("/feedback").text(), "Back after a fix")
	assert.Contains(t, d.get("/feedback/groups").text(), "Back after a fix")

	assert.Contains(t, d.post("/feedback/mark", "verdict", "fixed").text(), "Tick the reports")
	d.post("/feedback/mark", "id", other, "id", "4", "verdict", "invalid", "resolution", "Not ours")
	assert.Contains(t, d.get("/feedback/reports/"+other).text(), "by admin What was done Not ours")
	assert.Contains(t, d.get("/feedback").text(), "No open reports")
	assert.Contains(t, d.post("/feedback/mark", "id", "4", "verdict", "reopen").text(), "Reopened 1 report.")

	assert.NotContains(t, d.post("/feedback/reports/"+other+"/redact").html, "sk-secret")
	assert.NotNil(t, must(d.Feedback.Get(t.Context(), 3)).RedactedAt)
	assert.Equal(t, http.StatusNotFound, d.do(http.MethodGet, "/feedback/reports/99", "").status)
}
