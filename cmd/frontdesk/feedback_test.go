package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/adapters/feedbackhttp"
	"github.com/frontdesk/frontdesk/feedback"
	"github.com/frontdesk/frontdesk/storage/memory"
)

// useEmptyInbox points the feedback commands at a new server.
func useEmptyInbox(t *testing.T) {
	inbox, err := feedback.New(feedback.Config{Store: memory.New(), AdminKey: "secret"})
	require.NoError(t, err)
	api, err := feedbackhttp.New(feedbackhttp.Config{Inbox: inbox})
	require.NoError(t, err)
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	for name, value := range map[string]string{"AGENT_FEEDBACK_URL": server.URL, "AGENT_FEEDBACK_API_KEY": "secret", "FRONTDESK_FEEDBACK_KEY": "", "FRONTDESK_URL": "", "FRONTDESK_DATA": ""} {
		t.Setenv(name, value)
	}
}

// runFeedback returns standard output, followed by standard error.
func runFeedback(t *testing.T, status int, input string, args ...string) string {
	t.Helper()
	var out, diagnostics strings.Builder
	require.Equal(t, status, run(t.Context(), append([]string{"feedback"}, args...), streams{strings.NewReader(input), &out, &diagnostics}), diagnostics.String())
	return out.String() + diagnostics.String()
}

func TestFeedbackFromReportToVerdict(t *testing.T) {
	useEmptyInbox(t)
	submit := []string{"submit", "--summary", "disk full", "--category", "Dev Tools", "--context", "a=b;c=d"}
	assert.Regexp(t, `^\{"outcome":"new","id":1,"uid":".*"\}\nwarning: /model`, runFeedback(t, 0, "", submit...))
	assert.Contains(t, runFeedback(t, 0, "", submit...), `"outcome":"duplicate"`)
	runFeedback(t, 0, "\uFEFF {\"model\":\"own\",\"n\":1.0}\r\n", "submit", "review", "--stdin", "--model", "flag")
	assert.Regexp(t, `"outcome":"failed","message":"the body is an array`, runFeedback(t, 1, "[]", "submit", "--stdin"))

	assert.Regexp(t, `(?s)"kind":"review".*"model":"own","payload":\{"n":1\.0\}.*"context":\{"a":"b;c=d"\},"payload":\{"category":"dev-tools"\}`, runFeedback(t, 0, "", "list", "--json"))
	assert.Contains(t, runFeedback(t, 0, "", "list", "--limit", "1"), "1 of 2 shown")
	assert.Equal(t, "1 updated, 0 unchanged\nfrontdesk: no such reports: [9]\n", runFeedback(t, 1, "", "done", "1", "9", "--verdict", "fixed"))
	assert.Equal(t, "0 of 0 shown\n", runFeedback(t, 0, "", "list", "disk"))
	assert.Regexp(t, `\n1 .* fixed +friction +- +disk full\n`, runFeedback(t, 0, "", "list", "disk", "--all", "--since", "2020-01-01"))
}

func TestAnAgentsTextCannotDriveTheTerminal(t *testing.T) {
	useEmptyInbox(t)
	const hostile = `\u001b[2J\u009b31m\u202e\u007f\t\udb40\udc41`
	report := `{"kind":"` + hostile + `","key":"` + hostile + `","summary":"a` + hostile + `","project":"` + hostile + `","` + hostile + `":`
	shown := runFeedback(t, 0, report+"1}", "submit", "--stdin") + runFeedback(t, 1, report+"2}", "submit", "--stdin") +
		runFeedback(t, 0, "", "list") + runFeedback(t, 0, "", "list", "--json")
	assert.NotRegexp(t, "[\x1b\u009b\u202e\x7f\t\U000e0041]", shown)
	assert.Contains(t, shown, `"summary":"a`+hostile+`"`, "JSON keeps the value")
}

