package main

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/stretchr/testify/suite"
)

// With this in its environment, the test binary is the program.
const asProgram = "FRONTDESK_TEST_WAYPOINTHOST"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

func TestConformanceOfTheProgram(t *testing.T) {
	t.Parallel()
	suite.Run(t, &conformance{deploy: func(t *testing.T) string {
		program := exec.Command(os.Args[0], "--addr", "127.0.0.1:0")
		program.Env, program.Stderr = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0"), t.Output()
		output, err := program.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, program.Start())
		t.Cleanup(func() {
			require.NoError(t, program.Process.Signal(syscall.SIGTERM))
			require.NoError(t, program.Wait())
		})
		url, err := bufio.NewReader(output).ReadString('\n')
		require.NoError(t, err)
		return strings.TrimSpace(url)
	}})
}
