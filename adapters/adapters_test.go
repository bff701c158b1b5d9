package adapters_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters"
)

type teapot struct{}

func (teapot) Routes() []string                                 { return []string{"/pots/{id}"} }
func (teapot) ServeHTTP(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }

func ExampleMount() {
	mux := http.NewServeMux()
	mux.Handle("GET /", http.NotFoundHandler()) // the host's own
	fmt.Println(adapters.Mount(mux, teapot{}))
	// Output: <nil>
}

func TestMountReportsAConflict(t *testing.T) {
	mux := http.NewServeMux()
	require.NoError(t, adapters.Mount(mux, teapot{}))
	for _, method := range []string{"GET", "HEAD", "POST", "DELETE", "OPTIONS"} {
		w := httptest.NewRecorder()
		mux.ServeHTTP(w, httptest.NewRequest(method, "/pots/1", nil))
		assert.Equal(t, http.StatusTeapot, w.Code, method)
	}
	assert.ErrorContains(t, adapters.Mount(mux, teapot{}), "conflicts with")
}

func TestAnAddressIsForwardedOnlyByTrustedProxies(t *testing.T) {
	proxies := adapters.Proxies{netip.MustParsePrefix("192.0.2.0/24")}
	for _, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"198.51.100.1:1", []string{"203.0.113.9"}, "198.51.100.1"},
		{"192.0.2.1:1", nil, "192.0.2.1"},
		{"192.0.2.1:1", []string{"203.0.113.9"}, "203.0.113.9"},
		{"192.0.2.1:1", []string{"198.51.100.66, 203.0.113.9:443", "192.0.2.2"}, "203.0.113.9"},
		{"192.0.2.1:1", []string{"198.51.100.66, nonsense"}, "192.0.2.1"},
		{"[::ffff:192.0.2.1]:1", []string{"2001:db8:0:1:a:b:c:d"}, "2001:db8:0:1::/64"},
		{"@", []string{"203.0.113.9"}, "unknown"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}
		assert.Equal(t, c.want, proxies.Address(r), c)
	}
}

// FuzzForwardedFor holds that nothing a client writes outranks what the proxy appends.
func FuzzForwardedFor(f *testing.F) {
	for _, seed := range []string{"", "192.0.2.7", "[::1%a]:1, ,", "::ffff:192.0.2.7,2001:db8::1"} {
		f.Add(seed)
	}
	proxies := adapters.Proxies{netip.MustParsePrefix("192.0.2.0/24")}
	f.Fuzz(func(t *testing.T, claimed string) {
		address := func(forwarded string) string {
			return proxies.Address(&http.Request{RemoteAddr: "192.0.2.1:1", Header: http.Header{"X-Forwarded-For": {forwarded}}})
		}
		assert.Equal(t, "203.0.113.9", address(claimed+", 203.0.113.9"))
		assert.Regexp(t, `^([0-9.]+|[0-9a-f:]+/64)$`, address(claimed))
	})
}

func TestALimiterThatWasNeverMadeHasTheDefaultLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for budget, limiter := range map[int]adapters.Limiter{60: adapters.Limiter{}.OrDefault(), 300: adapters.Limiter{}.OrPublicDefault()} {
			handler, w := limiter.Public(teapot{}), httptest.NewRecorder()
			for range budget {
				require.True(t, limiter.Allow(w, "192.0.2.1"))
			}
			handler.ServeHTTP(w, httptest.NewRequest("GET", "/pots/1", nil))
			assert.Equal(t, http.StatusTooManyRequests, w.Code)
			assert.Equal(t, "1", w.Header().Get("Retry-After"))
		}
	})
}
