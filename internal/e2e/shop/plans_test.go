package shop

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
)

var (
	fullPrices = []catalog.Cents{1800, 5400, 9500, 3200, 1450, 4000}
	salePrices = []catalog.Cents{1440, 4320, 7600, 2560, 1160, 3200}
)

func TestAskReviewConfirmUndo(t *testing.T) {
	t.Parallel()
	p := signIn(t, openShop(t))
	p.shoot("welcome")
	p.ask("Take 20% off everything")
	p.seePlan("Review")
	p.see(".plan li", "18.00 → 14.40")
	p.shoot("review")
	assert.Equal(t, fullPrices, p.prices(), "nothing changes before the confirmation")

	p.press("Confirm")
	p.seePlan("Done")
	p.see("#product-tray .price", "€32.00")
	p.shoot("done")
	assert.Equal(t, salePrices, p.prices())

	p.press("Undo")
	p.seePlan("Review")
	p.shoot("undo-review")
	p.press("Confirm")
	p.seePlan("Done")
	p.see("#product-mug .price", "€18.00")
	p.see(".plan .badge", "Undone")
	p.shoot("undone")
	assert.Equal(t, fullPrices, p.prices())
	assert.Len(t, p.stepsSent(), 12)
	assert.Equal(t, 1, p.count("button", "Undo"), "only the undo can itself be undone")
}

// stopMidway stops a plan of six steps while its third is in the business API.
func (p page) stopMidway() {
	p.hold("after-teapot", "after-kettle")
	p.ask("Take 20% off everything")
	p.press("Confirm")
	p.see(".steps .done", "Stoneware mug")
	p.shoot("running")
	evaluate[bool](p, `Boolean(window.stopButton = document.querySelector('.plan .danger'))`)
	p.release("after-teapot")
	p.awaitHeld("after-kettle")
	p.see(".steps .done", "Round teapot")
	assert.True(p.t, evaluate[bool](p, "stopButton.isConnected"), "a Stop that is redrawn under the mouse loses the click")
	p.press("Stop")
	p.seePlan("Stopped")
	p.release("after-kettle")
	p.see("button", "Keep") // once the step that was on its way has been proven
	p.see(".plan p", "3 of 6 steps done")
	assert.Equal(p.t, 3, p.count(".steps .done", ""))
	assert.Equal(p.t, slices.Concat(salePrices[:3], fullPrices[3:]), p.prices())
}

func TestStopMidwayThenKeep(t *testing.T) {
	t.Parallel()
	p := signIn(t, openShop(t))
	p.stopMidway()
	p.shoot("stopped")
	p.press("Keep")
	p.seePlan("Kept")
	p.shoot("kept")

	p.act(chromedp.Reload())
	p.seePlan("Kept")
	assert.Zero(t, p.count(".plan button", ""))
	assert.Len(t, p.stepsSent(), 3)
}

func TestStopMidwayThenLeaveAndContinue(t *testing.T) {
	t.Parallel()
	p := signIn(t, openShop(t))
	p.stopMidway()
	p.press("Leave")
	p.seePlan("Left")
	p.shoot("left")
	p.press("Continue")
	p.seePlan("Review")
	p.press("Confirm")
	p.seePlan("Done")
	assert.Equal(t, salePrices, p.prices())
	assert.Len(t, p.stepsSent(), 6)
}

func TestNothingOverwritesSomebodyElsesEdit(t *testing.T) {
	t.Parallel()
	p := signIn(t, openShop(t))
	p.hold("after-mug")
	p.ask("Take 20% off the mug and the teapot")
	p.press("Confirm")
	p.seePlan("Running")
	p.editByHand("teapot", `{"price":60}`)
	p.release("after-mug")
	p.seePlan("Stopped")
	p.see(".steps .failed", "Somebody else has changed this product.")
	p.shoot("step-failed")

	p.editByHand("mug", `{"price":15}`)
	p.press("Undo")
	p.see("#toast", "changed")
	p.shoot("undo-refused")
	assert.Equal(t, []catalog.Cents{1500, 6000}, p.prices()[:2])
}

func TestStepUpCancelAndATimedSale(t *testing.T) {
	t.Parallel()
	p := signIn(t, openShop(t))
	for attempt, want := range []string{"Stopped", "Done"} {
		p.ask(fmt.Sprintf("Set the cost of the mug to %d", 7+attempt))
		p.press("Confirm")
		code := p.awaitPrinted(`Verification code: (\S+)\n`, attempt)
		p.fill("dialog input", []string{"wrong", code}[attempt])
		p.shoot("step-up")
		p.press("OK")
		p.seePlan(want)
		assert.Equal(t, []catalog.Cents{650, 800}[attempt], p.product("mug").Cost)
	}

	p.ask("Retire the tray")
	p.press("Cancel")
	p.seePlan("Cancelled")
	assert.False(t, p.product("tray").Archived)

	p.ask("Take 50% off the kettle for 10 minutes")
	p.seePlan("Review")
	p.shoot("timed-review")
	p.press("Confirm")
	p.see("#product-kettle .price", "€47.50")
	p.see(".plan .badge", "In force")
	p.shoot("timed")
	p.press("End now")
	p.see(".assistant", "The timed change has ended")
	p.see("#product-kettle .price", "€95.00")
	p.shoot("timed-ended")
}
