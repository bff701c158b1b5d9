package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Binary returns the path of the frontdesk command, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	require.NoError(t, err)
	return path
}

// Command is the frontdesk command with args, and with none of the developer's own settings.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.Command(Binary(t), args...)
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "FRONTDESK_") && !strings.HasPrefix(setting, "QLAAS_") {
			command.Env = append(command.Env, setting)
		}
	}
	return command
}

// build keeps one binary per checkout, which go build links again only if it is stale.
var build = sync.OnceValues(func() (string, error) {
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/frontdesk/frontdesk").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "frontdesk-e2e", fmt.Sprintf("%.8x", sha256.Sum256(listed)))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// The test packages run side by side.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(dir, "frontdesk")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/frontdesk")
	command.Dir = strings.TrimSpace(string(listed))
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the command: %w\n%s", err, output)
	}
	return path, nil
})
