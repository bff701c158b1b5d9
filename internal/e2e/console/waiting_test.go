package console

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/clocktest"
)

func TestWaitingTakesNoHastyTapAndNoFlood(t *testing.T) {
	desk, server := serveTeaShop(t, clocktest.New())
	b := openTab(t)
	ask := func(caller agentline.Caller) string {
		args := jsontext.Value(`{"start":"2027-03-02T10:00:00Z","durationMin":30,"topic":"Spring range"}`)
		return must(desk.Line.Call(t.Context(), agentline.Request{Caller: caller, Skill: agentline.ProposeMeeting, Args: args})).ID
	}
	stranger := func(n int) agentline.Caller { return agentline.Caller{Address: fmt.Sprint("192.0.2.", n)} }
	for n := range 50 {
		ask(stranger(n))
	}
	b.visit(server.URL + "/console")

	// The card is put back as if it had just come, and its clock is set by hand.
	tapLands := func(milliseconds int) bool {
		return run(b, chromedp.Evaluate[bool](fmt.Sprintf(`{
			const live = document.getElementById("live"), button = live.querySelector(".primary");
			live.prepend(live.firstElementChild);
			button.getAnimations()[0].currentTime = %d;
			const box = button.getBoundingClientRect();
			document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === button;
		}`, milliseconds)))
	}
	assert.False(t, tapLands(500))
	assert.True(t, tapLands(900))

	ask(stranger(50))
	b.read("#more:not([hidden])")
	b.read("#" + ask(agentline.Caller{Identity: agentline.Identity{ID: "partner"}}))
	assert.Equal(t, 51, run(b, chromedp.Evaluate[int](`document.getElementById("live").children.length`)))
}

func TestExactArgumentsKeepTheirOrderAmongRightToLeftLetters(t *testing.T) {
	desk, server := serveTeaShop(t, clocktest.New())
	b := openTab(t)
	args := jsontext.Value(`{"order":"א 1 ב 2","amount":3,"reason":"x"}`)
	must(desk.Line.Call(t.Context(), agentline.Request{Caller: agentline.Caller{Identity: agentline.Identity{ID: "partner"}}, Skill: "refund", Args: args}))
	b.visit(server.URL + "/console")
	assert.IsIncreasing(t, run(b, chromedp.Evaluate[[]float64](`{
		document.querySelector("details").open = true;
		const text = document.querySelector(".exact bdi").firstChild, range = new Range();
		[..."א1ב2"].map((letter) => {
			range.setStart(text, text.data.indexOf(letter));
			range.setEnd(text, range.startOffset + 1);
			return range.getBoundingClientRect().x;
		});
	}`)))
}
