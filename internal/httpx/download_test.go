package httpx_test

import (
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/frontdesk/frontdesk/internal/httpx"
)

// slowReader is a connection whose other end takes 64 KiB in each pause.
type slowReader struct {
	http.ResponseWriter
	pause    time.Duration
	deadline time.Time
}

func (s *slowReader) SetWriteDeadline(deadline time.Time) error {
	s.deadline = deadline
	return nil
}

func (s *slowReader) Write(data []byte) (int, error) {
	if time.Sleep(s.pause * time.Duration(len(data)>>16)); time.Now().After(s.deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	return len(data), nil
}

func TestOnlyAStallIsLimitedInADownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for pause, want := range map[time.Duration]error{30 * time.Second: nil, 30*time.Second + 1: os.ErrDeadlineExceeded} {
			_, err := httpx.NewDownload(&slowReader{pause: pause}).Write(make([]byte, 1<<20))
			assert.Equal(t, want, err)
		}
	})
}
