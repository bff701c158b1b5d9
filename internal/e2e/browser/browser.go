// Package browser starts headless Chromium for a test.
package browser

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

// Patience is how long to wait for one step. It is long because a busy machine must not fail a test.
const Patience = 2 * time.Minute

// Start returns the context of a tab in a new browser, which ends with the test.
// The program is $FRONTDESK_CHROMIUM, or else found on PATH. Without one the test
// is skipped or, if CI is "true", fails.
func Start(t testing.TB) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(find(t)), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.StartTimeout(Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium refuses to start as root otherwise
	}
	ctx, stopWaiting := context.WithTimeout(context.Background(), 4*Patience)
	t.Cleanup(stopWaiting)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopBrowser)
	tab, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(tab), "starting the browser")
	return tab
}

func find(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("FRONTDESK_CHROMIUM"); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	harness.Missing(t, "no Chromium on PATH; install it or set FRONTDESK_CHROMIUM")
	return ""
}
