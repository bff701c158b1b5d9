package clients

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/lineclient"
	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

func (l line) command(args ...string) (output string, err error) {
	printed, err := harness.Command(l.t, args...).CombinedOutput()
	return string(printed), err
}

func (l line) succeed(args ...string) string {
	output, err := l.command(args...)
	require.NoError(l.t, err, output)
	return output
}

func (l line) save(response harness.Response) (path string) {
	require.Equal(l.t, http.StatusOK, response.Status)
	path = filepath.Join(l.t.TempDir(), "saved")
	require.NoError(l.t, os.WriteFile(path, response.Body, 0o600))
	return path
}

func TestNodeVerifiesTheEvidence(t *testing.T) {
	t.Parallel()
	p := newProject(t, 20)
	p.install(t, "canonicalize@2.1.0")
	script, err := os.ReadFile("testdata/evidence.mjs")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(p.dir, "evidence.mjs"), script, 0o600))

	const awkward = "Zoë <&> \u2028 😀𝄞 \ufb33"
	l := start(t, "--name", awkward)
	call := []string{"call", "--data", t.TempDir(), "--agent-name", awkward, l.URL, "leave_message", `{"text":"` + awkward + ` \u0000\u001f\u007f\"\\"}`}
	for i := range 6 {
		if l.succeed(call...); i == 2 {
			l.succeed("rotate-key", "--data", l.Data)
		}
	}
	assert.Equal(t, "verified 7 receipts under 2 keys\n", p.run(t, "node", "evidence.mjs", l.URL, l.save(l.Owner("GET", "/receipts", "")), awkward))
}

func TestRotatingUnderLoadLosesNoCall(t *testing.T) {
	t.Parallel()
	l := start(t)
	replica := harness.Start(t, harness.Options{Data: l.Data, Args: []string{"--origin", l.URL}})
	client, err := lineclient.Dial(t.Context(), l.URL, lineclient.Config{})
	require.NoError(t, err)

	var calls atomic.Int64
	var done atomic.Bool
	var callers sync.WaitGroup
	for _, call := range []func(){
		func() {
			_, err := client.Call(t.Context(), "leave_message", map[string]string{"text": "Hello"})
			assert.NoError(t, err)
		},
		func() {
			answer, err := replica.Try("POST", mcpPath, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+message+`}`)
			assert.NoError(t, err)
			assert.Contains(t, string(answer.Body), `"completed"`)
		},
	} {
		callers.Go(func() {
			for last := false; !last; calls.Add(1) {
				last = done.Load()
				call()
			}
		})
	}
	for range 2 {
		output, err := l.command("rotate-key", "--data", l.Data)
		assert.NoError(t, err, output)
	}
	done.Store(true)
	callers.Wait()

	checkpoint, export := l.save(replica.Do("GET", "/receipts/checkpoint", "")), l.save(l.Owner("GET", "/receipts", ""))
	output := l.succeed("verify", "--data", l.Data, "--checkpoint", checkpoint, export)
	assert.Contains(t, output, fmt.Sprintf("Intact: %d receipts", calls.Load()+2))
	assert.Contains(t, output, "Complete as of")
}

func TestALineThatLostItsKeySaysSoAndCanCarryOn(t *testing.T) {
	t.Parallel()
	l := start(t)
	call := []string{"call", "--data", t.TempDir(), l.URL, "leave_message", `{"text":"Hello"}`}
	l.succeed(call...)
	l.Stop()
	require.NoError(t, os.Remove(filepath.Join(l.Data, "key.pem")))
	output, err := l.command("serve", "--addr", "127.0.0.1:0", "--data", l.Data)
	assert.Error(t, err)
	assert.Contains(t, output, "rotate-key --lost")

	l.succeed("rotate-key", "--data", l.Data, "--lost")
	l.Restart()
	for _, args := range [][]string{call, {"verify", "--jwks", l.URL, l.save(l.Owner("GET", "/receipts", ""))}} {
		output, err = l.command(args...)
		assert.Error(t, err)
		assert.Contains(t, output, "has a break")
	}
}
