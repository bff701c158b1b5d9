// Package harness runs the built frontdesk command for tests. Start with [Start].
package harness

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/frontdesk/frontdesk/internal/porttest"
)

const patience = time.Minute

// Options adjusts a [Server]. The zero value is a fresh line with no rate limits.
type Options struct {
	Args []string // more flags for serve
	Env  []string // more NAME=value settings, which win over the harness's own

	Data       string // empty is a new folder; replicas share one
	OwnerToken string // empty is a random one
}

// Server is one `frontdesk serve` on a loopback port.
type Server struct {
	URL        string // where it listens, which is its origin unless Args name another
	Data       string
	OwnerToken string

	t       testing.TB
	options Options
	addr    string
	log     string
	client  *http.Client
	process *exec.Cmd
	exited  chan struct{}
}

// Start returns a server that is ready. It is killed when the test ends, and its
// output is shown if the test failed.
func Start(t testing.TB, options Options) *Server {
	t.Helper()
	dir := t.TempDir()
	Binary(t) // before a port is picked, so that it is not left free for long
	port, err := porttest.Free()
	require.NoError(t, err)
	addr := "127.0.0.1:" + port
	s := &Server{
		URL: "http://" + addr, Data: cmp.Or(options.Data, filepath.Join(dir, "data")), OwnerToken: cmp.Or(options.OwnerToken, rand.Text()+rand.Text()),
		t: t, options: options, addr: addr, log: filepath.Join(dir, "output"),
		client: &http.Client{
			Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: patience,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	t.Cleanup(func() {
		s.Kill()
		if t.Failed() {
			logs := s.Logs()
			t.Logf("the end of the output of %s:\n%s", s.URL, logs[max(0, len(logs)-4000):])
		}
	})
	s.Restart()
	return s
}

// Restart stops the server if it is running, and starts it on the same port and data.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	output, err := os.OpenFile(s.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(s.t, err)
	defer output.Close()

	process := Command(s.t, append([]string{"serve", "--addr", s.addr, "--data", s.Data}, s.options.Args...)...)
	process.Env = append(process.Env, "FRONTDESK_OWNER_TOKEN="+s.OwnerToken, "FRONTDESK_AGENT_RATE=0", "FRONTDESK_PUBLIC_RATE=0")
	process.Env = append(process.Env, s.options.Env...)
	process.Stdout, process.Stderr = output, output
	require.NoError(s.t, process.Start())
	exited := make(chan struct{})
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // Stop reads the exit code
		close(exited)
	}()

	for deadline := time.After(patience); !s.ready(); {
		select {
		case <-exited:
			s.t.Fatal("the server exited before it was ready")
		case <-deadline:
			s.t.Fatal("the server did not become ready")
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *Server) ready() bool {
	response, err := s.client.Get(s.URL + "/ready")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// Stop sends SIGTERM, and requires a clean exit. It does nothing to a stopped server.
func (s *Server) Stop() {
	s.t.Helper()
	if state := s.end(syscall.SIGTERM); state != nil {
		require.True(s.t, state.Success(), "the server ended with %s", state)
	}
}

// Kill is kill -9. It returns once the process is gone.
func (s *Server) Kill() { s.end(syscall.SIGKILL) }

func (s *Server) end(signal os.Signal) *os.ProcessState {
	process := s.process
	if process == nil {
		return nil
	}
	s.process = nil
	s.client.CloseIdleConnections()
	_ = process.Process.Signal(signal) // fails only if it has exited already
	select {
	case <-s.exited:
	case <-time.After(patience):
		_ = process.Process.Kill()
		<-s.exited
	}
	return process.ProcessState
}

// PID is the running process's id.
func (s *Server) PID() int { return s.process.Process.Pid }

// Logs returns all that the server has printed, across restarts.
func (s *Server) Logs() string {
	logs, err := os.ReadFile(s.log)
	require.NoError(s.t, err)
	return string(logs)
}
