package page_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/adapters/internal/page"
)

func render(frame page.Frame, source, data string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	page.Parse[string](frame, source).Write(w, http.StatusOK, page.Head{Title: data}, data)
	return w
}

func TestAStrangersWordsStayText(t *testing.T) {
	body := render(page.Frame{}, `{{text .}} <input value="{{.}}">`, "\"><script>\u202e").Body.String()
	assert.Contains(t, body, "<bdi>&#34;&gt;&lt;script&gt;[U+202E]</bdi>")
	assert.NotContains(t, body, "<script")
	assert.NotContains(t, body, "\u202e")
}

func TestThePolicyOpensOnlyWhatTheFrameNeeds(t *testing.T) {
	plain := render(page.Frame{}, "hello", "").Header().Get("Content-Security-Policy")
	assert.Contains(t, plain, "default-src 'none'")
	assert.Contains(t, plain, "frame-ancestors 'none'")
	assert.Contains(t, plain, "form-action 'self'")
	assert.NotContains(t, plain, "script-src")

	wide := render(page.Frame{Script: "go()", FormsLeave: true}, "hello", "")
	assert.Contains(t, wide.Body.String(), "<script>go()</script>")
	assert.Contains(t, wide.Header().Get("Content-Security-Policy"), "script-src 'sha256-")
	assert.NotContains(t, wide.Header().Get("Content-Security-Policy"), "form-action")
}

func TestAFailedTemplateSendsNoHalfPage(t *testing.T) {
	w := render(page.Frame{}, "first half {{.Missing}}", "")
	assert.Equal(t, http.StatusInternalServerError, w.Code)
	assert.NotContains(t, w.Body.String(), "first half")
}
