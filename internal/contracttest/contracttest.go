// Package contracttest finds the protocols' own contracts and fixtures for the
// tests that check against them. They are other projects' work and are not kept
// in this repository.
package contracttest

import (
	"os"
	"path/filepath"
	"testing"
)

const folderVariable = "FRONTDESK_CONTRACTS"

// Path returns the path of a file such as "spec/dmi.openapi.yaml" in the folder
// that FRONTDESK_CONTRACTS names. It skips the test when that is unset.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv(folderVariable)
	if dir == "" {
		t.Skip(folderVariable + " does not name a folder with the protocols' contracts")
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Read returns the content of the file that [Path] finds.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
