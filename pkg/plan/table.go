package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headcount/headcount/pkg/forecast/services"
	"github.com/headcount/headcount/pkg/report"
)

const allClear = "No running service loses tasks by accident"

var columns = []string{"Service", "Action", "Live", "After", "Why"}

// Table returns the plan for people to read.
func (p Plan) Table() report.Report {
	r := report.Report{Heading: fmt.Sprintf("Stack %s in %s", p.Stack, p.Region), Columns: columns, AllClear: allClear}
	if p.NewStack {
		r.Heading += " does not exist yet"
	}
	p.addTo(&r)
	if len(p.Services) == 0 {
		r.Closing = []string{"No ECS service was found in the stack or in the template."}
	}
	return r
}

// Several is the plans of several stacks.
type Several struct {
	Stacks []Plan `json:"stacks"`
}

// Ignore is Plan.Ignore for each stack.
func (s Several) Ignore(codes ...string) {
	for i := range s.Stacks {
		s.Stacks[i].Ignore(codes...)
	}
}

// Table returns one table for all the stacks, so that they get one verdict and fit one comment.
func (s Several) Table() report.Report {
	r := report.Report{Columns: slices.Concat([]string{"Region", "Stack"}, columns), AllClear: allClear}
	for _, p := range s.Stacks {
		p.addTo(&r, p.Region, p.Stack)
	}
	if len(r.Rows) == 0 {
		r.Closing = []string{"No ECS service was found in the stacks or in their templates."}
	}
	return r
}

// addTo adds the plan's rows and findings, each after the cells of place.
func (p Plan) addTo(r *report.Report, place ...string) {
	r.Findings = append(r.Findings, report.About(p.Findings, place...)...)
	for _, s := range p.Services {
		name := slices.Concat(place, []string{cmp.Or(s.ConstructPath, s.Path())})
		r.Findings = append(r.Findings, report.About(s.Findings, name...)...)
		r.Rows = append(r.Rows, report.Row{
			Cells: append(name, string(s.Action), report.Count(s.LiveCount, "-"), report.Count(s.CountAfter, "?"), s.Reason),
			Quiet: s.Action == services.None && s.Reason == "" && len(s.Findings) == 0,
		})
	}
}
