// Package tables lays out the results of plan and audit as reports.
package tables

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/headcount/headcount/internal/sealed"
	"github.com/headcount/headcount/pkg/plan"
	"github.com/headcount/headcount/pkg/report"
)

// Plan returns the report on a plan.
func Plan(p plan.Plan) report.Report {
	r := report.Report{
		Heading:  fmt.Sprintf("Stack %s in %s", p.Stack, p.Region),
		Columns:  []string{"Service", "Action", "Live", "After", "Why"},
		AllClear: "No running service loses tasks by accident",
	}
	if p.NewStack {
		r.Heading += " does not exist yet"
	}
	addFindings := func(subject string, findings []plan.Finding) {
		for _, f := range findings {
			r.Findings = append(r.Findings, report.Finding{Subject: subject, Severity: f.Severity, Code: f.Code, Message: f.Message, Accepted: f.Accepted, Summary: f.Summary})
		}
	}
	addFindings("", p.Findings)
	for _, s := range p.Services {
		r.Rows = append(r.Rows, report.Row{
			Cells: []string{cmp.Or(sealed.Get(s), s.Path()), string(s.Action), countText(s.LiveCount, "-"), countText(s.CountAfter, "?"), s.Reason},
			Quiet: s.Action == plan.None && len(s.Findings) == 0,
		})
		addFindings(cmp.Or(sealed.Get(s), s.Path()), s.Findings)
	}
	if len(p.Services) == 0 {
		r.Closing = []string{"No ECS service was found in the stack or in the template."}
	}
	return r
}

func countText(count *int, absent string) string {
	if count == nil {
		return absent
	}
	return strconv.Itoa(*count)
}
