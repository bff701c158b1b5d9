//go:build !linux

package pgtest

import (
	"os/exec"
	"testing"
)

func confine(testing.TB, *exec.Cmd) {}
