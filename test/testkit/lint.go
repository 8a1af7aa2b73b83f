package testkit

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Lint runs cfn-lint once on all of the templates, and returns each one's findings as
// "rule: message".
func Lint(t *testing.T, templates map[string][]byte) map[string][]string {
	t.Helper()
	lint := exec.Command(Tool(t, "cfn-lint"), "--format", "json", "--region", "us-east-1", "--template")
	lint.Dir = t.TempDir()
	lint.Env = append(os.Environ(), "SAM_CLI_TELEMETRY=0")
	for name, content := range templates {
		if err := os.WriteFile(filepath.Join(lint.Dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		lint.Args = append(lint.Args, name)
	}
	out, exit := lint.Output() // it exits with an error whenever it has findings
	var matches []struct {
		Filename, Message string
		Rule              struct{ ID string }
	}
	if err := json.Unmarshal(out, &matches); err != nil {
		t.Fatalf("cfn-lint: %v: %s", exit, out)
	}
	findings := map[string][]string{}
	for _, match := range matches {
		findings[match.Filename] = append(findings[match.Filename], match.Rule.ID+": "+match.Message)
	}
	return findings
}
