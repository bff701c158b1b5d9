package install

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/porttest"
)

func TestAStrangerInstallsItAndFollowsTheREADME(t *testing.T) {
	snippet := regexp.MustCompile("(?s)```go\n(package main.*?)```").FindStringSubmatch(read(t, "README.md"))
	require.NotNil(t, snippet)
	for name, source := range publish(t) {
		t.Run(name, func(t *testing.T) {
			dir, addr := t.TempDir(), freeAddress(t)
			tools := portable(t).with(source.env...).with("GOBIN="+dir, "FRONTDESK_DATA="+filepath.Join(dir, "data"))
			tools.run(dir, "go", "install", modulePath+"/cmd/frontdesk@"+source.version)
			tools.run(dir, "go", "mod", "init", "example.com/shop")
			tools.run(dir, "go", "get", modulePath+"@"+source.version)
			write(t, filepath.Join(dir, "main.go"), strings.ReplaceAll(snippet[1], "127.0.0.1:8080", addr))
			tools.run(dir, "go", "get", ".")
			tools.run(dir, "go", "build", "-o", "shop", ".")

			approval := startShop(t, dir, addr)
			frontdesk, ask := filepath.Join(dir, "frontdesk"), []string{"call", "http://" + addr, "refund", `{"order":"A-17","cents":4200}`}
			task := regexp.MustCompile(`task_[\w-]{12}`).FindString(tools.run(dir, frontdesk, append(ask, "--no-wait")...))
			tools.run(dir, "sh", "-c", strings.Replace(approval, "/TASK/", "/"+task+"/", 1))

			ended := tools.run(dir, frontdesk, append(ask, "--task", task)...)
			assert.Regexp(t, `"state":\s*"completed"`, ended)
			receipt := regexp.MustCompile(`rcpt_[\w-]{12}`).FindString(ended)
			assert.Contains(t, tools.run(dir, frontdesk, "verify", "http://"+addr+"/receipts/"+receipt), "agentline.refund")
		})
	}
}

func freeAddress(t *testing.T) string {
	port, err := porttest.Free()
	require.NoError(t, err)
	return "127.0.0.1:" + port
}

// startShop runs the README's program, and returns the command that it says to approve with.
func startShop(t *testing.T, dir, addr string) string {
	shop := exec.CommandContext(t.Context(), filepath.Join(dir, "shop"))
	shop.Dir = dir
	log, err := shop.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, shop.Start())
	t.Cleanup(func() { _ = shop.Wait() })

	first, err := bufio.NewReader(log).ReadString('\n')
	require.NoError(t, err)
	_, approval, found := strings.Cut(first, "approve with: ")
	require.True(t, found, first)
	require.Eventually(t, func() bool {
		response, err := http.Get("http://" + addr + "/.well-known/dmi.json")
		return err == nil && response.Body.Close() == nil
	}, time.Minute, 10*time.Millisecond)
	return approval
}

func TestItBuildsWithoutCgoOnEverySystem(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		portable(t).with("GOOS="+system).run(checkout, "go", "build", "-o", os.DevNull, "./...")
	}
}

func TestAFeedbackOnlyProgramLinksNothingElse(t *testing.T) {
	linked := portable(t).run(checkout, "go", "list", "-deps", "./examples/feedback", "./adapters/feedbackowner", "./adapters/probes")
	assert.Contains(t, linked, modulePath+"/feedback\n")
	for _, other := range []string{"oauth", "waypoint", "pgx", "agentline"} {
		assert.NotContains(t, linked, other)
	}
}

func TestTheRootLinksNoDatabaseOrTestCode(t *testing.T) {
	assert.NotRegexp(t, `sqlite|pgx|testify|(?m)^testing$`, portable(t).run(checkout, "go", "list", "-deps", "."))
}
