package line

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/agentline"
	"github.com/frontdesk/frontdesk/internal/contracttest"
	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const message = `{"name":"leave_message","arguments":{"text":"Hello"}}`

func meeting() string {
	start := time.Now().AddDate(0, 0, 7).Format(time.RFC3339)
	return fmt.Sprintf(`{"name":"propose_meeting","arguments":{"start":%q,"durationMin":30,"topic":"Plans"}}`, start)
}

func rpc(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

type toolAnswer struct {
	Result struct {
		StructuredContent struct {
			TaskID, State string
			Receipts      []string
		}
	}
}

// curl posts body with no header of its own, and holds the answer to one of the contract's schemas.
func curl[T any](t *testing.T, url, body, schema string) (answer T) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "curl", "--disable", "--silent", "--fail", "--noproxy", "*", url, "-d", body).Output()
	require.NoError(t, err)
	contracttest.CheckLine(t, "/components/schemas/"+schema, output)
	require.NoError(t, json.Unmarshal(output, &answer, json.MatchCaseInsensitiveNames(true)), "%s", output)
	return answer
}

func TestAnAgentCallsTheOwnerDecidesAndTheReceiptsVerify(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		harness.Missing(t, "curl is not installed")
	}
	server := harness.Start(t, harness.Options{})
	call := func(params string) string {
		return curl[toolAnswer](t, server.URL+"/agentline/mcp", rpc("tools/call", params), "McpToolsCallResult").Result.StructuredContent.TaskID
	}
	state := func(id string) string {
		return curl[struct {
			Result struct{ Status struct{ State string } }
		}](t, server.URL+"/agentline/a2a", rpc("tasks/get", `{"id":"`+id+`"}`), "A2aTaskResult").Result.Status.State
	}

	left, proposed, undecided := call(message), call(meeting()), call(meeting())
	assert.Equal(t, "input-required", state(proposed))
	approved := harness.Decode[agentline.Task](t, server.Owner("POST", "/tasks/"+proposed+"/approve", ""))
	assert.Equal(t, "completed", state(proposed))

	server.Kill()
	server.Restart()
	assert.Equal(t, []string{"completed", "completed", "input-required"}, []string{state(left), state(proposed), state(undecided)})
	assert.Contains(t, string(server.Owner("GET", "/messages", "").Body), `"text":"Hello"`)
	assert.Contains(t, string(server.Owner("GET", "/meetings", "").Body), proposed)
	clash := harness.Decode[agentline.Task](t, server.Owner("POST", "/tasks/"+undecided+"/approve", ""))
	assert.Equal(t, "the owner is not free at that time", clash.Reason)

	status, output := verify(t, server.URL+"/receipts/"+approved.Receipts[1])
	assert.Zero(t, status, output)

	chain := server.Owner("GET", "/receipts", "").Body
	keys := save(t, server.Do("GET", "/.well-known/playbakk/receipt-key.json", "").Body)
	server.Stop() // the rest needs only bytes and a public key
	receipts := slices.Collect(bytes.Lines(chain))
	require.Len(t, receipts, 6)

	status, output = verify(t, "--jwks", keys, save(t, chain))
	assert.Zero(t, status, output)

	status, output = verify(t, "--jwks", keys, save(t, bytes.Replace(chain, []byte(`"Plans"`), []byte(`"Plant"`), 1)))
	assert.Equal(t, 1, status, output)
	assert.Contains(t, output, "receipt 2 ")

	status, output = verify(t, "--jwks", keys, save(t, bytes.Join(slices.Delete(receipts, 2, 3), nil)))
	assert.Equal(t, 1, status, output)
	assert.Contains(t, output, "receipt 3 ")
}

func verify(t *testing.T, args ...string) (status int, output string) {
	command := harness.Command(t, append([]string{"verify"}, args...)...)
	printed, err := command.CombinedOutput()
	require.NotNil(t, command.ProcessState, "%v", err)
	return command.ProcessState.ExitCode(), string(printed)
}

func save(t *testing.T, content []byte) (path string) {
	path = filepath.Join(t.TempDir(), "saved")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}
