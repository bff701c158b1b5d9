package catalog_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/examples/shop/catalog"
)

func open(t *testing.T) *catalog.Catalog {
	products, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "a shop?#.db"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, products.Close()) })
	return products
}

func patchMug(c *catalog.Catalog, body, etag, key string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest("PATCH", "/api/products/mug", strings.NewReader(body)), httptest.NewRecorder()
	request.Header = http.Header{"If-Match": {etag}, "Idempotency-Key": {key}}
	c.Handler().ServeHTTP(response, request)
	return response
}

func TestARefusedChangeSaysWhyAndChangesNothing(t *testing.T) {
	c := open(t)
	for body, reason := range map[string]string{
		`{"price":1.005}`:        "whole cents",
		`{"stock":1,"price":-1}`: "between 0 and",
		`{"stock":null}`:         "null",
		`{"stock":1.5}`:          "stock",
		`{"name":" "}`:           "a name has",
		`{"archived":true}`:      "archived",
		`null`:                   "JSON object",
	} {
		response := patchMug(c, body, `"1"`, "")
		assert.Equal(t, http.StatusUnprocessableEntity, response.Code, body)
		assert.Contains(t, response.Body.String(), reason)
	}
	assert.Equal(t, http.StatusPreconditionFailed, patchMug(c, `{"price":1}`, "", "").Code)

	saved := patchMug(c, `{"price":19.99}`, `"1"`, "")
	assert.Equal(t, `"2"`, saved.Header().Get("ETag"))
	assert.Contains(t, saved.Body.String(), `"price":19.99,"cost":6.50,"stock":42`)
}

func TestWhatSettleSaysStaysTrue(t *testing.T) {
	c := open(t)
	require.Equal(t, http.StatusOK, patchMug(c, `{"price":1}`, `"1"`, "arrived").Code)
	for key, want := range map[string][]string{"arrived": {"mug", `"2"`}, "delayed": {"", ""}} {
		id, etag, err := c.Settle(t.Context(), key)
		require.NoError(t, err)
		assert.Equal(t, want, []string{id, etag})
		assert.Equal(t, http.StatusConflict, patchMug(c, `{"price":2}`, `"2"`, key).Code)
	}
	mug, err := c.Get(t.Context(), "mug")
	require.NoError(t, err)
	assert.EqualValues(t, 100, mug.Price)
}

func TestLimits(t *testing.T) {
	text := func(field string) func(int) string {
		return func(n int) string { return fmt.Sprintf(`{%q:%q}`, field, strings.Repeat("é", n)) }
	}
	for _, c := range []struct {
		limit int
		body  func(n int) string
		cause string
	}{
		{80, text("name"), "80 characters"},
		{500, text("description"), "500 characters"},
		{500, text("notes"), "500 characters"},
		{1_000_000, func(n int) string { return fmt.Sprintf(`{"stock":%d}`, n) }, "0 and 1,000,000"},
		{100_000_000, func(n int) string { return fmt.Sprintf(`{"price":%de-2}`, n) }, "1,000,000 euros"},
		{16 << 10, func(n int) string { return "{}" + strings.Repeat(" ", n-2) }, "16 KiB"},
	} {
		products := open(t)
		assert.Contains(t, patchMug(products, c.body(c.limit+1), `"1"`, "").Body.String(), c.cause)
		assert.Equal(t, http.StatusOK, patchMug(products, c.body(c.limit), `"1"`, "").Code, c.cause)
	}
}
