package signin_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/signin"
	"github.com/frontdesk/frontdesk/internal/clocktest"
	"github.com/frontdesk/frontdesk/storage/memory"
)

const token = "open-sesame"

type fixture struct {
	*signin.SignIn
	config signin.Config
	clock  *clocktest.Clock
}

func newFixture(t *testing.T) fixture {
	clock := clocktest.New()
	config := signin.Config{Store: memory.New(), Origin: "https://line.example", Token: token, Home: "/home", Now: clock.Now}
	return fixture{config: config, clock: clock}.replica(t, func(*signin.Config) {})
}

func (f fixture) replica(t *testing.T, change func(*signin.Config)) fixture {
	change(&f.config)
	var err error
	f.SignIn, err = signin.New(f.config)
	require.NoError(t, err)
	return f
}

func request(method, target, form string, headers ...string) *http.Request {
	r := httptest.NewRequest(method, target, strings.NewReader(form))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func (f fixture) do(method, target, form string, headers ...string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.ServeHTTP(w, request(method, target, form, headers...))
	return w
}

func (f fixture) admits(headers ...string) bool {
	_, ok := f.Owner(request("POST", "/api/owner/mandate", "", headers...))
	return ok
}

// session is the Cookie header that a browser sends after w.
func session(w *httptest.ResponseRecorder) []string {
	pair, _, _ := strings.Cut(w.Header().Get("Set-Cookie"), ";")
	return []string{"Cookie", pair}
}

func TestASessionWorksOnEveryReplicaUntilItEnds(t *testing.T) {
	for name, end := range map[string]func(fixture, []string) fixture{
		"signing out": func(f fixture, cookie []string) fixture { f.do("POST", "/signout", "", cookie...); return f },
		"a new token": func(f fixture, _ []string) fixture { return f.replica(t, func(c *signin.Config) { c.Token = "new" }) },
	} {
		f := newFixture(t)
		signedIn := f.do("POST", "/signin", "token=+"+token+"%0A")
		assert.Regexp(t, `^__Host-frontdesk-\S+; Path=/; Max-Age=604800; HttpOnly; Secure; SameSite=Lax$`, signedIn.Header().Get("Set-Cookie"))
		cookie, other := session(signedIn), f.replica(t, func(*signin.Config) {})
		assert.True(t, other.admits(cookie...))
		assert.False(t, other.admits(append(cookie, "Sec-Fetch-Site", "same-site")...))
		assert.Equal(t, 403, other.do("POST", "/signout", "", append(cookie, "Origin", "https://evil.example")...).Code)
		assert.False(t, end(other, cookie).admits(cookie...), name)
	}
}

func TestOnHTTPASessionNeedsItsCookieAndItsKey(t *testing.T) {
	f := newFixture(t).replica(t, func(c *signin.Config) { c.Origin = "http://127.0.0.1:8787" })
	signedIn, other := f.do("POST", "/signin", "token="+token), f.do("POST", "/signin", "token="+token)
	cookie, home := session(signedIn), signedIn.Header().Get("Location")
	fromHome := append(session(signedIn), "Referer", f.config.Origin+home)
	reads := func(target string, headers ...string) bool {
		_, ok := f.Owner(request("GET", target, "", headers...))
		return ok
	}
	assert.False(t, f.admits(cookie...) || reads("/home", cookie...), "the cookie alone")
	assert.False(t, reads(home), "the key alone")
	assert.False(t, reads(home, session(other)...), "halves of two sessions")
	assert.Empty(t, f.do("GET", "/signin", "", cookie...).Header().Get("Location"), "the cookie does not fetch the key")
	assert.True(t, reads(home, cookie...) && f.admits(fromHome...))

	assert.False(t, reads("/next?a=b", fromHome...), "a host's page is sent for the key")
	assert.True(t, reads(f.do("GET", "/signin?next=/next%3Fa=b", "", fromHome...).Header().Get("Location"), cookie...))

	f.do("POST", "/signout", "", fromHome...)
	assert.False(t, reads(home, cookie...))
}

func TestLimitOfASessionIsAWeek(t *testing.T) {
	f := newFixture(t)
	cookie := session(f.do("POST", "/signin", "token="+token))
	f.clock.Advance(7*24*time.Hour - time.Second)
	assert.True(t, f.admits(cookie...))
	f.clock.Advance(time.Second)
	assert.False(t, f.admits(cookie...))
}

func TestLimitOfTheForm(t *testing.T) {
	f, form := newFixture(t), "token="+token
	form += strings.Repeat("+", 16<<10-len(form))
	assert.Equal(t, http.StatusSeeOther, f.do("POST", "/signin", form).Code)
	refused := f.do("POST", "/signin", form+"+")
	assert.Equal(t, http.StatusRequestEntityTooLarge, refused.Code)
	assert.Contains(t, refused.Body.String(), "16 KiB")
}

func TestLimitOfALinkIsOneUseInTenMinutes(t *testing.T) {
	f := newFixture(t)
	link, err := f.Link(t.Context())
	require.NoError(t, err)
	late, err := f.Link(t.Context())
	require.NoError(t, err)

	f.clock.Advance(10*time.Minute - time.Second)
	assert.False(t, f.admits(session(f.do("HEAD", link, ""))...), "a preview does not spend it")
	opened := f.do("GET", link, "")
	assert.Equal(t, "/home", opened.Header().Get("Location"))
	assert.True(t, f.admits(session(opened)...))
	assert.False(t, f.admits(session(f.do("GET", link, ""))...))
	assert.Equal(t, "/home", f.do("GET", link, "", session(opened)...).Header().Get("Location"))

	f.clock.Advance(time.Second)
	refused := f.do("GET", late, "")
	assert.False(t, f.admits(session(refused)...))
	assert.Contains(t, refused.Body.String(), "expired")
}

func TestTheWayBackStaysOnTheSite(t *testing.T) {
	f := newFixture(t)
	for next, want := range map[string]string{
		"/consent?req=a": "/consent?req=a", "": "/home", "https://evil.example": "/home", "//evil.example": "/home",
		`/\evil.example`: "/home", "/\t/evil.example": "/home", `/a/../\evil.example`: "/home", "/.//evil.example": "/evil.example",
	} {
		assert.Equal(t, want, f.do("POST", "/signin?next="+url.QueryEscape(next), "token="+token).Header().Get("Location"), next)
	}
}

// Whatever "next" says, the browser, and with it the session's key, stays on the line.
func FuzzNext(f *testing.F) {
	for _, next := range []string{"/consent?req=a#b", "//evil.example", `/\evil.example`, "/%2f127.0.0.1:9/console/é", "/.//evil.example", "/%", "/a?frontdesk-key=x"} {
		f.Add(next)
	}
	f.Fuzz(func(t *testing.T, next string) {
		line := newFixture(t).replica(t, func(c *signin.Config) { c.Origin = "http://line.example" })
		signedIn := line.do("POST", "/signin?next="+url.QueryEscape(next), "token="+token)
		location := signedIn.Header().Get("Location")
		require.Regexp(t, `^/([^/\\\x00-\x20]|$)`, location)
		assert.True(t, line.admits(append(session(signedIn), "Referer", "http://line.example"+location)...), location)
	})
}

func TestWrongGuessesAreLimited(t *testing.T) {
	f := newFixture(t)
	for range 100 {
		require.True(t, f.admits("Authorization", "Bearer "+token))
	}
	assert.Equal(t, 403, f.do("POST", "/signin", "token="+token, "Sec-Fetch-Site", "cross-site").Code)
	for range 10 {
		assert.False(t, f.admits("Authorization", "Bearer guess"))
		assert.Equal(t, 401, f.do("POST", "/signin?token="+token, "token=guess").Code)
	}
	assert.False(t, f.admits("Authorization", "Bearer "+token))
	assert.Equal(t, 429, f.do("POST", "/signin", "token="+token).Code)
	f.clock.Advance(3 * time.Second)
	assert.True(t, f.admits("Authorization", "Bearer "+token))
}

func TestLimitFromWhichNobodyLocksOutAToken(t *testing.T) {
	for length, admitted := range map[int]bool{31: false, 32: true} {
		f := newFixture(t).replica(t, func(c *signin.Config) { c.Token = strings.Repeat("t", length) })
		for range 50 {
			f.admits("Authorization", "Bearer guess")
		}
		assert.Equal(t, admitted, f.admits("Authorization", "Bearer "+f.config.Token))
	}
}

func TestAnUnsetTokenAdmitsNobody(t *testing.T) {
	f := newFixture(t).replica(t, func(c *signin.Config) { c.Token = "" })
	assert.False(t, f.admits() || f.admits("Authorization", "Bearer "))
	assert.Equal(t, 401, f.do("POST", "/signin", "token=").Code)
	_, err := f.Link(t.Context())
	assert.Error(t, err)
}

func Example() {
	owner, _ := signin.New(signin.Config{Store: memory.New(), Origin: "https://line.example", Token: "a long secret from the environment"})

	r := httptest.NewRequest(http.MethodGet, "/api/owner/tasks", nil)
	r.Header.Set("Authorization", "Bearer a long secret from the environment")
	fmt.Println(owner.Owner(r))
	// Output: owner true
}
