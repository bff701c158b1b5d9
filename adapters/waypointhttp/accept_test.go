package waypointhttp

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A client gets only a transport that it named, and several Accept lines count as one.
func FuzzAccept(f *testing.F) {
	f.Add("text/event-stream;q=0.5", "application/json;q=NaN")
	f.Add("*/*", `TEXT/PLAIN; q="1", application/x-ndjson;q=`)
	f.Fuzz(func(t *testing.T, first, second string) {
		picked, streams := pickTransport([]string{first, second})
		joined, _ := pickTransport([]string{first + ", " + second})
		require.Equal(t, picked.contentType, joined.contentType)
		require.Equal(t, streams, picked.encode != nil)
		require.Contains(t, strings.ToLower(first+","+second), picked.contentType)
	})
}
