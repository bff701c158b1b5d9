package main

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/storage/memory"
)

func TestTheInboxSitsBesideTheHostsRoutes(t *testing.T) {
	service, err := newService(memory.New(), "secret")
	require.NoError(t, err)

	report := httptest.NewRequest(http.MethodPost, "/api/v1/submissions", strings.NewReader(`{"kind":"deploy","summary":"It hung","stage":"Canary"}`))
	report.Header.Set("X-Api-Key", "secret")
	answer := httptest.NewRecorder()
	service.ServeHTTP(answer, report)
	assert.Equal(t, http.StatusCreated, answer.Code)
	assert.Contains(t, answer.Body.String(), `"payload":{"stage":"canary"}`)

	assert.HTTPSuccess(t, service.ServeHTTP, http.MethodGet, "/api/v1/status", nil)
}

func TestAnInboxAloneLinksNoOtherPart(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".", "../../adapters/feedbackowner").Output()
	require.NoError(t, err)
	assert.Contains(t, string(linked), "frontdesk/feedback\n")
	assert.NotRegexp(t, "agentline|oauth|waypoint|pgx|prometheus", string(linked))
}
