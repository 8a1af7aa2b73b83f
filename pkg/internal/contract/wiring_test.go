package contract_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/internal/tree"
	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/wire"
)

func TestReleasedRefreshAndConditions(t *testing.T) {
	wirings := map[string][]byte{}
	pairs(t, "released-wiring-2.txtar", func(t *testing.T, source, wired []byte) {
		expectWiringKeeps(t, wired, string(wired))
		expectWiringKeeps(t, source, withTodaysTimeouts(wired))
		wirings[strings.ReplaceAll(t.Name(), "/", "-")+".yaml"] = wired
	})
	for name, findings := range testkit.Lint(t, wirings) {
		t.Errorf("%s: %s", name, strings.Join(findings, "\n"))
	}
}

// TestWiredPublicTemplatesLoseNoTasks holds the tally in docs/figures.md.
func TestWiredPublicTemplatesLoseNoTasks(t *testing.T) {
	t.Parallel()
	rehearsed := 0
	for name, source := range testkit.PublicTemplates(t) {
		result, err := wire.Add(source)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var wired []string
		for _, note := range result.Notes {
			if strings.HasPrefix(note.Message, "wired") {
				wired = append(wired, note.Service)
			}
		}
		if wired == nil {
			continue
		}
		for _, protected := range [][]byte{result.Text, withMacro(source)} {
			report, err := rehearse.Run(protected, rehearse.Options{})
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			for _, service := range report.Services {
				if slices.Contains(wired, service.LogicalID) {
					rehearsed++
					expectNoLoss(t, name, report, service)
				}
			}
		}
	}
	if rehearsed != 2*19 {
		t.Errorf("%d wired services were rehearsed", rehearsed)
	}
}

// withMacro lists the macro after any others.
func withMacro(source []byte) []byte {
	root := testkit.Value(string(source))
	transforms := append(root.Get("Transform").Texts(), "Headcount")
	return root.With("Transform", tree.Strings(transforms...)).JSON()
}

func expectNoLoss(t *testing.T, name string, report *rehearse.Report, service rehearse.Service) {
	t.Helper()
	for row, step := range report.Steps {
		for column, wiring := range report.Wirings {
			cell := service.Cells[row][column]
			failed := cell.Problem != "" && !strings.Contains(cell.Problem, "a handoff cannot give an initial count of 0")
			shrinksAsWritten := column == 0 && cell.Shrunk
			if cell.Lost || shrinksAsWritten || failed {
				t.Errorf("%s, %s, %s, %s: %+v", name, service.LogicalID, step, wiring, cell)
			}
		}
	}
}
