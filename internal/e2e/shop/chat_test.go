package shop

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
)

func TestCardsAndVersions(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)>`
	p := signIn(t, openShop(t))
	p.editByHand("bowl", `{"name":"`+markup+`"}`)
	p.ask("What is running low?")
	p.see(".data td", markup)
	p.press(markup)
	p.shoot("stock")
	p.press("Continue")
	p.press("Confirm")
	p.seePlan("Done")
	assert.Equal(t, []int{40, 7}, []int{p.product("bowl").Stock, p.product("teapot").Stock})
	assert.Zero(t, p.count("img[src=x]", ""), "a product's name stays text")

	p.press("New chat")
	p.press("What can you do?")
	p.see(".assistant", "no language model")
	p.press("Sentences that I understand")
	p.shoot("introduction")
	p.press("Try again")
	p.see("footer", "2/2")
	p.press("Change a price")
	p.fill("input[name=product]", "kettle")
	p.fill("input[name=price]", "99,50")
	p.shoot("form")
	p.press("Continue")
	p.press("Confirm")
	p.see("#product-kettle .price", "€99.50")

	p.press("New chat")
	p.see(".welcome", "")
	p.ask(endlessRequest)
	p.see(".writing", "Let me think")
	p.see("#stop-reply", "")
	evaluate[bool](p, `(document.querySelector('#stop-reply').click(), true)`)
	p.see(".stopped footer", "You stopped this reply.")
}

func TestFlowsAndFormFill(t *testing.T) {
	t.Parallel()
	p := signIn(t, openShop(t))
	p.press("Flows")
	p.press("Favourite: Add a product")
	p.see(".star", "★")
	p.shoot("flows")
	p.press("Favourites")
	p.await("only the favourite", func() bool { return p.count(".flows li", "") == 1 })
	p.press("Add a product")
	p.fill("dialog input[name=name]", "Bamboo whisk")
	p.fill("dialog input[name=price]", "12.5")
	p.shoot("flow")
	p.press("Run")
	p.press("Confirm")
	p.see("#products tr", "Bamboo whisk")
	p.press("Undo")
	p.press("Confirm")
	p.see("#products .archived", "Bamboo whisk")
	p.seePlan("Done")
	p.shoot("archived")

	p.press("New product")
	p.fill("dialog textarea", "Linen apron, €24,50, 12 in stock. Stonewashed.")
	p.press("Fill in the form")
	p.see("input.valid", "")
	p.shoot("form-fill")
	assert.Len(t, p.products(), 7, "a draft saves nothing")
	p.press("Save")
	p.see("#products tr", "Linen apron")
	assert.Equal(t, catalog.Details{Name: "Linen apron", Description: "Stonewashed.", Price: 2450, Stock: 12}, p.products()[7].Details)

	p.act(chromedp.EmulateViewport(390, 1500))
	p.shoot("phone")
	assert.LessOrEqual(t, evaluate[int](p, "document.documentElement.scrollWidth"), 390)
}

func TestOnlyTheSignedInOwnerGetsIn(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	refused := func(want int, method, path, body string, headers ...string) {
		status, answer := s.do(method, path, body, headers...)
		assert.Equal(t, want, status, "%s %s: %s", method, path, answer)
	}
	refused(http.StatusForbidden, "PATCH", "/api/products/mug", `{"price":1}`, "If-Match", `"1"`, "Sec-Fetch-Site", "cross-site")
	refused(http.StatusConflict, "PATCH", "/api/products/mug", `{"price":1}`, "If-Match", `"1"`, "Waypoint-Step", "p.0", "Waypoint-Execution", "made-up")
	assert.Equal(t, fullPrices, s.prices())

	s.must("DELETE", "/session", "")
	refused(http.StatusForbidden, "POST", "/session", `{"password":""}`)
	for _, path := range []string{"/api/products", "/waypoint/conversations", "/api/owner/tasks"} {
		refused(http.StatusUnauthorized, "GET", path, "")
	}
	assert.NotContains(t, s.file("output"), s.file("password"))
}
