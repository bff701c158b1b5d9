package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

const (
	modulePath = "github.com/frontdesk/frontdesk"
	checkout   = "../../.."
)

// toolchain runs programs with settings of its own.
type toolchain struct {
	t   *testing.T
	env []string
}

func (c toolchain) with(env ...string) toolchain {
	return toolchain{c.t, append(c.env[:len(c.env):len(c.env)], env...)}
}

func (c toolchain) run(dir, program string, args ...string) string {
	c.t.Helper()
	command := exec.Command(program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), c.env...)
	var problems strings.Builder
	command.Stderr = &problems
	output, err := command.Output()
	require.NoError(c.t, err, "%s %s: %s", program, strings.Join(args, " "), &problems)
	return strings.TrimSpace(string(output))
}

// portable builds with no cgo. -trimpath lets the build cache serve any module cache,
// and leaving out optimisation and debugging data saves a third of the time.
func portable(t *testing.T) toolchain {
	return toolchain{t, []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath -modcacherw -buildvcs=false '-gcflags=all=-N -l -dwarf=false' -ldflags=-w"}}
}

// source is one way to get a version of the module.
type source struct {
	version string
	env     []string
}

// publish releases the working tree as a git tag and as a module zip. The settings
// that it returns use a new module cache, and reach nothing but this machine's files.
func publish(t *testing.T) map[string]source {
	tools, dir := portable(t), t.TempDir()
	repository, proxy := filepath.Join(dir, "repository"), filepath.Join(dir, "proxy")
	for name := range strings.Lines(tools.run(checkout, "git", "ls-files", "--cached", "--others", "--exclude-standard")) {
		name = strings.TrimSpace(name)
		if content, err := os.ReadFile(filepath.Join(checkout, name)); err == nil { // unless it was deleted
			write(t, filepath.Join(repository, name), string(content))
		}
	}

	const zipped, tagged = "v0.1.1", "v0.1.0"
	var archive strings.Builder
	require.NoError(t, zip.CreateFromDir(&archive, module.Version{Path: modulePath, Version: zipped}, repository))
	for name, content := range map[string]string{
		"list": zipped, zipped + ".zip": archive.String(), zipped + ".info": `{"Version":"` + zipped + `"}`, zipped + ".mod": read(t, "go.mod"),
	} {
		write(t, filepath.Join(proxy, modulePath, "@v", name), content)
	}
	for _, args := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-qm", "Release"}, {"tag", tagged}} {
		tools.run(repository, "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	}

	tools.run(checkout, "go", "mod", "download")
	downloaded := "file://" + filepath.Join(tools.run(checkout, "go", "env", "GOMODCACHE"), "cache", "download")
	offline := []string{"GOMODCACHE=" + filepath.Join(dir, "modules"), "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file"}
	return map[string]source{
		"a module zip": {zipped, append([]string{"GOPROXY=file://" + proxy + "," + downloaded}, offline...)},
		"a git URL": {tagged, append([]string{
			"GOPROXY=" + downloaded, "GONOPROXY=" + modulePath,
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + modulePath,
		}, offline...)},
	}
}

func write(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(filepath.Join(checkout, name))
	require.NoError(t, err)
	return string(content)
}
