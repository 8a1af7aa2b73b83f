package tables

import (
	"slices"
	"strings"

	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
)

// App returns one report on the plans of several stacks, so that they get one verdict and fit one comment.
func App(plans []plan.Plan) report.Report {
	var whole plan.Plan
	for _, p := range plans {
		whole.Services = append(whole.Services, p.Services...)
	}
	summary := Plan(whole)
	r := report.Report{Columns: slices.Concat([]string{"Region", "Stack"}, summary.Columns), AllClear: summary.AllClear}
	for _, p := range plans {
		place := []string{p.Region, p.Stack}
		own := Plan(p)
		for _, row := range own.Rows {
			row.Cells = slices.Concat(place, row.Cells)
			r.Rows = append(r.Rows, row)
		}
		for _, f := range own.Findings {
			f.Subject = strings.TrimSpace(strings.Join(append(place, f.Subject), " "))
			r.Findings = append(r.Findings, f)
		}
	}
	if len(plans) == 0 {
		r.Closing = []string{"No ECS service was found in the app's stacks or templates."}
	}
	return r
}