func TestFeedbackMovesBetweenServers(t *testing.T) {
	useEmptyInbox(t)
	runFeedback(t, 0, "", "submit", "--summary", "one")
	file := filepath.Join(t.TempDir(), "inbox.ndjson")
	assert.Equal(t, "1 exported\n", runFeedback(t, 0, "", "export", file))
	runFeedback(t, 1, "", "export", file, "--kind", " ")
	export, err := os.ReadFile(file)
	require.NoError(t, err)

	useEmptyInbox(t)
	assert.Contains(t, runFeedback(t, 0, "", "import", file), "1 imported, 0 skipped", "the failed export left the file alone")
	assert.Equal(t, "0 imported, 1 skipped\n", runFeedback(t, 0, string(export), "import"))
	assert.Contains(t, runFeedback(t, 1, string(export[:len(export)-20]), "import"), "line 3: the export is cut short")
}

func TestTheLocalKeyGoesToNoOtherServerUnasked(t *testing.T) {
	useEmptyInbox(t)
	t.Setenv("AGENT_FEEDBACK_API_KEY", "")
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	dir := filepath.Join(os.Getenv("XDG_DATA_HOME"), "frontdesk")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, feedbackKeyFile), []byte("secret\n"), 0o600))
	assert.Contains(t, runFeedback(t, 1, "", "list"), "no key for the inbox")
	runFeedback(t, 0, "", "list", "--data", dir)
}

func TestAFolderInTheEnvironmentKeepsItsKeyOnThisMachine(t *testing.T) {
	useEmptyInbox(t)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, feedbackKeyFile), []byte("secret\n"), 0o600))
	t.Setenv("AGENT_FEEDBACK_API_KEY", "")
	t.Setenv("FRONTDESK_DATA", dir)
	runFeedback(t, 0, "", "list")

	const remote = "undialled://old.example" // refused only once a key has been chosen
	assert.Contains(t, runFeedback(t, 1, "", "list", "--url", remote), "no key for the inbox")
	assert.Contains(t, runFeedback(t, 1, "", "list", "--url", remote, "--data", dir), "the inbox's URL must")
}

func TestTheAgentsKeyBelongsToTheAgentsServer(t *testing.T) {
	useEmptyInbox(t)
	other := os.Getenv("AGENT_FEEDBACK_URL")
	useEmptyInbox(t)
	agents := os.Getenv("AGENT_FEEDBACK_URL")
	assert.Contains(t, runFeedback(t, 1, "", "list", "--url", other), "no key for the inbox")
	runFeedback(t, 0, "", "list", "--url", agents+"/")

	t.Setenv("FRONTDESK_FEEDBACK_KEY", "another server's")
	runFeedback(t, 0, "", "list")

	t.Setenv("FRONTDESK_FEEDBACK_KEY", "secret")
	t.Setenv("AGENT_FEEDBACK_API_KEY", "too weak")
	runFeedback(t, 0, "", "export", "--url", agents)
}

func TestATextMayBeginWithAHyphen(t *testing.T) {
	useEmptyInbox(t)
	runFeedback(t, 0, "", "submit", "--summary", "--fast is gone", "--details", "- one\n- two", "--suggested-fix=-q")
	runFeedback(t, 0, "", "done", "1", "--resolution", "--fast is back")
	assert.Regexp(t, `"summary":"--fast is gone".*"details":"- one\\n- two","suggested_fix":"-q".*"resolution":"--fast is back"`, runFeedback(t, 0, "", "list", "--all", "--json"))
	assert.Contains(t, runFeedback(t, 2, "", "submit", "--summary", "--category", "tooling"), "--summary: expected")
	assert.Contains(t, runFeedback(t, 2, "", "submit", "--summary"), "--summary: expected")
}

func TestFlagsFillInAnEmptyReport(t *testing.T) {
	useEmptyInbox(t)
	runFeedback(t, 0, "{ }\n", "submit", "review", "--stdin", "--summary", "kept")
	assert.Regexp(t, `"kind":"review".*"summary":"kept"`, runFeedback(t, 0, "", "list", "--json"))
	runFeedback(t, 0, "{}", "submit", "--stdin")
	assert.Contains(t, runFeedback(t, 1, "null", "submit", "--stdin", "--summary", "s"), "the body is null")
}
