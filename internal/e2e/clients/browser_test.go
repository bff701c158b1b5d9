package clients

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/frontdesk/frontdesk/internal/e2e/browser"
)

func TestTheOwnerSignsInAndConsentsInABrowser(t *testing.T) {
	t.Parallel()
	ctx, l := browser.Start(t), start(t)
	// The agent's callback goes on to another origin, as many do.
	thanks := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `<p id="thanks">Connected</p>`) }))
	defer thanks.Close()
	arrived := make(chan *http.Request, 2)
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- r
		http.Redirect(w, r, thanks.URL, http.StatusFound)
	}))
	defer agent.Close()
	config, verifier := l.register("<i>Scout</i>", agent.URL+"/callback"), oauth2.GenerateVerifier()
	authorize := config.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier))

	require.NoError(t, chromedp.Do(ctx,
		chromedp.Navigate(authorize), chromedp.SendKeys(`input[name=token]`, l.OwnerToken+"\r"), chromedp.SendKeys(`input[name=vendor]`, "acme")))
	read := func(expression string) string {
		text, err := chromedp.Run(ctx, chromedp.Evaluate[string](expression))
		require.NoError(t, err)
		return text
	}
	assert.Contains(t, read("document.body.innerText"), "<i>Scout</i>")
	assert.Contains(t, read("document.body.innerText"), config.RedirectURL)
	assert.NotContains(t, read("location.href"), l.OwnerToken)
	assert.Empty(t, read("document.cookie"))

	require.NoError(t, chromedp.Do(ctx, chromedp.Click(`button[value=approve]`), chromedp.WaitVisible("#thanks")))
	approval := <-arrived
	assert.Empty(t, approval.Cookies(), "the owner's session does not follow to another port")
	token, err := config.Exchange(t.Context(), approval.FormValue("code"), oauth2.VerifierOption(verifier))
	require.NoError(t, err)
	assert.Equal(t, "verified oauth:"+config.ClientID, l.caller(l.call(message, bearer(token)...).Receipts[0]))

	require.NoError(t, chromedp.Do(ctx, chromedp.Navigate(authorize), chromedp.Click(`button[value=deny]`), chromedp.WaitVisible("#thanks")))
	assert.Equal(t, "access_denied", (<-arrived).FormValue("error"))
}
