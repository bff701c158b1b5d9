package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
)

// A rule is refused as the owner's mistake, or else the editor shows it so that
// saving again changes nothing.
func FuzzRuleForm(f *testing.F) {
	f.Add("ALLOW", "verified", "acme\r\n Two words ", "30")
	f.Add("DENY", "declared verified", "<b>\u202ex\x00", "")
	f.Add("ALLOW", "", "\x80", "")
	f.Add("", "nobody", "\xff", "99999999999999999999")
	f.Fuzz(func(t *testing.T, effect, tiers, vendors, minutes string) {
		d, path := newDesk(t), "/mandate/"+agentline.ProposeMeeting
		save := func(effect, tiers, vendors, minutes string) (shown, agentline.Authority) {
			page := d.post(path, "version", d.get(path).find(`name="version" value="([^"]*)"`), "default", "DENY",
				"effect1", effect, "tiers1", tiers, "vendors1", vendors, "minutes1", minutes)
			return page, must(d.Line.Settings(t.Context())).Mandate[agentline.ProposeMeeting]
		}
		page, saved := save(effect, tiers, vendors, minutes)
		require.Contains(t, []int{http.StatusOK, http.StatusBadRequest}, page.status)
		if page.status == http.StatusOK && len(saved.Rules) == 1 {
			_, again := save(effect, tiers, page.find(`(?s)name="vendors1"[^>]*>(.*?)</textarea>`), page.find(`name="minutes1"[^>]*value="([^"]*)"`))
			assert.Equal(t, saved, again)
		}
	})
}

// Whatever a report holds, its page shows it as text.
func FuzzReportPage(f *testing.F) {
	f.Add(`{"a":"<img src=x>","a":[1,{"b":null}],"":" "}`)
	f.Add("{\"when\":\"2027-03-01T08:00:00Z\",\"\xff\":\"\\u202e\"}")
	f.Fuzz(func(t *testing.T, payload string) {
		d := newDesk(t)
		if filed, err := d.Feedback.Submit(t.Context(), []byte(`{"kind":"note","payload":`+payload+`}`)); err == nil {
			assert.NotRegexp(t, "<img|\u202e|ZgotmplZ", d.get(fmt.Sprint("/feedback/reports/", filed.Submission.ID)).html)
		}
	})
}
