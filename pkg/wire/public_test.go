package wire_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headcount/headcount/pkg/internal/template"
	"github.com/headcount/headcount/pkg/internal/testkit"
	"github.com/headcount/headcount/pkg/rehearse"
	"github.com/headcount/headcount/pkg/wire"
)

// TestPublicTemplates holds the tally in docs/figures.md.
func TestPublicTemplates(t *testing.T) {
	t.Parallel()
	tally := map[string]int{}
	for name, source := range testkit.PublicTemplates(t) {
		tally["templates"]++
		checkWiring(t, source)
		if _, err := byMacro(source); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		result, _ := wire.Add(source)
		wired, _ := template.Parse(result.Text)
		if _, err := wired.Waves(); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var services []string
		for _, note := range result.Notes {
			outcome := strings.Join(strings.Fields(note.Message)[:3], " ")
			if tally[outcome]++; strings.HasPrefix(outcome, "wired") {
				services = append(services, note.Service)
			}
		}
		if services != nil {
			tally["templates wired"]++
			tally["wired services rehearsed"] += rehearseWired(t, name, result.Text, services)
		}
	}
	want := map[string]int{
		"templates": 45, "templates wired": 20, "wired by attribute": 19, "wired by handoff": 3, "wired services rehearsed": 19,
		"left alone: no": 31, "left alone: CODE_DEPLOY": 5, "left alone: it": 1,
	}
	if diff := cmp.Diff(want, tally); diff != "" {
		t.Error(diff)
	}
}

func rehearseWired(t *testing.T, name string, wired []byte, services []string) (rehearsed int) {
	report, err := rehearse.Run(wired, rehearse.Options{})
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for _, service := range report.Services {
		if !slices.Contains(services, service.LogicalID) {
			continue
		}
		rehearsed++
		for row, step := range report.Steps {
			for column, wiring := range report.Wirings {
				cell := service.Cells[row][column]
				excused := wiring == "as written" && step == "stack tags" || // wire sets no Refresh
					strings.Contains(cell.Problem, "a handoff cannot give an initial count of 0")
				if (cell.Lost || cell.Problem != "") && !excused {
					t.Errorf("%s, %s, %s, %s: %+v", name, service.LogicalID, step, wiring, cell)
				}
			}
		}
	}
	return rehearsed
}

func TestWiringGivesCfnLintNothingNew(t *testing.T) {
	t.Parallel()
	before, after := map[string][]byte{}, map[string][]byte{}
	public := testkit.PublicTemplates(t)
	for name, source := range public {
		if wired := testkit.Template(source).Wired(); !bytes.Equal(wired, source) {
			after[name] = wired
		}
	}
	findings := testkit.Lint(t, after)
	for name := range findings {
		before[name] = public[name]
	}
	known := testkit.Lint(t, before)
	for name := range before {
		for _, finding := range findings[name] {
			if i := slices.Index(known[name], finding); i >= 0 {
				known[name] = slices.Delete(known[name], i, i+1)
			} else {
				t.Errorf("%s: %s", name, finding)
			}
		}
	}
}
