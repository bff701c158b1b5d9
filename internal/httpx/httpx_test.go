package httpx_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/internal/httpx"
)

func TestABodyIsLimitedWhetherOrNotItStatesItsLength(t *testing.T) {
	for _, chunked := range []bool{false, true} {
		read := func(body string) ([]byte, error) {
			r := httptest.NewRequest("POST", "/", strings.NewReader(body))
			if chunked {
				r.ContentLength = -1
			}
			return httpx.ReadBody(httptest.NewRecorder(), r, 4)
		}
		body, err := read("1234")
		assert.NoError(t, err)
		assert.Equal(t, "1234", string(body))
		_, err = read("12345")
		assert.Equal(t, http.StatusRequestEntityTooLarge, httpx.BodyStatus(err))
	}
}

func TestRetryAfterIsNeverTooSoon(t *testing.T) {
	for wait, want := range map[time.Duration]string{0: "1", time.Second: "1", time.Second + 1: "2"} {
		w := httptest.NewRecorder()
		httpx.RetryAfter(w, wait)
		assert.Equal(t, want, w.Header().Get("Retry-After"))
	}
}

func TestARouterListsEachPathOnce(t *testing.T) {
	var router httpx.Router
	for _, pattern := range []string{"GET /a/{id}", "PUT /a/{id}", "/b/{$}"} {
		router.Handle(pattern, http.NotFoundHandler())
	}
	assert.Equal(t, []string{"/a/{id}", "/b/"}, router.Routes())
}
