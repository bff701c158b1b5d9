package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/porttest"
)

// Server is a PostgreSQL server.
type Server struct {
	dsn             string
	bin, data, port string
	process         *exec.Cmd
}

// Start runs a server of the test's own, until the test ends. Only a benchmark's
// syncs to disk: what a crashed server wrote survives in the system's cache anyway.
func Start(t testing.TB) *Server {
	t.Helper()
	port, err := porttest.Free()
	require.NoError(t, err)
	s := &Server{bin: binaries(t), port: port}
	s.dsn = "postgres://frontdesk@127.0.0.1:" + s.port + "/postgres?sslmode=disable"

	s.data, err = os.MkdirTemp("", "pgtest") // t.TempDir is closed to another user
	require.NoError(t, err)
	t.Cleanup(func() {
		s.Crash(t)
		assert.NoError(t, os.RemoveAll(s.data))
	})
	output, err := s.command(t, "initdb", "--no-sync", "--auth=trust", "--username=frontdesk", "--encoding=UTF8", "--locale=C").CombinedOutput()
	require.NoError(t, err, "initdb: %s", output)
	s.Resume(t)
	return s
}

// Crash ends a server from [Start] at once, with no checkpoint.
func (s *Server) Crash(t testing.TB) {
	if s.process != nil {
		assert.NoError(t, s.process.Process.Signal(syscall.SIGQUIT))
		_ = s.process.Wait() // its exit status reports the signal
		s.process = nil
	}
}

// Resume starts the server again after [Server.Crash], and waits until it answers.
func (s *Server) Resume(t testing.TB) {
	t.Helper()
	_, timed := t.(*testing.B)
	s.process = s.command(t, "postgres", "-h", "127.0.0.1", "-p", s.port, "-k", "", "--fsync="+strconv.FormatBool(timed))
	require.NoError(t, s.process.Start())
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		conn, err := pgx.Connect(t.Context(), s.dsn)
		require.NoError(c, err)
		require.NoError(c, conn.Close(t.Context()))
	}, time.Minute, 20*time.Millisecond)
}

func (s *Server) command(t testing.TB, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append(args, "-D", s.data)...)
	cmd.Dir = s.data
	confine(t, cmd)
	return cmd
}

// binaries returns the directory of the server's programs, which Debian keeps off the PATH.
func binaries(t testing.TB) string {
	t.Helper()
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path)
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	const reason = "no PostgreSQL: install its server, or set " + variable + " for the tests that need not stop it"
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
	return ""
}
