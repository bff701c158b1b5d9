package feedbackhttp_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/feedback"
)

// gate is a body that waits to be let go, and counts how many are being read.
type gate struct {
	reading *atomic.Int32
	open    chan struct{}
}

func (g gate) Read(buffer []byte) (int, error) {
	g.reading.Add(1)
	<-g.open
	return copy(buffer, "{}"), io.EOF
}

func (r rig) post(body io.Reader, length int64) int {
	request, answer := httptest.NewRequest(http.MethodPost, "/api/v1/submissions", body), httptest.NewRecorder()
	request.ContentLength = length
	request.Header.Set("X-Api-Key", adminKey)
	r.handler.ServeHTTP(answer, request)
	return answer.Code
}

func TestLargeBodiesQueueAndSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, body, statuses := newRig(t), gate{new(atomic.Int32), make(chan struct{})}, make(chan int)
		for range 8 {
			go func() { statuses <- r.post(body, 5<<20) }()
		}
		synctest.Wait()
		assert.EqualValues(t, 3, body.reading.Load())
		assert.Equal(t, http.StatusCreated, r.post(strings.NewReader("{}"), -1))
		close(body.open)
		for range 8 {
			assert.Equal(t, http.StatusOK, <-statuses)
		}
	})
}

func TestTheQueueOfLargeBodiesIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const budget, queue = 16, 128
		r, body := newRig(t), gate{new(atomic.Int32), make(chan struct{})}
		var all sync.WaitGroup
		for range budget + queue {
			all.Go(func() { assert.Less(t, r.post(body, 1<<20), 300) })
			synctest.Wait()
		}
		began := time.Now()
		assert.Equal(t, http.StatusServiceUnavailable, r.post(body, 1<<20))
		assert.Zero(t, time.Since(began))
		close(body.open)
		all.Wait()
	})
}

func TestABodyWithoutALengthHasTheSameLimit(t *testing.T) {
	r, full := newRig(t), "{}"+strings.Repeat(" ", feedback.MaxBodyBytes-2)
	assert.Equal(t, http.StatusCreated, r.post(strings.NewReader(full), -1))
	assert.Equal(t, http.StatusRequestEntityTooLarge, r.post(strings.NewReader(full+" "), -1))
}
