package ownerapi_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/ownerapi"
	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/receipts"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
	"github.com/frontdesk/frontdesk/storage/storagetest"
)

func Example() {
	store := memory.New()
	key, _ := receipts.GenerateKey(nil)
	chain, _ := receipts.Open(context.Background(), receipts.Config{Store: store, Key: key})
	line, _ := agentline.New(agentline.Config{Store: store, Chain: chain, Builtins: &agentline.Builtins{}})

	currentAdmin := func(*http.Request) (string, bool) { return "admin", true } // the host's own login goes here
	api, _ := ownerapi.New(ownerapi.Config{Line: line, Chain: chain, Owner: currentAdmin})

	w := httptest.NewRecorder()
	api.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/api/owner/hours", nil))
	fmt.Println(w.Body)
	// Output: {"days":[1,2,3,4,5],"start":"09:00","end":"17:00","timeZone":"UTC"}
}

type fixture struct {
	http.Handler
	line *agentline.Line
}

func newFixture(t *testing.T, store storage.Store) fixture {
	key, err := receipts.GenerateKey(nil)
	require.NoError(t, err)
	chain, err := receipts.Open(t.Context(), receipts.Config{Store: store, Key: key})
	require.NoError(t, err)
	line, err := agentline.New(agentline.Config{Store: store, Chain: chain, Builtins: &agentline.Builtins{}})
	require.NoError(t, err)
	api, err := ownerapi.New(ownerapi.Config{Line: line, Chain: chain, Owner: func(*http.Request) (string, bool) { return "admin", true }})
	require.NoError(t, err)
	return fixture{api, line}
}

func (f fixture) do(method, route, body string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	f.ServeHTTP(w, httptest.NewRequest(method, "/api/owner"+route, strings.NewReader(body)))
	return w
}

func TestAFailedChangeSaysWhetherItIsSafeToRepeat(t *testing.T) {
	store := &storagetest.Faulty{Store: memory.New()}
	f := newFixture(t, store)
	store.FailAt(1, storagetest.Unavailable)
	refused := f.do("PUT", "/retention", `{"taskDays":7}`)
	assert.Equal(t, 503, refused.Code)
	assert.Equal(t, "1", refused.Header().Get("Retry-After"))

	store.FailAt(1, storagetest.AnswerLost)
	doubtful := f.do("PUT", "/retention", `{"taskDays":7}`)
	assert.Equal(t, 500, doubtful.Code)
	assert.Contains(t, doubtful.Body.String(), "check before trying again")
}

func TestHoursWithoutDaysAreRefusedRatherThanClosingTheCalendar(t *testing.T) {
	f := newFixture(t, memory.New())
	refused := f.do("PUT", "/hours", `{"start":"10:00","end":"16:00"}`)
	assert.Equal(t, 400, refused.Code)
	assert.Contains(t, refused.Body.String(), "days is missing")
	assert.Equal(t, 200, f.do("PUT", "/hours", `{"days":[],"start":"10:00","end":"16:00"}`).Code)
}

// failingReads is a store that goes down when it is told to.
type failingReads struct {
	storage.Store
	down bool
}

func (s *failingReads) View(ctx context.Context, fn func(storage.Reader) error) error {
	if s.down {
		return storage.ErrUnavailable
	}
	return s.Store.View(ctx, fn)
}

func TestAStoredChangeIsNeverReportedAsUndone(t *testing.T) {
	store := &failingReads{Store: memory.New()}
	f := newFixture(t, store)
	store.down = true
	assert.Contains(t, f.do("PUT", "/retention", `{"taskDays":7}`).Body.String(), "check before trying again")
	store.down = false
	assert.Contains(t, f.do("GET", "/retention", "").Body.String(), `"taskDays":7`)
}

// interrupting calls onWrite with each part of the answer.
type interrupting struct {
	http.ResponseWriter
	onWrite func()
}

func (w interrupting) Write(part []byte) (int, error) {
	w.onWrite()
	return w.ResponseWriter.Write(part)
}

func TestAnExportThatEndsEarlyNeverLooksWhole(t *testing.T) {
	store := &failingReads{Store: memory.New()}
	f := newFixture(t, store)
	for range 2500 {
		require.NoError(t, f.line.SetRetention(t.Context(), "admin", agentline.Retention{}))
	}
	w := interrupting{httptest.NewRecorder(), func() { store.down = true }}
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() { f.ServeHTTP(w, httptest.NewRequest("GET", "/api/owner/receipts", nil)) })
	assert.Equal(t, 503, f.do("GET", "/receipts", "").Code)
}

func TestLimitsOfARequest(t *testing.T) {
	f := newFixture(t, memory.New())
	assert.Equal(t, 200, f.do("GET", "/tasks?limit=500", "").Code)
	assert.Contains(t, f.do("GET", "/tasks?limit=501", "").Body.String(), "from 1 to 500")

	full := fmt.Sprintf("%*s", 256<<10, "{}")
	assert.Equal(t, 200, f.do("PUT", "/retention", full).Code)
	assert.Contains(t, f.do("PUT", "/retention", full+" ").Body.String(), "262144 bytes")

	// No body has a use for such depth, so the one at the limit is refused for its shape.
	for depth, cause := range map[int]string{64: "must not be an array", 65: "nested more than 64"} {
		assert.Contains(t, f.do("PUT", "/retention", strings.Repeat("[", depth)+strings.Repeat("]", depth)).Body.String(), cause)
	}
}
