package main

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/frontdesk/frontdesk/internal/porttest"
)

const (
	module      = "github.com/frontdesk/frontdesk"
	feedbackKey = "a-key-for-this-benchmark-only"
)

// workshop builds and runs servers in a scratch folder.
type workshop struct {
	dir     string
	running []*process
}

type process struct {
	*exec.Cmd
	addr, data string
}

func (w *workshop) build() error {
	// Each is built in its own module, whose go.sum covers it.
	for dir, program := range map[string]string{"../..": "/cmd/frontdesk", ".": "/internal/e2e/bench/stock"} {
		if output, err := exec.Command("go", "build", "-C", dir, "-o", w.dir, module+program).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	return nil
}

// frontdesk starts the command with its default settings, but for the rate limits.
func (w *workshop) frontdesk(data string, flags ...string) (*process, error) {
	return w.start(data, "frontdesk", append([]string{"serve", "--agent-rate=0", "--public-rate=0"}, flags...)...)
}

func (w *workshop) stock(data, synchronous string) (*process, error) {
	return w.start(data, "stock", "--synchronous="+synchronous)
}

// start makes a new folder if data is empty.
func (w *workshop) start(data, program string, args ...string) (p *process, err error) {
	if data == "" {
		if data, err = os.MkdirTemp(w.dir, "data-"); err != nil {
			return nil, err
		}
	}
	port, err := porttest.Free()
	if err != nil {
		return nil, err
	}
	p = &process{addr: "127.0.0.1:" + port, data: data}
	p.Cmd = exec.Command(filepath.Join(w.dir, program), append(args, "--addr="+p.addr, "--data="+data)...)
	p.Env, p.Stderr = append(os.Environ(), "FRONTDESK_FEEDBACK_KEY="+feedbackKey), os.Stderr
	if err := p.Start(); err != nil {
		return nil, err
	}
	w.running = append(w.running, p)

	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err = p.fetch(http.MethodGet, "/ready", nil); err == nil {
			break
		}
	}
	return p, err
}

func (w *workshop) stopAll() {
	for _, p := range w.running {
		_ = p.Process.Kill()
		_ = p.Wait()
		_ = os.RemoveAll(p.data)
	}
	w.running = nil
}

// peakMemory is the most that the process has had resident, in MB. It needs Linux.
func (p *process) peakMemory() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes int
	_, err = fmt.Sscan(string(rest), &kibibytes)
	return kibibytes * 1024 / 1e6, err
}
