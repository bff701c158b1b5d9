package door_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
	"github.com/frontdesk/frontdesk/adapters/door"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLine() *agentline.Line {
	store := memory.New()
	chain := must(receipts.Open(context.Background(), receipts.Config{Store: store, Key: must(receipts.GenerateKey(nil))}))
	return must(agentline.New(agentline.Config{Store: store, Chain: chain, Builtins: &agentline.Builtins{}}))
}

func Example() {
	handler, _ := door.New(door.Config{Line: newLine(), Origin: "https://shop.example", Handle: "shop"})
	fmt.Println(handler.Routes(), adapters.Mount(http.NewServeMux(), handler))
	// Output: [/@shop] <nil>
}

type visitor struct {
	handler http.Handler
	line    *agentline.Line
}

func visit(config door.Config) visitor {
	config.Line, config.Origin = newLine(), "https://shop.example"
	return visitor{must(door.New(config)), config.Line}
}

// send gets path, or posts a form to it, and follows a redirect.
func (v visitor) send(path, form string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == ""], path, strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if headers != nil {
		r.Header.Set(headers[0], headers[1])
	}
	w := httptest.NewRecorder()
	v.handler.ServeHTTP(w, r)
	if w.Code == http.StatusSeeOther {
		return v.send(w.Header().Get("Location"), "")
	}
	return w
}

func (v visitor) inbox() []agentline.Message {
	return must(v.line.Messages(context.Background(), storage.PageRequest{})).Items
}

const hello = "skill=leave_message&text=hello"

func TestAVisitorLeavesAMessageOnceAndAsksForACallback(t *testing.T) {
	v := visit(door.Config{})
	assert.Contains(t, v.send("/@desk", "").Body.String(), "https://shop.example/agentline/mcp")
	longest := strings.Repeat("é\r\n", 999) + "ab"
	for range 2 {
		assert.Contains(t, v.send("/@desk", "skill=leave_message&nonce=1&name=A+visitor&text="+url.QueryEscape(longest)).Body.String(), "Delivered")
	}
	v.send("/@desk", "skill=request_callback&text=My+order&contact=555-0100")

	inbox := v.inbox()
	require.Len(t, inbox, 2)
	assert.Equal(t, "555-0100", inbox[0].Callback)
	assert.Equal(t, "A visitor", inbox[1].From)
	assert.Equal(t, strings.ReplaceAll(longest, "\r", ""), inbox[1].Text)
}

func TestAMistakeKeepsWhatWasTyped(t *testing.T) {
	v := visit(door.Config{})
	for form, why := range map[string]string{
		"skill=request_callback":                                                   "how to reach you",
		"skill=leave_message&name=" + strings.Repeat("n", 81):                      "from",
		"skill=request_callback&contact=1&text=%3Cb%3E" + strings.Repeat("x", 500): "holds 500 characters",
	} {
		w := v.send("/@desk", form+"&text=%3Cb%3E")
		assert.Equal(t, http.StatusBadRequest, w.Code)
		assert.Regexp(t, `role="alert">.*`+why, w.Body.String())
		assert.Contains(t, w.Body.String(), "required>&lt;b&gt;")
	}
	assert.Empty(t, v.inbox())
}

func TestTheMandateDecidesAtTheDoorToo(t *testing.T) {
	v := visit(door.Config{})
	atTheDoor := func(effect agentline.Decision) {
		require.NoError(t, v.line.SetMandate(t.Context(), "owner", agentline.Mandate{agentline.LeaveMessage: {
			Default: agentline.Allow, Rules: []agentline.Rule{{Effect: effect, When: agentline.Condition{Vendors: []string{door.Vendor}}}},
		}}))
	}
	atTheDoor(agentline.StepUp)
	assert.Contains(t, v.send("/@desk", hello).Body.String(), "Sent, and waiting")
	atTheDoor(agentline.Deny)
	assert.NotContains(t, v.send("/@desk", "").Body.String(), `value="leave_message"`)
	assert.Contains(t, v.send("/@desk", hello).Body.String(), "Not delivered")
	assert.Empty(t, v.inbox())
}

