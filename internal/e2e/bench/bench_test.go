package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// TestEveryReplyIsRight runs the benchmark too briefly to time anything, for its checks:
// among them, that frontdesk and plain SQL answer every query alike.
func TestEveryReplyIsRight(t *testing.T) {
	t.Chdir("..")
	b := bench{rounds: 1, length: 300 * time.Millisecond, rows: 3000, seed: 1}
	require.NoError(t, b.run([]string{"calls", "submissions", "reads", "discovery", "wide"}))
}
