package inbox

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRacingSubmissionsOfOneKeyMakeOneRow(t *testing.T) {
	s, statuses := start(t), make([]int, 32)
	var all sync.WaitGroup
	for i := range statuses {
		all.Go(func() { statuses[i], _ = s.call("POST", submissions, `{"key":"once"}`) })
	}
	all.Wait()
	slices.Sort(statuses)
	assert.Equal(t, append(slices.Repeat([]int{200}, 31), 201), statuses)
	assert.Contains(t, s.expect(200, "GET", submissions, ""), `"total":1,`)
}

// The secret is rare trigrams, so that a search index would give it away too.
const (
	secret       = "qzj7xkv9wqf"
	secretReport = `{"kind":"friction","summary":"` + secret + `","category":"` + secret + `","context":{"origin":"` + secret + `"},"details":"` + secret + `"}`
)

func (s server) filesHoldSecret() bool {
	files, err := filepath.Glob(filepath.Join(s.Data, "frontdesk.db*"))
	require.NoError(s.t, err)
	return slices.ContainsFunc(files, func(name string) bool {
		content, err := os.ReadFile(name)
		require.NoError(s.t, err)
		return bytes.Contains(content, []byte(secret[:5])) || bytes.Contains(content, []byte(secret[5:]))
	})
}

func (s server) fill(reports, bytesEach int) {
	var all sync.WaitGroup
	for client := range 16 {
		all.Go(func() {
			for n := client; n < reports; n += 16 {
				status, _ := s.call("POST", submissions, fmt.Sprintf(`{"n":%d,"text":"%s"}`, n, strings.Repeat("a", bytesEach)))
				assert.Equal(s.t, 201, status)
			}
		})
	}
	all.Wait()
}

func TestRedactionErasesTheTextFromTheFiles(t *testing.T) {
	s := start(t)
	s.expect(201, "POST", submissions, secretReport)
	s.fill(1500, 10) // enough for the index to have taken the secret in
	s.expect(200, "PATCH", submissions+"/1", "{}")
	require.Contains(t, s.expect(200, "GET", submissions+"?q="+secret, ""), `"total":1,`)
	require.True(t, s.filesHoldSecret())
	s.expect(200, "DELETE", submissions+"/1", "")
	assert.False(t, s.filesHoldSecret())
	assert.Contains(t, s.expect(200, "GET", submissions+"?q="+secret, ""), `"total":0,`)
}

func TestAStalledExportHoldsUpNeitherWritesNorErasure(t *testing.T) {
	s := start(t)
	s.fill(48, 512<<10) // more than the sockets buffer
	s.expect(201, "POST", submissions, secretReport)
	request, err := http.NewRequest(http.MethodGet, s.URL+"/api/v1/export", nil)
	require.NoError(t, err)
	request.Header.Set("X-Api-Key", adminKey)
	stalled, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer stalled.Body.Close()

	s.expect(201, "POST", submissions, `{"summary":"meanwhile"}`)
	s.expect(200, "DELETE", submissions+"/49", "")
	assert.False(t, s.filesHoldSecret())
	assert.Contains(t, s.expect(200, "GET", "/api/v1/stats", ""), `"total":50,`)

	export, err := io.ReadAll(stalled.Body)
	require.NoError(t, err)
	assert.True(t, bytes.Contains(export, []byte(`"count":49,`)) && bytes.Contains(export, []byte(secret)), "the export is one snapshot")
}
