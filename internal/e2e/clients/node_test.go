package clients

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/contracttest"
	"github.com/frontdesk/frontdesk/internal/e2e/harness"
)

const conformanceSuite = "@modelcontextprotocol/conformance@0.2.0-alpha.12"

// project is a temporary folder in which Node and npm run.
type project struct {
	dir, bin string
}

// newProject uses the Node that FRONTDESK_NODE names, or else the one on PATH.
func newProject(t *testing.T, oldestMajor int) project {
	node, err := exec.LookPath(cmp.Or(os.Getenv("FRONTDESK_NODE"), "node"))
	var major int
	if err == nil {
		version, _ := exec.Command(node, "--version").Output()
		_, err = fmt.Sscanf(string(version), "v%d", &major)
	}
	if err != nil || major < oldestMajor {
		harness.Missing(t, fmt.Sprintf("this needs Node %d or later, on PATH or named by FRONTDESK_NODE", oldestMajor))
	}
	return project{dir: t.TempDir(), bin: filepath.Dir(node)}
}

// run runs a program, found beside Node, through env so that its own children find that Node too.
func (p project) run(t *testing.T, words ...string) string {
	t.Helper()
	path := "PATH=" + p.bin + string(os.PathListSeparator) + os.Getenv("PATH")
	command := exec.CommandContext(t.Context(), "env", append([]string{path}, words...)...)
	command.Dir = p.dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func (p project) install(t *testing.T, packages ...string) {
	p.run(t, append([]string{"npm", "install", "--prefix", ".", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--prefer-offline"}, packages...)...)
}

func TestMCPConformance(t *testing.T) {
	t.Parallel()
	p := newProject(t, 22)
	p.install(t, conformanceSuite)
	l := start(t)
	const suite = "node_modules/.bin/conformance"
	expected, err := filepath.Abs("testdata/expected-failures.yml")
	require.NoError(t, err)

	for version, scenarios := range map[string]string{
		"2025-11-25": "server-initialize ping tools-list dns-rebinding-protection",
		"2026-07-28": "tools-list server-stateless http-header-validation caching dns-rebinding-protection",
	} {
		for scenario := range strings.FieldsSeq(scenarios) {
			t.Run(version+"/"+scenario, func(t *testing.T) {
				t.Log(p.run(t, suite, "server", "--url", l.URL+mcpPath, "--scenario", scenario, "--spec-version", version, "--expected-failures", expected))
			})
		}
	}
	t.Run("metadata", func(t *testing.T) {
		t.Log(p.run(t, suite, "authorization", "--url", l.URL, "--scenario", "authorization-server-metadata-endpoint"))
	})
}

func TestTheJavaScriptSDKs(t *testing.T) {
	t.Parallel()
	scripts := contracttest.Path(t, "clients")
	p := newProject(t, 20)
	require.NoError(t, os.CopyFS(p.dir, os.DirFS(scripts)))
	p.install(t)
	open, closed := start(t), start(t, "--require-auth")
	_, token := closed.signIn()
	for _, script := range []string{"mcp-client.mjs", "a2a-client.mjs"} {
		assert.Contains(t, p.run(t, "node", script, open.URL), "PASS")
		assert.Contains(t, p.run(t, "LINE_TOKEN="+token.AccessToken, "node", script, closed.URL), "PASS")
	}
}
