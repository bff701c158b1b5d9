package feedbackclient_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/feedbackclient"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/internal/sizetest"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// lateServer is a transport whose every answer comes after a delay.
type lateServer struct {
	delay time.Duration
	body  io.Reader
}

func (s lateServer) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case <-time.After(s.delay):
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(s.body)}, nil
	case <-r.Context().Done():
		return nil, context.Cause(r.Context())
	}
}

func (s lateServer) client() *feedbackclient.Client {
	return must(feedbackclient.New(feedbackclient.Config{URL: "http://inbox.example", Transport: s}))
}

func TestTheClientsTimeLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const noRecords = `{"export_format":2}` + "\n" + `{"export_complete":true,"count":0,"sha256":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}`
		for _, late := range []time.Duration{-time.Second, time.Second} {
			_, listErr := lateServer{5*time.Minute + late, strings.NewReader("{}")}.client().List(t.Context(), feedback.Query{})
			_, exportErr := lateServer{time.Minute + late, strings.NewReader(noRecords)}.client().Export(t.Context(), io.Discard, feedback.ExportQuery{})
			if late < 0 {
				assert.NoError(t, errors.Join(listErr, exportErr))
			} else {
				assert.ErrorIs(t, listErr, context.DeadlineExceeded)
				assert.ErrorContains(t, exportErr, "the server stopped sending")
			}
		}
	})
}

func TestTheLimitOnAnAnswer(t *testing.T) {
	sizetest.Large(t)
	item := `"` + strings.Repeat("a", 1021) + `",`
	list := func(size int) error {
		body := io.MultiReader(strings.NewReader(`{"a":[`), strings.NewReader(strings.Repeat(item, 64<<10-1)), strings.NewReader(strings.Repeat(" ", size-64<<20+1015)+"0]}"))
		_, err := lateServer{body: body}.client().List(t.Context(), feedback.Query{})
		return err
	}
	assert.NoError(t, list(64<<20))
	runtime.GC()
	assert.ErrorContains(t, list(64<<20+1), "over the limit of 67108864 bytes")
}

func TestARecordLongerThanAnImportMovesOnItsOwn(t *testing.T) {
	sizetest.Large(t)
	from, to, ctx := must(feedback.New(feedback.Config{Store: memory.New()})), clientOf(t, emptyInbox()), t.Context()
	must(from.Submit(ctx, []byte("{}")))
	must(from.Submit(ctx, []byte(`{"key":["`+strings.Repeat(`\b`, 4_800_000)+`"]}`)))
	runtime.GC()
	export := must(os.Create(filepath.Join(t.TempDir(), "export")))
	defer export.Close()
	require.NoError(t, from.Export(ctx, export, feedback.ExportQuery{}))
	size := must(export.Seek(0, io.SeekCurrent))
	require.Greater(t, size, int64(feedback.MaxImportBytes))
	runtime.GC()
	assert.Equal(t, 2, must(to.Import(ctx, io.NewSectionReader(export, 0, size), nil)).Imported)
}
