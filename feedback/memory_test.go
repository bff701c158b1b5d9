//go:build !race

// The race detector's build allocates more, so these figures do not hold under it.

package feedback_test

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoBodyCostsMoreThanThirtyTimesItsSize(t *testing.T) {
	for shape, body := range largeBodies(1 << 20) {
		r := newRig(t)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got, err := r.Submit(t.Context(), body)
		require.NoError(t, err, shape)
		got.Submission.AppendJSON(nil)
		runtime.ReadMemStats(&after)
		assert.Less(t, float64(after.TotalAlloc-before.TotalAlloc)/float64(len(body)), 29.0, "%s: all that was allocated, garbage too", shape)
	}
}