func TestTheDoorIsNoWayRoundTheLinesGuards(t *testing.T) {
	closed := visit(door.Config{RequireAuth: true})
	assert.NotContains(t, closed.send("/@desk", "").Body.String(), "<form")
	assert.Equal(t, http.StatusForbidden, closed.send("/@desk", hello).Code)

	v := visit(door.Config{Limiter: adapters.NewLimiter(1, nil, nil)})
	assert.Equal(t, http.StatusForbidden, v.send("/@desk", hello, "Sec-Fetch-Site", "cross-site").Code)
	assert.Equal(t, http.StatusForbidden, v.send("/@desk", "skill=urgent_patch_through&text=now").Code)
	assert.Equal(t, http.StatusTooManyRequests, v.send("/@desk", hello).Code)
	v.send("/@desk?"+hello, "")
	assert.Empty(t, v.inbox())
}

func TestLimitsOfTheForm(t *testing.T) {
	for _, c := range []struct {
		form, filler string
		limit        int
		cause        string
	}{
		{"skill=leave_message&text=", "é", 2000, "2000"},
		{hello + "&name=", "é", 80, "80"},
		{hello + "&contact=", "é", 80, "80"},
		{"skill=request_callback&contact=1&text=", "é", 500, "holds 500 characters"},
		{"skill=request_callback&contact=1&text=a&name=", "é", 80, "80"},
		{"skill=request_callback&text=a&contact=", "é", 80, "80"},
		{hello, "+", 64<<10 - len(hello), "64 KiB"},
	} {
		v, form := visit(door.Config{}), c.form+strings.Repeat(c.filler, c.limit)
		assert.Contains(t, v.send("/@desk", form).Body.String(), "Delivered", c.form)
		refused := v.send("/@desk", form+c.filler)
		assert.Equal(t, http.StatusBadRequest, refused.Code, c.form)
		assert.Regexp(t, "<bdi>[^<]*"+c.cause, refused.Body.String(), c.form)
		assert.Len(t, v.inbox(), 1)
	}
}

func TestUnsetLimitersAreTheDefaults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which stops the clock
		v := visit(door.Config{})
		for form, budget := range map[string]int{"": 300, "skill=none": 60} {
			for range budget {
				require.NotEqual(t, http.StatusTooManyRequests, v.send("/@desk", form).Code)
			}
			assert.Equal(t, http.StatusTooManyRequests, v.send("/@desk", form).Code)
		}
	})
}

// A form is refused as the visitor's mistake, or its words reach the inbox.
func FuzzForm(f *testing.F) {
	f.Add("Hello\r\nthere ", "A visitor", "1")
	f.Add("\xff<b>\x00", "\u202e", "")
	f.Fuzz(func(t *testing.T, text, name, nonce string) {
		v := visit(door.Config{})
		w := v.send("/@desk", url.Values{"skill": {"leave_message"}, "text": {text}, "name": {name}, "nonce": {nonce}}.Encode())
		if w.Code == http.StatusBadRequest {
			assert.Empty(t, v.inbox())
			return
		}
		require.Len(t, v.inbox(), 1, "status %d", w.Code)
		if utf8.ValidString(text) {
			assert.Equal(t, strings.Fields(text), strings.Fields(v.inbox()[0].Text))
		}
	})
}

func TestPresenceShowsOnlyIfPublished(t *testing.T) {
	v := visit(door.Config{})
	for _, published := range []bool{false, true} {
		require.NoError(t, v.line.SetPresence(t.Context(), "owner", agentline.Presence{Published: published, Reachable: true}))
		assert.Equal(t, published, strings.Contains(v.send("/@desk", "").Body.String(), "Reachable"))
	}
}
