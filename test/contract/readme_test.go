package contract_test

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/test/testkit"
)

func losesTasksAsWritten(t *testing.T, template []byte) bool {
	t.Helper()
	report, err := rehearse.Run(template, rehearse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range report.Services[0].Cells {
		if row[0].Lost || row[0].Dip > 0 || row[0].Problem != "" {
			return true
		}
	}
	return false
}

func TestReadmeShowsTheProblemAndThenTheFix(t *testing.T) {
	const example = "template/unwired-service.yaml"
	readme := string(testkit.Read(t, "README.md"))
	source := testkit.Read(t, example)
	report, err := rehearse.Run(source, rehearse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(blocks(readme, "sh")[0], "rehearse "+example) || blocks(readme, "text")[0] != report.String() {
		t.Errorf("the README should open with the rehearsal of %s:\n%s", example, report)
	}
	fixed := blocks(readme, "yaml")[0] + string(source)
	if !losesTasksAsWritten(t, source) || losesTasksAsWritten(t, []byte(fixed)) {
		t.Errorf("the example should lose tasks, and this should not:\n%s", fixed)
	}
}
