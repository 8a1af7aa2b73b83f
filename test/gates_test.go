package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// recipe returns the first block of code under a heading of the manual.
func recipe(t *testing.T, page, heading string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)\n#+ " + regexp.QuoteMeta(heading) + "\n.*?```\\w+\n(.*?)```")
	match := block.FindSubmatch(must(os.ReadFile(filepath.Join("..", page))))
	if match == nil {
		t.Fatalf("%s has no code under %q", page, heading)
	}
	return string(match[1])
}

func writeFile(t testing.TB, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWorkflowInTheManualPassesActionlint(t *testing.T) {
	t.Parallel()
	workflow := writeFile(t, t.TempDir(), "plan.yml", recipe(t, "docs/plan.md", "GitHub Actions"))
	run(t, exec.Command(tool(t, "actionlint"), workflow))
}
