package harness

import (
	"os"
	"testing"
)

// Missing skips a test for want of a program. In CI, where all are installed, it fails it.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}
