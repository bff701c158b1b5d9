package shop

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/browser"
)

// A page is the shop's owner at a browser. An uncaught exception fails the test.
type page struct {
	*shop
	tab context.Context
}

func signIn(t *testing.T, s *shop) page {
	p := page{s, browser.Start(t)}
	watching, stopWatching := context.WithCancel(p.tab)
	console, watched := chromedp.Console(watching), make(chan struct{})
	go func() {
		defer close(watched)
		for message, err := range console {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("in the page: %s", message)
			}
		}
	}()
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(p.tab, chromedp.Evaluate[string]("document.body.innerText"))
			t.Log(text)
		}
		stopWatching()
		<-watched
	})
	p.act(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(s.url))
	p.fill("input[name=password]", s.file("password"))
	p.shoot("sign-in")
	p.press("Sign in")
	p.see("h2", "What would you like to change?")
	return p
}

func (p page) act(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.tab, steps...))
}

func evaluate[T any](p page, format string, args ...any) T {
	p.t.Helper()
	value, err := chromedp.Run(p.tab, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(p.t, err)
	return value
}

// see waits for a visible element that holds the text.
func (p page) see(selector, text string) {
	p.t.Helper()
	p.await(selector+" with "+text, func() bool { return p.count(selector, text) > 0 })
}

func (p page) count(selector, text string) int {
	return evaluate[int](p, `[...document.querySelectorAll(%q)].filter((e) => e.checkVisibility() && e.innerText.includes(%q)).length`, selector, text)
}

func (p page) seePlan(status string) {
	p.t.Helper()
	p.see(".message:last-child .plan .badge", status)
}

// press waits for the last thing with that label to be within reach, and clicks it with the mouse.
// The page may move between aiming and clicking, so a click that misses is swallowed and tried again.
func (p page) press(label string) {
	p.t.Helper()
	p.await("a button "+label, func() bool {
		point := evaluate[[]float64](p, `(() => {
			const e = [...document.querySelectorAll('button:enabled, a, label, summary')].findLast((e) => e.checkVisibility() && (e.ariaLabel ?? e.innerText) === %q);
			e?.scrollIntoView({block: 'nearest'});
			const box = e?.getClientRects()[0], centre = box && [box.x + box.width / 2, box.y + box.height / 2];
			if (!box || document.querySelector('.writing') || !e.contains(document.elementFromPoint(...centre))) return [];
			window.aim = e;
			addEventListener('click', window.checkAim ??= (click) => {
				if (!window.aim || window.aim.contains(click.target)) return window.aim = null;
				click.preventDefault();
				click.stopImmediatePropagation();
			}, true);
			return centre;
		})()`, label)
		if len(point) != 2 {
			return false
		}
		p.act(chromedp.MouseClickXY(point[0], point[1]))
		missed, err := chromedp.Run(p.tab, chromedp.Evaluate[bool](`!!window.aim`))
		return err != nil || !missed // the error is of a page that the click has left
	})
}

func (p page) fill(selector, text string) {
	p.t.Helper()
	p.see(selector, "")
	evaluate[bool](p, `((e) => (e.focus(), e.select(), true))([...document.querySelectorAll(%q)].at(-1))`, selector)
	_, err := chromedp.Call(p.tab, input.InsertText, input.InsertTextParams{Text: text})
	require.NoError(p.t, err)
}

func (p page) ask(text string) {
	p.t.Helper()
	p.fill("#composer textarea", text)
	p.press("Send")
	p.see(".user", text)
}

func (p page) shoot(name string) {
	dir := os.Getenv("FRONTDESK_SCREENSHOTS")
	if dir == "" {
		return
	}
	picture, err := chromedp.Run(p.tab, chromedp.CaptureScreenshot())
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o600))
}
