package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/agentline/bridge"
	"github.com/frontdesk/frontdesk/agentline/signed"
	"github.com/frontdesk/frontdesk/receipts"
)

const hostile = "\"><img src=x><a href=javascript:x>\u202e\x1b"

// fill puts something on every page, in a stranger's words.
func (d *desk) fill(words string) (waiting agentline.Task) {
	quoted := string(must(jsontext.AppendQuote(nil, words)))
	caller := agentline.Caller{Claims: agentline.Claims{Name: words, Vendor: words, OnBehalfOf: words}}
	with := func(args string) string { return strings.ReplaceAll(args, "WORDS", quoted) }
	d.call(caller, agentline.LeaveMessage, with(`{"text":WORDS,"from":WORDS,"callback":WORDS}`))
	booking := with(`{"start":"2027-03-02T10:00:00Z","durationMin":30,"topic":WORDS}`)
	must(d.Line.Approve(d.t.Context(), "admin", d.call(caller, agentline.ProposeMeeting, booking).ID, ""))
	d.stoppedPlan(quoted)
	d.call(partner, bridge.ProposePlan, with(`{"changes":[{"operation":"reprice","rows":["a"],"values":{"price":WORDS}}]}`))
	d.consent(words)
	must(d.OAuth.Approve(d.t.Context(), "admin", d.consent(words).ID, "acme"))
	must(d.Keys.Trust(d.t.Context(), "admin", signed.Key{JWK: receipts.NewJWK(publicKey())}))
	d.report(words + " 1")
	d.report(words + " 2")
	return d.call(caller, agentline.ProposeMeeting, booking)
}

// crawl follows every link of the console, and returns each page by its path.
func (d *desk) crawl() map[string]shown {
	links := regexp.MustCompile(`href="(` + prefix + `[^"#]*)`)
	pages := map[string]shown{}
	for queue := []string{prefix}; len(queue) > 0; queue = queue[1:] {
		if _, seen := pages[queue[0]]; !seen {
			pages[queue[0]] = d.get(queue[0])
			for _, link := range links.FindAllStringSubmatch(pages[queue[0]].html, -1) {
				queue = append(queue, html.UnescapeString(link[1]))
			}
		}
	}
	return pages
}

func TestWhatAnAgentWroteStaysTextOnEveryPage(t *testing.T) {
	d := newDesk(t)
	d.fill(hostile)
	pages := d.crawl()
	pages["search"] = d.get("/feedback?q=" + url.QueryEscape(hostile))
	for path, page := range pages {
		if !strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
			assert.Contains(t, page.header.Get("Content-Disposition"), "attachment", path)
			continue
		}
		assert.NotRegexp(t, "<img|<a href=javascript|href=\"javascript|\u202e|\x1b|ZgotmplZ", page.html, path)
		assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'", path)
	}
	for _, path := range []string{"", "/inbox", "/meetings", "/tasks", "/plans", "/feedback", "/feedback/groups", "/feedback/reports/1", "/access", "/receipts"} {
		assert.Contains(t, pages[prefix+path].text(), `"><img src=x><a href=javascript:x>`, path)
	}
	assert.Contains(t, pages[prefix].text(), "[U+202E][U+001B]")
}

func TestNoRouteAnswersAStrangerOrAnotherSiteAndNoReadDecides(t *testing.T) {
	d := newDesk(t)
	task := d.fill("private words")
	before := must(d.Chain.Status(t.Context())).Size
	require.Greater(t, len(d.handler.Routes()), 25)
	for _, route := range d.handler.Routes() {
		id := map[bool]string{true: "1", false: task.ID}[strings.Contains(route, "feedback")]
		path := strings.ReplaceAll(route, "{id}", id) + "?verdict=fixed&id=1&start=01:00&end=02:00"
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost} {
			for status, headers := range map[int][][]string{
				http.StatusUnauthorized: {{"Owner", "no"}},
				http.StatusForbidden:    {{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "iframe"}, {"Origin", "https://other.example"}},
			} {
				for _, header := range headers {
					page := d.do(method, path, "", header...)
					assert.Contains(t, []int{status, http.StatusMethodNotAllowed}, page.status, fmt.Sprint(method, route, header))
					assert.NotContains(t, page.html, "private")
				}
			}
		}
		posted := d.do(http.MethodPost, path, "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document")
		assert.Contains(t, []int{http.StatusForbidden, http.StatusMethodNotAllowed}, posted.status, route)
		d.do(http.MethodGet, path, "")
		d.do(http.MethodHead, path, "")
	}
	assert.Equal(t, before, must(d.Chain.Status(t.Context())).Size)
	report := must(d.Feedback.Get(t.Context(), 1))
	assert.Nil(t, report.ProcessedAt)
	assert.Nil(t, report.RedactedAt)
}

func TestAnAlertsLinkOpensTheConsoleOrTheSignInPage(t *testing.T) {
	d := newDesk(t, func(d *desk) { d.SignInURL = "/login" })
	assert.Equal(t, http.StatusOK, d.do(http.MethodGet, "/inbox", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").status)

	d.server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	assert.Equal(t, "/login?next=%2Fadmin%2Fagents%2Finbox", d.do(http.MethodGet, "/inbox", "", "Owner", "no").header.Get("Location"))
}

func TestOnlyTheSessionsKeyOpensTheMessageAfterAnAction(t *testing.T) {
	d := newDesk(t)
	d.server.Client().CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for key, shown := range map[string]bool{"mine": true, "another": false} {
		d.post("/settings/retention?frontdesk-key=" + key)
		assert.Equal(t, shown, strings.Contains(d.get("/settings?frontdesk-key=mine").text(), "Retention is saved"))
	}
}

func TestWithoutAnOwnerNobodyIsAdmitted(t *testing.T) {
	d := newDesk(t, func(d *desk) { d.Owner = nil })
	assert.Equal(t, http.StatusUnauthorized, d.do(http.MethodGet, "", "").status)
}
