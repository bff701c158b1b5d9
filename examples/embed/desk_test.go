package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func TestARefundWaitsForTheAdmin(t *testing.T) {
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	shop := newShop("open-sesame")
	desk, err := addFrontDesk(shop, memory.New(), key, "https://shop.example")
	require.NoError(t, err)

	task, err := desk.Line.Call(t.Context(), agentline.Request{Skill: "refund", Args: []byte(`{"order":"A-17"}`)})
	require.NoError(t, err)
	approve := func(password string) *httptest.ResponseRecorder {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/api/owner/tasks/"+task.ID+"/approve", nil)
		r.SetBasicAuth("admin", password)
		shop.mux.ServeHTTP(w, r)
		return w
	}

	assert.Equal(t, http.StatusUnauthorized, approve("a guess").Code)
	assert.Contains(t, shop.paid, "A-17")

	assert.Contains(t, approve("open-sesame").Body.String(), `"result":{"cents":4200}`)
	assert.NotContains(t, shop.paid, "A-17")
}
