package feedbackhttp_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pipes is a listener whose connections keep a synctest bubble's time.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

// begin sends the head of a request to a real server. ended tells when its
// handler returned.
func (r rig) begin(line string, length int) (conn net.Conn, ended <-chan time.Time) {
	listener, returned := make(pipes), make(chan time.Time, 1)
	server := &http.Server{ReadHeaderTimeout: time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.handler.ServeHTTP(w, request)
		returned <- time.Now()
	})}
	go func() { assert.ErrorIs(r.t, server.Serve(listener), http.ErrServerClosed) }()
	conn, far := net.Pipe()
	listener <- far
	r.t.Cleanup(func() {
		assert.NoError(r.t, server.Close())
		time.Sleep(time.Second) // net/http lingers after an unread body
	})
	_, err := fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: inbox\r\nX-Api-Key: %s\r\nContent-Length: %d\r\n\r\n", line, adminKey, length)
	require.NoError(r.t, err)
	return conn, returned
}

func answerOn(t *testing.T, conn net.Conn) *http.Response {
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	return answer
}

func withLargeRecord(t *testing.T) rig {
	r := newRig(t)
	_, err := r.inbox.Submit(t.Context(), []byte(`{"text":"`+strings.Repeat("a", 1<<20)+`"}`))
	require.NoError(t, err)
	return r
}

func TestAStalledExportIsCutOffAtTheLimitAndHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := withLargeRecord(t)
		conn, ended := r.begin("GET /api/v1/export", 0)
		answer, stalled := answerOn(t, conn), time.Now()
		defer answer.Body.Close()
		assert.Equal(t, http.StatusCreated, r.postPadded(2<<20))
		assert.Zero(t, time.Since(stalled))
		assert.Equal(t, 30*time.Second, (<-ended).Sub(stalled))
		export, err := io.ReadAll(answer.Body)
		assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
		assert.NotContains(t, string(export), "export_complete")
	})
}

func TestASlowExportWithinTheLimitIsNotCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := withLargeRecord(t)
		require.Equal(t, http.StatusCreated, r.postPadded(2<<20))
		conn, _ := r.begin("GET /api/v1/export", 0)
		answer := answerOn(t, conn)
		defer answer.Body.Close()
		var export strings.Builder
		var err error
		for err == nil {
			time.Sleep(29 * time.Second)
			_, err = io.CopyN(&export, answer.Body, 64<<10)
		}
		assert.Equal(t, io.EOF, err)
		assert.True(t, strings.Contains(export.String(), `"export_complete":true`))
	})
}

func TestAStalledReaderOfALargeRecordHoldsUpNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began := withLargeRecord(t), time.Now()
		conn, _ := r.begin("GET /api/v1/submissions?include=payload", 0)
		defer answerOn(t, conn).Body.Close()
		assert.Equal(t, http.StatusCreated, r.postPadded(2<<20))
		assert.Zero(t, time.Since(began))
	})
}

func TestTheTimeLimitsOfAnUpload(t *testing.T) {
	for _, c := range []struct {
		pause       time.Duration
		parts, want int
	}{{9 * time.Second, 13, http.StatusCreated}, {9 * time.Second, 14, http.StatusBadRequest}, {11 * time.Second, 2, http.StatusBadRequest}} {
		synctest.Test(t, func(t *testing.T) {
			parts := append(slices.Repeat([]string{" "}, c.parts-1), padded(1<<20))
			conn, _ := newRig(t).begin("POST /api/v1/submissions", c.parts-1+1<<20)
			go func() {
				for _, part := range parts {
					select {
					case <-time.After(c.pause):
						_, _ = io.WriteString(conn, part) // fails once it is cut off
					case <-t.Context().Done():
					}
				}
			}()
			answer := answerOn(t, conn)
			defer answer.Body.Close()
			assert.Equal(t, c.want, answer.StatusCode)
		})
	}
}

func TestTheLimitOnWaitingForAnotherExport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_, err := r.inbox.Submit(t.Context(), []byte(`{"text":"`+strings.Repeat("a", 6<<20)+`"}`))
		require.NoError(t, err)
		conn, _ := r.begin("GET /api/v1/export", 0)
		slow := answerOn(t, conn)
		defer slow.Body.Close()
		go func(body io.Reader) {
			for range 5 {
				time.Sleep(29 * time.Second)
				_, _ = io.CopyN(io.Discard, body, 64<<10)
			}
		}(slow.Body)
		began := time.Now()
		conn, _ = r.begin("GET /api/v1/export", 0)
		refused := answerOn(t, conn)
		defer refused.Body.Close()
		assert.Equal(t, http.StatusServiceUnavailable, refused.StatusCode)
		assert.Equal(t, 2*time.Minute, time.Since(began))
		time.Sleep(time.Minute) // until the slow one is over
	})
}
