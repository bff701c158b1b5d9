// Package sizetest marks the tests whose inputs are megabytes long.
package sizetest

import "testing"

// Large skips the test under -short.
func Large(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("its inputs are large")
	}
}
