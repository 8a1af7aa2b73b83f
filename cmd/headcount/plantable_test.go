package main

import (
	"strings"
	"testing"

	"github.com/headcount/headcount/pkg/plan"
)

func TestColourMarksOnlyTheFindingsLabel(t *testing.T) {
	p := plan.Plan{Services: []plan.Service{{LogicalID: "Web", Findings: []plan.Finding{{Code: "count-reset", Severity: "error"}}}}}
	want := strings.Replace(planTable(p, false), "error count-reset", "\x1b[31merror count-reset\x1b[0m", 1)
	if got := planTable(p, true); got != want || strings.Contains(planTable(p, false), "\x1b") || !strings.Contains(got, "\x1b") {
		t.Errorf("got %q, want %q", got, want)
	}
}
