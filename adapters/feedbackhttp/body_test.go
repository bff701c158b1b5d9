package feedbackhttp_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

func padded(size int) string { return "{}" + strings.Repeat(" ", size-2) }

// gate is the end of a body, which waits to be let go.
type gate chan struct{}

func (g gate) Read([]byte) (int, error) {
	<-g
	return 0, io.EOF
}

func (r rig) post(body io.Reader, length int64) int {
	request, answer := httptest.NewRequest(http.MethodPost, "/api/v1/submissions", body), httptest.NewRecorder()
	request.ContentLength = length
	request.Header.Set("X-Api-Key", adminKey)
	r.handler.ServeHTTP(answer, request)
	return answer.Code
}

func (r rig) postPadded(size int) int { return r.post(strings.NewReader(padded(size)), int64(size)) }

func TestSlowUploadsHoldUpNobodyWithinTheLimitOfLargeRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end, began := newRig(t), make(gate), time.Now()
		var all sync.WaitGroup
		trickle := func() {
			all.Go(func() {
				assert.Less(t, r.post(io.MultiReader(strings.NewReader("{}"), end), feedback.MaxBodyBytes), 300)
			})
			synctest.Wait()
		}
		for range 127 {
			trickle()
		}
		assert.Equal(t, http.StatusCreated, r.postPadded(2<<20))
		trickle()
		assert.Equal(t, http.StatusServiceUnavailable, r.postPadded(64<<10+1))
		assert.Equal(t, http.StatusOK, r.postPadded(64<<10))
		assert.Zero(t, time.Since(began))
		close(end)
		all.Wait()
	})
}

// slowStore takes that long over each write to the inbox.
type slowStore struct {
	*memory.Store
	delay time.Duration
}

type slowTable struct {
	storage.FeedbackTable
	delay time.Duration
}

func (s slowStore) Feedback() storage.FeedbackTable { return slowTable{s.Store.Feedback(), s.delay} }

func (t slowTable) Update(ctx context.Context, fn func(storage.FeedbackTx) error) error {
	time.Sleep(t.delay)
	return t.FeedbackTable.Update(ctx, fn)
}

func TestLargeBodiesTakeTurnsUpToTheLimitOnWaiting(t *testing.T) {
	for _, c := range []struct {
		size, ahead int
		work        time.Duration
		status      int
		took        time.Duration
	}{
		{1 << 20, 7, time.Second, http.StatusOK, time.Second},
		{1 << 20, 8, time.Second, http.StatusOK, 2 * time.Second},
		{1<<20 + 1, 1, 119 * time.Second, http.StatusOK, 238 * time.Second},
		{1<<20 + 1, 1, 121 * time.Second, http.StatusServiceUnavailable, 2 * time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := rigWith(t, slowStore{memory.New(), c.work}, feedbackhttp.Config{})
			require.Equal(t, http.StatusCreated, r.postPadded(2))
			var all sync.WaitGroup
			defer all.Wait()
			for range c.ahead {
				all.Go(func() { r.postPadded(c.size) })
			}
			synctest.Wait()
			began := time.Now()
			assert.Equal(t, c.status, r.postPadded(c.size), c)
			assert.Equal(t, c.took, time.Since(began), c)
		})
	}
}

func TestABodyWithoutALengthHasTheSameLimit(t *testing.T) {
	r, full := newRig(t), padded(feedback.MaxBodyBytes)
	assert.Equal(t, http.StatusCreated, r.post(strings.NewReader(full), -1))
	assert.Equal(t, http.StatusRequestEntityTooLarge, r.post(strings.NewReader(full+" "), -1))
}

func TestLargeBodiesLeaveNoFileAndNeedNone(t *testing.T) {
	dir := t.TempDir()
	for _, temporary := range []string{dir, filepath.Join(dir, "missing")} {
		t.Setenv("TMPDIR", temporary)
		r, text := newRig(t), strings.Repeat("a", 2<<20)
		assert.True(t, strings.Contains(r.do(create, `{"text":"`+text+`"}`).Body.String(), text))
		for _, path := range []string{"submissions/1", "submissions?include=payload", "export"} {
			assert.True(t, strings.Contains(r.do("GET /api/v1/"+path, "").Body.String(), text), path)
		}
	}
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}
