package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// onTerminal returns what use shows on a pseudo-terminal, which must be little.
func onTerminal(t *testing.T, use func(terminal *os.File)) string {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	defer screen.Close()
	require.NoError(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	use(terminal)
	require.NoError(t, terminal.Close())
	shown, _ := io.ReadAll(screen) // it ends in EIO
	return string(shown)
}

func TestImportShowsProgressOnATerminal(t *testing.T) {
	useEmptyInbox(t)
	for _, letter := range []string{"a", "b", "c"} {
		runFeedback(t, 0, `{"text":"`+strings.Repeat(letter, 1500<<10)+`"}`, "submit", "--stdin")
	}
	export := strings.TrimSuffix(runFeedback(t, 0, "", "export"), "3 exported\n")

	useEmptyInbox(t)
	shown := onTerminal(t, func(terminal *os.File) {
		assert.Zero(t, run(t.Context(), []string{"feedback", "import"}, streams{strings.NewReader(export), terminal, terminal}))
	})
	lines := strings.Split(shown, "\r\x1b[K") // each replaces the one before
	require.GreaterOrEqual(t, len(lines), 4, shown)
	assert.Equal(t, "checking the export", lines[0])
	assert.Regexp(t, `^[12] of 3 records sent$`, lines[len(lines)-3])
	assert.Equal(t, "3 of 3 records sent", lines[len(lines)-2])
	assert.Contains(t, lines[len(lines)-1], "3 imported, 0 skipped")
}
