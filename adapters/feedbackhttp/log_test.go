package feedbackhttp_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/storage"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// unwritableStore has an inbox that fails every write.
type unwritableStore struct {
	storage.FeedbackStore
	err error
}

func (s unwritableStore) Feedback() storage.FeedbackTable { return unwritableTable{err: s.err} }

type unwritableTable struct {
	storage.FeedbackTable
	err error
}

func (t unwritableTable) Update(context.Context, func(storage.FeedbackTx) error) error { return t.err }

func loggingTo(log io.Writer) feedbackhttp.Config {
	return feedbackhttp.Config{Logger: slog.New(slog.NewTextHandler(log, nil))}
}

func TestAFaultIsLoggedEvenIfTheCallerLeft(t *testing.T) {
	left, leave := context.WithCancel(t.Context())
	leave()
	for cause, want := range map[error]string{context.Canceled: `^$`, storage.ErrInDoubt: `request_id=mine route="POST /api/v1/submissions" error=`} {
		var log strings.Builder
		_, handler := newHandler(t, unwritableStore{memory.New(), cause}, loggingTo(&log))
		request := httptest.NewRequestWithContext(left, http.MethodPost, "/api/v1/submissions", strings.NewReader("{}"))
		request.Header = http.Header{"X-Api-Key": {adminKey}, "X-Request-Id": {"mine"}}
		handler.ServeHTTP(httptest.NewRecorder(), request)
		assert.Regexp(t, want, log.String())
	}
}

func TestAnAbandonedExportIsNotLogged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		r := rigWith(t, memory.New(), loggingTo(&log))
		_, err := r.inbox.Submit(t.Context(), []byte(`{"text":"`+strings.Repeat("a", 1<<20)+`"}`))
		require.NoError(t, err)
		conn, ended := r.begin("GET /api/v1/export", 0)
		_, err = conn.Read(make([]byte, 1))
		require.NoError(t, err)
		require.NoError(t, conn.Close())
		<-ended
		assert.Empty(t, log.String())
	})
}
