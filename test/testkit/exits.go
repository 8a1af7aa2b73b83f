package testkit

import (
	"errors"
	"os/exec"
	"testing"
)

// Exits runs a command that must end with a status, and returns all that it printed.
func Exits(t testing.TB, status int, command *exec.Cmd) string {
	t.Helper()
	printed, err := command.CombinedOutput()
	_, hasRun := errors.AsType[*exec.ExitError](err)
	if err != nil && !hasRun {
		t.Fatal(err)
	}
	if got := command.ProcessState.ExitCode(); got != status {
		t.Fatalf("%s\nended with %d, want %d:\n%s", command, got, status, printed)
	}
	return string(printed)
}
