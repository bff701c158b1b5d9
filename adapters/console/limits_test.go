package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/agentline"
)

func TestLimitOfAForm(t *testing.T) {
	d := newDesk(t)
	form := "tasks=30" + strings.Repeat("+", 256<<10-len("tasks=30"))
	assert.Contains(t, d.do(http.MethodPost, "/settings/retention", form).text(), "Retention is saved")
	assert.Contains(t, d.do(http.MethodPost, "/settings/retention", form+"+").text(), "over 256 KiB")
}

func TestLimitsOfTheWaitingPage(t *testing.T) {
	d := newDesk(t)
	checks := map[int]func(shown){
		20: func(page shown) { assert.Contains(t, page.html, "<title>(20) ") },
		21: func(page shown) { assert.Contains(t, page.html, "<title>(20&#43;) ") },
		50: func(page shown) { assert.NotContains(t, page.html, `rel="next"`) },
		51: func(page shown) {
			assert.Equal(t, 50, strings.Count(page.html, "<article"))
			assert.Equal(t, 1, strings.Count(d.get(page.find(`href="([^"]*)" rel="next"`)).html, "<article"))
		},
	}
	for n := 1; n <= 51; n++ {
		d.call(agentline.Caller{Address: fmt.Sprint("192.0.2.", n)}, agentline.ProposeMeeting, meeting)
		if check := checks[n]; check != nil {
			check(d.get(""))
		}
	}
}

func TestLimitOfAReportThatIsShown(t *testing.T) {
	d := newDesk(t)
	for size, shows := range map[int]string{64 << 10: "xxxx", 64<<10 + 1: "too large to show"} {
		body := `{"kind":"note","payload":{"a":"` + strings.Repeat("x", size-len(`{"a":""}`)) + `"}}`
		id := must(d.Feedback.Submit(t.Context(), []byte(body))).Submission.ID
		assert.Contains(t, d.get(fmt.Sprint("/feedback/reports/", id)).text(), shows)
	}
}
