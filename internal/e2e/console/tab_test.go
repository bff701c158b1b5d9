package console

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/browser"
)

// tab does what a person would, and fails the test if a page reports an error.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// openTab is called after the server has started, so that no page outlives it and complains.
func openTab(t *testing.T) tab {
	b := tab{t: t, ctx: browser.Start(t)}
	listening, stop := context.WithCancel(b.ctx)
	messages := chromedp.Console(listening)
	var listener sync.WaitGroup
	listener.Go(func() {
		for message, err := range messages {
			// A page that is meant to be a 404 counts as a resource that failed to load.
			if err == nil && message.Type != chromedp.ConsoleDebug && !strings.Contains(message.Text, "status of 404") {
				t.Errorf("the browser complained: %v", message)
			}
		}
	})
	t.Cleanup(func() { stop(); listener.Wait() })
	return b
}

func run[T any](b tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browser.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

func (b tab) visit(url string) { b.t.Helper(); run(b, chromedp.Navigate(url)); b.arrive() }

func (b tab) click(selector string) { b.t.Helper(); run(b, chromedp.Click(chromedp.CSS(selector))) }

func (b tab) write(selector, text string) {
	b.t.Helper()
	run(b, chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b tab) choose(selector, value string) {
	b.t.Helper()
	run(b, chromedp.SetValue(chromedp.CSS(selector), value))
}

// leaving marks a page as old, until the Back button restores it.
const leaving = `addEventListener("pageshow", () => (window.left = false)), window.left = true`

// arrive waits for a page that is new and is not on its way to another, and returns its status.
// chromedp's own wait would end at a change of the address bar.
func (b tab) arrive() (status int) {
	b.t.Helper()
	require.Eventually(b.t, func() bool {
		status, _ = chromedp.Run(b.ctx, chromedp.Evaluate[int](`window.left || document.readyState !== "complete" || document.body.hidden
			? 0 : performance.getEntriesByType("navigation")[0].responseStatus`)) // fails between two pages
		return status != 0
	}, browser.Patience, 10*time.Millisecond)
	return status
}

// load does something that leads to another page, and waits for that page.
func (b tab) load(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](leaving))
	run(b, action)
	require.Less(b.t, b.arrive(), http.StatusBadRequest, b.read("body"))
}

// script is load for a line of JavaScript.
func (b tab) script(line string) {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](leaving+", "+line+", true"))
	require.Equal(b.t, http.StatusOK, b.arrive())
}

// press follows a button or a link.
func (b tab) press(selector string) {
	b.t.Helper()
	b.read(selector)
	b.settle()
	b.load(chromedp.Click(chromedp.CSS(selector)))
}

// settle skips the moment in which a new button takes no clicks.
func (b tab) settle() {
	b.t.Helper()
	run(b, chromedp.Evaluate[bool](`document.getAnimations().forEach((animation) => animation.finish()), true`))
}

// read waits for an element, and returns its text.
func (b tab) read(selector string) string {
	b.t.Helper()
	return run(b, chromedp.Text(chromedp.CSS(selector)))
}

func (b tab) scheme(name string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}},
	})
	require.NoError(b.t, err)
}

// look checks that the page is styled, labels its fields, and fits a phone and a desktop.
func (b tab) look(name string) {
	b.t.Helper()
	assert.Equal(b.t, "0px", run(b, chromedp.Evaluate[string](`getComputedStyle(document.body).margin`)), "%s has lost its stylesheet", name)
	assert.Empty(b.t, run(b, chromedp.Evaluate[[]string](`[...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
		.filter((field) => !field.labels.length && !field.ariaLabel && !field.hasAttribute("aria-labelledby")).map((field) => field.name)`)), "unlabelled in %s", name)
	b.settle()
	for _, width := range []int64{390, 1280} {
		run(b, chromedp.EmulateViewport(width, 800))
		assert.Zero(b.t, run(b, chromedp.Evaluate[int](`document.documentElement.scrollWidth - document.documentElement.clientWidth`)), "%s scrolls sideways at %d", name, width)
		if dir := os.Getenv("FRONTDESK_SCREENSHOTS"); dir != "" {
			require.NoError(b.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width)), run(b, chromedp.FullScreenshot(100)), 0o600))
		}
	}
}
