package contract_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/test/testkit"
)

const readmeExample = "template/unwired-service.yaml"

func rehearsed(t *testing.T, template []byte) *rehearse.Report {
	t.Helper()
	report, err := rehearse.Run(template, rehearse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestReadmeShowsARealRehearsal(t *testing.T) {
	readme := string(testkit.Read(t, "README.md"))
	report := rehearsed(t, testkit.Read(t, readmeExample))
	if !strings.Contains(blocks(readme, "sh")[0], "rehearse "+readmeExample) || blocks(readme, "text")[0] != report.String() {
		t.Errorf("the README should show the rehearsal of %s:\n%s", readmeExample, report)
	}
}

func TestReadmeOpensWithOneLineThatProtects(t *testing.T) {
	line := blocks(string(testkit.Read(t, "README.md")), "yaml")[0]
	report := rehearsed(t, append([]byte(line), testkit.Read(t, readmeExample)...))
	if strings.Count(line, "\n") != 1 || report.Services[0].Verdict != rehearse.Keeps {
		t.Errorf("with %s%s", line, report)
	}
}

func TestReadmesResourceFollowsTheThreeRules(t *testing.T) {
	snippet := testkit.Value(blocks(string(testkit.Read(t, "README.md")), "yaml")[1])
	whole := overlay(testkit.Value(string(testkit.Shop.With("Web.LaunchType ="))), snippet)
	results := rehearsed(t, whole.JSON()).Services[0].Results.Column(rehearse.AsWritten)

	const initial, live, minimum = 4, 100, 2
	for step, want := range map[string]int{"create": initial, "new image": live, "service tags": live, "stack tags": live, "failed deploy": live, "replacement": minimum} {
		if diff := cmp.Diff(&want, results.Of(step).Count); diff != "" {
			t.Errorf("%s: %s", step, diff)
		}
	}
}
